//! The entry point: its parameters are the stage's inputs, and its result the outputs.

use midend::interface::{Stage, Topology};
use naga::{Binding, ConservativeDepth, EarlyDepthTest, Interpolation, Sampling, ShaderStage};
use rspirv::spirv::BuiltIn;

use super::{Item, Lowering};
use crate::error::Result;
use crate::vulkan::{Attributes, Candidate, DepthBound, Marks, Modes, Options, choose_entries};

/// The index of the entry point to compile.
pub fn choose(module: &naga::Module, options: &Options) -> Result<usize> {
    let stage = options.profile.stage;
    ensure!(
        stage != Stage::Library,
        "WGSL cannot be compiled to a library"
    );
    let stage_of = |entry: &naga::EntryPoint| match entry.stage {
        ShaderStage::Compute => Some(Stage::Compute),
        ShaderStage::Vertex => Some(Stage::Vertex),
        ShaderStage::Fragment => Some(Stage::Pixel),
        ShaderStage::Task => Some(Stage::Amplification),
        ShaderStage::Mesh => Some(Stage::Mesh),
        _ => None,
    };
    let entries = module.entry_points.iter();
    let entries: Vec<_> = entries
        .map(|entry| Candidate {
            name: entry.name.clone(),
            stage: stage_of(entry),
        })
        .collect();
    Ok(choose_entries(&entries, options)?[0])
}

pub fn modes(entry: &naga::EntryPoint) -> Modes {
    let mut modes = Modes {
        is_robust: true,
        threads: entry.workgroup_size,
        ..Modes::default()
    };
    if let Some(mesh) = &entry.mesh_info {
        modes.max_vertices = mesh.max_vertices;
        modes.max_primitives = mesh.max_primitives;
        modes.topology = Some(match mesh.topology {
            naga::MeshOutputTopology::Points => Topology::PointList,
            naga::MeshOutputTopology::Lines => Topology::LineStrip,
            naga::MeshOutputTopology::Triangles => Topology::TriangleStrip,
        });
    }
    match entry.early_depth_test {
        Some(EarlyDepthTest::Force) => modes.early_fragment_tests = true,
        Some(EarlyDepthTest::Allow { conservative }) => {
            modes.depth_bound = match conservative {
                ConservativeDepth::GreaterEqual => Some(DepthBound::Greater),
                ConservativeDepth::LessEqual => Some(DepthBound::Less),
                ConservativeDepth::Unchanged => None,
            };
        }
        None => {}
    }
    modes
}

/// `None` for those of ray tracing, and for those that only give a mesh or a task its size.
fn built_in(built_in: naga::BuiltIn, stage: Stage) -> Option<BuiltIn> {
    use naga::BuiltIn::*;
    Some(match built_in {
        Position { .. } if stage == Stage::Pixel => BuiltIn::FragCoord,
        Position { .. } => BuiltIn::Position,
        PrimitiveIndex => BuiltIn::PrimitiveId,
        ViewIndex => BuiltIn::ViewIndex,
        BaseInstance => BuiltIn::BaseInstance,
        BaseVertex => BuiltIn::BaseVertex,
        ClipDistances => BuiltIn::ClipDistance,
        CullDistance => BuiltIn::CullDistance,
        InstanceIndex => BuiltIn::InstanceIndex,
        PointSize => BuiltIn::PointSize,
        VertexIndex => BuiltIn::VertexIndex,
        DrawIndex => BuiltIn::DrawIndex,
        FragDepth => BuiltIn::FragDepth,
        PointCoord => BuiltIn::PointCoord,
        FrontFacing => BuiltIn::FrontFacing,
        Barycentric { perspective: true } => BuiltIn::BaryCoordKHR,
        Barycentric { perspective: false } => BuiltIn::BaryCoordNoPerspKHR,
        SampleIndex => BuiltIn::SampleId,
        SampleMask => BuiltIn::SampleMask,
        GlobalInvocationId => BuiltIn::GlobalInvocationId,
        LocalInvocationId => BuiltIn::LocalInvocationId,
        LocalInvocationIndex => BuiltIn::LocalInvocationIndex,
        WorkGroupId => BuiltIn::WorkgroupId,
        WorkGroupSize => BuiltIn::WorkgroupSize,
        NumWorkGroups => BuiltIn::NumWorkgroups,
        NumSubgroups => BuiltIn::NumSubgroups,
        SubgroupId => BuiltIn::SubgroupId,
        SubgroupSize => BuiltIn::SubgroupSize,
        SubgroupInvocationId => BuiltIn::SubgroupLocalInvocationId,
        CullPrimitive => BuiltIn::CullPrimitiveEXT,
        PointIndex => BuiltIn::PrimitivePointIndicesEXT,
        LineIndices => BuiltIn::PrimitiveLineIndicesEXT,
        TriangleIndices => BuiltIn::PrimitiveTriangleIndicesEXT,
        MeshTaskSize | VertexCount | Vertices | PrimitiveCount | Primitives | RayInvocationId
        | NumRayInvocations | InstanceCustomData | GeometryIndex | WorldRayOrigin
        | WorldRayDirection | ObjectRayOrigin | ObjectRayDirection | RayTmin | RayTCurrentMax
        | ObjectToWorld | WorldToObject | HitKind | HitBarycentrics => return None,
    })
}

