//! Sets of shader stages.

use midend::interface::Stage;

bitflags::bitflags! {
    /// Each stage's bit is at its number, as in `RDAT`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Stages: u16 {
        const PIXEL = 1 << Stage::Pixel as u16;
        const VERTEX = 1 << Stage::Vertex as u16;
        const GEOMETRY = 1 << Stage::Geometry as u16;
        const HULL = 1 << Stage::Hull as u16;
        const DOMAIN = 1 << Stage::Domain as u16;
        const COMPUTE = 1 << Stage::Compute as u16;
        /// A function of a library that is no entry point.
        const LIBRARY = 1 << Stage::Library as u16;
        const RAY_GENERATION = 1 << Stage::RayGeneration as u16;
        const INTERSECTION = 1 << Stage::Intersection as u16;
        const ANY_HIT = 1 << Stage::AnyHit as u16;
        const CLOSEST_HIT = 1 << Stage::ClosestHit as u16;
        const MISS = 1 << Stage::Miss as u16;
        const CALLABLE = 1 << Stage::Callable as u16;
        const MESH = 1 << Stage::Mesh as u16;
        const AMPLIFICATION = 1 << Stage::Amplification as u16;
        /// A node of a work graph.
        const NODE = 1 << 15;
    }
}

/// The union of some [`Stages`], as a constant.
macro_rules! stages {
    ($($name:ident)|+) => { Stages::empty()$(.union(Stages::$name))+ };
}

pub(super) use stages;

impl Stages {
    /// Those that run in thread groups.
    pub const GROUPS: Self = stages!(COMPUTE | MESH | AMPLIFICATION | NODE);
    /// Those that may wait for a thread group.
    pub const GROUP_BARRIERS: Self = stages!(GROUPS | LIBRARY);
    /// Those whose lanes form quads.
    pub const QUADS: Self = stages!(GROUPS | PIXEL | LIBRARY);
    /// Those that have a view.
    pub const GRAPHICS: Self = stages!(VERTEX | HULL | DOMAIN | GEOMETRY | PIXEL | MESH);
    /// Those that have a hit.
    pub const HITS: Self = stages!(INTERSECTION | ANY_HIT | CLOSEST_HIT | LIBRARY);
    /// Those that have a ray.
    pub const RAYS: Self = stages!(HITS | MISS);
    /// Those that may trace a ray.
    pub const TRACERS: Self = stages!(RAY_GENERATION | CLOSEST_HIT | MISS | LIBRARY);
    /// Those that may ask for their lanes to be reordered.
    pub const REORDERERS: Self = stages!(RAY_GENERATION | LIBRARY);
    /// Those that may call a callable shader.
    pub const CALLERS: Self = stages!(TRACERS | CALLABLE);

    pub fn of(stage: Stage) -> Self {
        Self::from_bits_retain(1 << stage as u16)
    }

    pub fn has(self, stage: Stage) -> bool {
        self.contains(Self::of(stage))
    }
}
