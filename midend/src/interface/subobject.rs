//! The pieces of a ray-tracing pipeline that a library can declare.

use super::RootSignature;
use crate::source::Span;

/// A named piece of state.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Subobject {
    pub name: String,
    pub kind: SubobjectKind,
    pub span: Span,
}

/// The contents of a [`Subobject`]. An empty shader name in a hit group stands for none.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum SubobjectKind {
    StateObjectConfig {
        flags: u32,
    },
    GlobalRootSignature(RootSignature),
    LocalRootSignature(RootSignature),
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderConfig {
        max_payload_size: u32,
        max_attribute_size: u32,
    },
    PipelineConfig {
        max_recursion: u32,
        flags: Option<u32>,
    },
    HitGroup {
        procedural: bool,
        any_hit: String,
        closest_hit: String,
        intersection: String,
    },
}
