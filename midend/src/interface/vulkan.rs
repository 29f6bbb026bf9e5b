//! What a source says that only Vulkan has a use for.

use spirv::{BuiltIn, ImageFormat};

use super::Component;
use crate::source::Span;

/// How Vulkan supplies a [`Resource`](super::Resource).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Descriptor {
    /// Through what.
    pub supply: Supply,
    /// Its binding, if the source chose one. That goes ahead of its register.
    pub binding: Option<u32>,
    /// The set of that binding, if the source chose one.
    pub set: Option<u32>,
    /// The binding of its counter, in the same set.
    pub counter_binding: Option<u32>,
    /// The format of its texels, unless their type is to decide.
    pub format: Option<ImageFormat>,
    /// Whether a texture and the sampler at the same binding are one descriptor.
    pub is_combined: bool,
    /// The lengths of the arrays that it is declared as, outermost first.
    pub dimensions: Vec<u32>,
    /// For one of the resources in a struct, how many bindings those ahead of it take.
    pub place_in_struct: Option<u32>,
    /// Its type as `-fspv-reflect` spells it.
    pub source_type: String,
}

/// Where a resource comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Supply {
    /// A descriptor set.
    #[default]
    Set,
    /// Likewise. It is the buffer of the globals that no other holds.
    Globals,
    /// Likewise. It is an attachment of the render pass, or without an index its depth and stencil.
    Attachment(Option<u32>),
    /// The command buffer.
    PushConstants,
    /// The shader binding table.
    ShaderRecord,
}

/// An [`Element`](super::Element) as a variable of Vulkan's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StageVariable {
    /// The semantic as written, with its index.
    pub name: String,
    /// Its rank among the inputs and outputs of its entry point, in order of declaration.
    pub order: u32,
    /// Its location, if the source chose one.
    pub location: Option<u32>,
    /// Which of two sources for blending it is.
    pub index: Option<u32>,
    /// What it is instead, whatever its semantic says.
    pub built_in: Option<BuiltIn>,
    /// How many rows of the element make one matrix, or 1.
    pub matrix_rows: u8,
    /// Whether it is an array, perhaps of one.
    pub is_array: bool,
}

/// A constant that the application may replace when it makes a pipeline.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecConstant {
    /// Its name in the source.
    pub name: String,
    /// The number by which the application finds it.
    pub number: u32,
    /// Its type.
    pub component: Component,
    /// The bits of its value otherwise.
    pub default: u64,
    /// Its declaration.
    pub span: Span,
}

crate::entity!(
    /// An entry of [`Interface::spec_constants`](super::Interface::spec_constants).
    pub struct SpecConstantId = "spec"
);
