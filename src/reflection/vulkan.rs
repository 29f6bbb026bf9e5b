//! What only the reflection of SPIR-V has.

use serde::{Deserialize, Serialize};

use super::{Scalar, Type};

/// Where and how Vulkan supplies a [`Binding`](super::Binding).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Descriptor {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// What the set's layout must have there.
    #[serde(rename = "type")]
    pub ty: DescriptorType,
    /// The binding of the storage buffer that holds its counter, in the same set.
    pub counter_binding: Option<u32>,
    /// Which of the subpass's input attachments it is.
    pub attachment: Option<u32>,
}

/// A `VkDescriptorType`, whose number is `ty as i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DescriptorType {
    Sampler = 0,
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
    AccelerationStructure = 1_000_150_000,
}

/// Constants that need no descriptor: push constants, or a shader record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    /// Its name in the source.
    pub name: String,
    /// A struct.
    pub contents: Type,
}

/// A constant that the application may replace when it makes a pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its name in the source.
    pub name: String,
    /// Its `constantID`.
    pub id: u32,
    /// Its type.
    pub scalar: Scalar,
    /// The bits of the value that it has otherwise.
    pub default_bits: u64,
}

/// An unbounded array of descriptors that stands for one of Direct3D's heaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heap {
    /// What it holds.
    pub kind: HeapKind,
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
}

/// What a [`Heap`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HeapKind {
    /// `ResourceDescriptorHeap`, whose descriptors may be of several types.
    Resources,
    /// `SamplerDescriptorHeap`.
    Samplers,
    /// A storage buffer for the counter of each of the resources.
    Counters,
}
