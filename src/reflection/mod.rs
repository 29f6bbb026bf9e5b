//! What a shader binds and how its buffers are laid out. `--reflect` writes these types as JSON.
//!
//! The JSON leaves out a field that few shaders fill, such as those of SPIR-V, while it is empty.

pub(crate) mod view;
mod vulkan;
mod wgpu;

use std::fmt;

use backend::reflection as model;
use serde::{Deserialize, Serialize};

pub use self::vulkan::{Block, Descriptor, DescriptorType, Heap, HeapKind, SpecializationConstant};
pub use self::wgpu::{WgpuEntry, WgpuLayout, WgpuType};
use crate::Target;

/// The version of the JSON form. Fields and values may be added without changing it.
pub const VERSION: u32 = 1;

/// The outside view of a shader or a library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// [`VERSION`].
    pub version: u32,
    /// What kind of code it describes.
    #[serde(default, skip_serializing_if = "Target::is_dxil")]
    pub target: Target,
    /// Such as `cs_6_6`. Empty for a root signature or preprocessed text.
    pub profile: String,
    /// One, or any number in a library.
    pub entry_points: Vec<EntryPoint>,
    /// The resources that the code uses: constant buffers, samplers, read-only and then writable
    /// views.
    pub bindings: Vec<Binding>,
    /// In SPIR-V, the push constants that the code reads. Only a library has more than one block.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub push_constants: Vec<Block>,
    /// Likewise its shader records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shader_records: Vec<Block>,
    /// Likewise its specialization constants, in order of their ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Likewise its descriptor heaps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heaps: Vec<Heap>,
    /// For HLSL under `--wgpu-layout`, the entries that supply its resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wgpu: Option<WgpuLayout>,
}

/// A function that a pipeline calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the source.
    pub name: String,
    /// In SPIR-V, the name by which a pipeline finds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// As in `[shader("compute")]`.
    pub stage: String,
    /// The size of its thread groups.
    pub threads: Option<[u32; 3]>,
    /// Its input signature.
    pub inputs: Vec<Element>,
    /// Its output signature.
    pub outputs: Vec<Element>,
    /// Its patch constants, or a mesh shader's per-primitive outputs.
    pub patch: Vec<Element>,
}

/// One register's worth of a signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Element {
    /// The semantic as written, without its index.
    pub semantic: String,
    /// The semantic's index.
    pub index: u32,
    /// The type of each component.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
    /// `None` for a system value that takes no register, and in SPIR-V.
    pub register: Option<u32>,
    /// Its location in SPIR-V, unless it is a built-in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// Where it starts in that register.
    pub first_component: u32,
    /// The stream of a geometry shader's output.
    pub stream: u32,
}

/// A resource, or an array of them, in a range of registers or at one binding of a set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// Its name in the source.
    pub name: String,
    /// Which kind of register it takes.
    pub class: Class,
    /// HLSL's name for its type, such as `RWTexture2D`. A `cbuffer` is a `ConstantBuffer`.
    pub kind: String,
    /// `None` where a library leaves it to a linker, and in SPIR-V.
    pub space: Option<u32>,
    /// The first register, likewise.
    pub register: Option<u32>,
    /// What it has instead in SPIR-V.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub descriptor: Option<Descriptor>,
    /// The number of registers or descriptors. `None` if the array is unbounded.
    pub count: Option<u32>,
    /// Whether the code uses the buffer's counter.
    pub has_counter: bool,
    /// The variables of a constant buffer as a struct, a structured buffer's element, or a texel.
    pub contents: Option<Type>,
    /// The size of a constant buffer, or the stride of a structured one, in bytes.
    pub size: Option<u32>,
    /// The type of a buffer of SPIR-V, WGSL or GLSL that Direct3D sees only as bytes or words. A
    /// runtime array has the length 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_layout: Option<Type>,
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Class {
    /// `b`.
    Cbv,
    /// `s`.
    Sampler,
    /// `t`.
    Srv,
    /// `u`.
    Uav,
}

/// A number as it is stored. A `Bool` takes 32 bits, and so does a minimum precision, which is
/// given as its 32-bit type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// In bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// A type with its layout. A `stride` is the number of bytes from one element, or stored vector, to
/// the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Type {
    #[non_exhaustive]
    Scalar { scalar: Scalar },
    #[non_exhaustive]
    Vector { scalar: Scalar, len: u32 },
    #[non_exhaustive]
    Matrix {
        scalar: Scalar,
        rows: u32,
        columns: u32,
        row_major: bool,
        stride: u32,
    },
    #[non_exhaustive]
    Array {
        element: Box<Type>,
        len: u32,
        stride: u32,
    },
    #[non_exhaustive]
    Struct {
        name: String,
        fields: Vec<Field>,
        size: u32,
    },
}

impl Type {
    /// In bytes. In a constant buffer, nothing pads the last element of an array or the last vector
    /// of a matrix.
    pub fn size(&self) -> u32 {
        let repeated = |count: u32, stride: u32, last: u32| {
            count
                .saturating_sub(1)
                .saturating_mul(stride)
                .saturating_add(last)
        };
        match *self {
            Self::Scalar { scalar } => scalar.size(),
            Self::Vector { scalar, len } => scalar.size() * len,
            Self::Matrix {
                scalar,
                rows,
                columns,
                row_major: true,
                stride,
            } => repeated(rows, stride, columns * scalar.size()),
            Self::Matrix {
                scalar,
                rows,
                columns,
                stride,
                ..
            } => repeated(columns, stride, rows * scalar.size()),
            Self::Array { len: 0, .. } => 0,
            Self::Array {
                ref element,
                len,
                stride,
            } => repeated(len, stride, element.size()),
            Self::Struct { size, .. } => size,
        }
    }
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Empty for a base class, and for a word that bit-fields share.
    pub name: String,
    /// In bytes from the start of the struct.
    pub offset: u32,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The bit-fields that share this word, from its lowest bit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bit_fields: Vec<BitField>,
}

/// Some bits of an integer [`Field`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BitField {
    /// Its name in the source.
    pub name: String,
    /// The position of its lowest bit.
    pub first_bit: u32,
    /// In bits.
    pub width: u32,
    /// Whether its highest bit is a sign.
    pub is_signed: bool,
}

impl Default for Reflection {
    fn default() -> Self {
        Self {
            version: VERSION,
            target: Target::Dxil,
            profile: String::new(),
            entry_points: Vec::new(),
            bindings: Vec::new(),
            push_constants: Vec::new(),
            shader_records: Vec::new(),
            specialization_constants: Vec::new(),
            heaps: Vec::new(),
            wgpu: None,
        }
    }
}

impl Reflection {
    /// The binding called `name`.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }

    /// Reads the reflection of a DXIL container that any compiler has made, of its PDB file, or of
    /// what `-Fre` writes.
    ///
    /// A container knows less than [`Shader::reflection`](crate::Shader::reflection). It has system
    /// values in their usual letter case, and names a base class after its type. After
    /// `-Qstrip_reflect`, bindings have no layouts, and only in a library do they have names.
    pub fn from_container(bytes: &[u8]) -> Result<Self, ContainerError> {
        let model = model::read(bytes).map_err(ContainerError)?;
        Ok(view::reflection(model))
    }
}

/// Why [`Reflection::from_container`] has failed.
#[derive(Debug)]
pub struct ContainerError(model::ReadError);

impl fmt::Display for ContainerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ContainerError {}