pub fn attributes(binding: &Binding, stage: Stage) -> Attributes {
    let mut attributes = Attributes::default();
    match *binding {
        Binding::BuiltIn(name) => {
            attributes.built_in = built_in(name, stage);
            attributes.marks.set(
                Marks::INVARIANT,
                name == naga::BuiltIn::Position { invariant: true },
            );
        }
        Binding::Location {
            location,
            interpolation,
            sampling,
            blend_src,
            per_primitive,
        } => {
            attributes.location = Some(location);
            attributes.blend_source = blend_src.unwrap_or(0);
            attributes.marks = match interpolation {
                // To a pixel shader, a primitive's attribute is one that is not interpolated.
                _ if per_primitive => Marks::FLAT,
                Some(Interpolation::Flat) => Marks::FLAT,
                Some(Interpolation::Linear) => Marks::NO_PERSPECTIVE,
                Some(Interpolation::PerVertex) => Marks::PER_VERTEX,
                Some(Interpolation::Perspective) | None => Marks::empty(),
            };
            attributes.marks |= match sampling {
                Some(Sampling::Centroid) => Marks::CENTROID,
                Some(Sampling::Sample) => Marks::SAMPLE,
                Some(Sampling::Center | Sampling::First | Sampling::Either) | None => {
                    Marks::empty()
                }
            };
        }
    }
    attributes
}

impl Lowering<'_> {
    pub(super) fn entry_point(&mut self, index: usize) -> Result {
        let entry = &self.module.entry_points[index];
        let info = self.info.get_entry_point(index);
        let function = &entry.function;
        for (axis, size) in entry
            .workgroup_size_overrides
            .unwrap_or_default()
            .into_iter()
            .enumerate()
        {
            if let Some(size) = size {
                let item = self.module_expression(size)?;
                self.shader.modes.threads[axis] = self.positive(item, "the size of a workgroup")?;
            }
        }
        self.declare_globals(info)?;
        // Even unused, a payload has a size, on which the two stages must agree.
        if let Some(payload) = entry.task_payload {
            self.global(payload)?;
        }
        let mesh = entry
            .mesh_info
            .as_ref()
            .map(|mesh| self.declare_mesh(mesh))
            .transpose()?;

        let stage = self.shader.stage;
        // A struct has its attributes on its members.
        let attributes_of = |binding: &Option<Binding>| match binding {
            Some(binding) => attributes(binding, stage),
            None => Attributes::default(),
        };
        let mut inputs = Vec::new();
        for argument in &function.arguments {
            let ty = self.ty(argument.ty)?;
            inputs.push(
                self.shader
                    .declare_input(ty, &attributes_of(&argument.binding), true)?,
            );
        }
        let mut output = None;
        if let Some(result) = &function.result
            && stage != Stage::Amplification
        {
            let ty = self.ty(result.ty)?;
            output = Some(self.shader.declare_output(
                ty,
                "output",
                &attributes_of(&result.binding),
                None,
            )?);
        }
        self.shader.begin()?;

        let mut arguments = Vec::new();
        for input in inputs {
            let leaves = self.shader.load(input)?;
            arguments.push(Item::Place(self.hold(input.ty, &leaves)));
        }
        // The functions have the numbers before this one.
        let leaves = self.expand(self.module.functions.len(), function, info, arguments)?;
        match (output, mesh) {
            _ if !self.shader.b.is_reachable() => Ok(()),
            (Some(output), _) => self.shader.store(output, &leaves),
            (_, Some(mesh)) => self.write_mesh(mesh),
            _ if stage == Stage::Amplification => self.shader.set_mesh_counts(&leaves),
            _ => Ok(()),
        }
    }
}
