//! How the resources of an HLSL shader are supplied by a pipeline layout of wgpu.

use super::{ResourceId, ResourceType};
use crate::entity::Table;

/// The front end decides this, and the `wgpu` pass makes the code obey it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WgpuInterface {
    /// One for each resource of the source. Those that wgpu adds have later ids.
    pub resources: Table<ResourceId, WgpuResource>,
    /// On Direct3D, the constant buffer with a draw's first vertex and first instance.
    pub draw_offsets: Option<ResourceId>,
}

/// A resource of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct WgpuResource {
    /// What a layout calls it, on every target.
    pub name: String,
    /// Its type in the source. On Direct3D a structured buffer is bound as a raw one.
    pub ty: ResourceType,
    /// `None` for immediates, and for what is refused.
    pub entry: Option<WgpuEntry>,
    /// How the code reaches it.
    pub route: WgpuRoute,
    /// What the code does with it, before that is optimised.
    pub uses: ResourceUses,
}

/// An entry of a bind group layout.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct WgpuEntry {
    pub group: u32,
    pub binding: u32,
    /// The length of a binding array.
    pub count: Option<u32>,
    /// Whether an attribute asked for this binding.
    pub is_chosen: bool,
    pub has_dynamic_offset: bool,
}

/// How code reaches a resource.
#[derive(Clone, Debug, PartialEq)]
pub enum WgpuRoute {
    /// As the source says.
    Direct,
    /// Likewise. It holds the immediates, which on Direct3D cannot be indexed at run time.
    Immediates,
    /// It cannot, for this reason.
    Refused(String),
    /// A sampler on Direct3D, which is `heap[indices[first]]`.
    #[allow(missing_docs)]
    Sampler {
        heap: ResourceId,
        indices: ResourceId,
        first: u32,
    },
    /// A storage buffer on Direct3D, whose view is always raw.
    Storage {
        /// The constant buffer that holds its dynamic offset, and the word there.
        offset: Option<(ResourceId, u32)>,
    },
}

bitflags::bitflags! {
    /// What code does with a resource.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ResourceUses: u8 {
        /// Anything at all.
        const ANY = 1;
        /// It loads a texel.
        const LOAD = 2;
        /// It stores a texel.
        const STORE = 4;
        /// It runs an atomic op.
        const ATOMIC = 8;
    }
}
