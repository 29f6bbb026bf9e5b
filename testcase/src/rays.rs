//! Ray-tracing pipelines.

use crate::Result;
use crate::yaml::Node;

/// The shaders that a ray may call when it meets a shape, by their names in the library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HitGroup {
    /// Runs for the nearest hit that is accepted.
    pub closest_hit: Option<String>,
    /// Decides on each hit that is not opaque.
    pub any_hit: Option<String>,
    /// Finds the hits in a box. Groups for triangles have none.
    pub intersection: Option<String>,
}

/// A shader binding table. The pipeline's [`groups`](crate::Pipeline::groups) count its rays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rays {
    /// The shader that runs once for each ray.
    pub generation: String,
    /// The miss shaders, in the order in which `TraceRay` counts them.
    pub misses: Vec<String>,
    /// The hit groups, likewise.
    pub hit_groups: Vec<HitGroup>,
    /// The shaders that `CallShader` reaches.
    pub callables: Vec<String>,
    /// How deeply calls of `TraceRay` may nest.
    pub recursion_depth: u32,
}

impl Rays {
    /// The name of every shader in the table, once each.
    pub fn shaders(&self) -> Vec<&str> {
        let hits = self
            .hit_groups
            .iter()
            .flat_map(|group| [&group.closest_hit, &group.any_hit, &group.intersection]);
        let all = [&self.generation]
            .into_iter()
            .chain(&self.misses)
            .chain(hits.flatten())
            .chain(&self.callables);
        let mut names: Vec<_> = all.map(String::as_str).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(crate) fn read(table: &Node, root: &Node) -> Result<Self> {
        table.allow_only(&["RayGen", "Miss", "HitGroup", "Callable"])?;
        let hit_group = |record: &Node| read_hit_group(record, root.items("HitGroups")?);
        let recursion_depth = match root.get("RayTracingPipelineConfig") {
            Some(settings) => settings.number_or("MaxTraceRecursionDepth", 1)?,
            None => 1,
        };
        Ok(Self {
            generation: read_record(table.field("RayGen")?)?,
            misses: table.read_items("Miss", read_record)?,
            hit_groups: table.read_items("HitGroup", hit_group)?,
            callables: table.read_items("Callable", read_record)?,
            recursion_depth,
        })
    }
}

fn read_record(record: &Node) -> Result<String> {
    record.allow_only(&["ShaderName"])?;
    Ok(record.field("ShaderName")?.text()?.to_owned())
}

fn read_hit_group(record: &Node, groups: &[Node]) -> Result<HitGroup> {
    let name = read_record(record)?;
    let Some(group) = Node::find_named(groups, &name) else {
        return Err(record.error(format!("no hit group is named `{name}`")));
    };
    group.allow_only(&["Name", "Type", "ClosestHit", "AnyHit", "Intersection"])?;
    let shader = |key| group.read_optional(key, |name| Ok(name.text()?.to_owned()));
    Ok(HitGroup {
        closest_hit: shader("ClosestHit")?,
        any_hit: shader("AnyHit")?,
        intersection: shader("Intersection")?,
    })
}
