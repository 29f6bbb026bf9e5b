//! What a shader shows to the outside: its entry points, its bindings and the layouts of its
//! buffers.
//!
//! This is the one model behind Direct3D's reflection interfaces, the public API, its JSON and the
//! listing. It holds facts only: the oddities of each view belong to that view.
//!
//! [`read`] fills it from any compiler's container. [`declared`] fills it from what a compilation
//! leaves beside its container, which may have been stripped, and which never records how a
//! semantic was spelt, which field is a base class, or a second layout of one struct.
//! [`declared_in_spirv`] does the same for a SPIR-V module.

mod declared;
mod layout;
mod read;
mod vulkan;
mod wgpu;

use midend::interface::{
    Component, Domain, Interpolation, Profile, ResourceClass, ResourceFlags, ResourceKind,
    ResourceType, Stage, SystemValue,
};

pub use self::declared::declared;
pub use self::layout::{BitField, Field, Matrix, Number, Packing, Struct, Type};
pub use self::read::{ReadError, read, read_module};
pub use self::vulkan::{Block, Descriptor, SpecConstant, Vulkan, declared_in_spirv};
pub use self::wgpu::WgpuBinding;
use crate::dxil::{self, BySide, Start};
use crate::spirv::Locations;

/// A shader or a library.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reflection {
    /// What it was compiled for.
    pub profile: Profile,
    /// One, or any number in a library.
    pub entry_points: Vec<EntryPoint>,
    /// Constant buffers, samplers, read-only views and then writable ones.
    pub bindings: Vec<Binding>,
    /// What only a container tells.
    pub code: Code,
    /// Set just if it is SPIR-V.
    pub vulkan: Option<Vulkan>,
    /// Set just if it is HLSL that was compiled for wgpu. No container tells it.
    pub wgpu: Option<Vec<WgpuBinding>>,
}

/// What a compiler has recorded about the code that it wrote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// The compiler's name and version.
    pub creator: Option<String>,
    /// The optional features that it needs, as in the `SFI0` part.
    pub features: u64,
    /// How many instructions of each kind it has.
    pub counts: Counts,
    /// What a library defines. `None` without an `RDAT` part.
    pub functions: Option<Vec<Function>>,
}

/// Numbers of instructions. A count that the compiler did not record is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Counts {
    pub instructions: u32,
    pub floats: u32,
    pub ints: u32,
    pub uints: u32,
    pub branches: u32,
    /// The size of all local, static and groupshared arrays.
    pub array_bytes: u32,
    pub array_accesses: u32,
    pub samples: u32,
    pub biased_samples: u32,
    pub comparing_samples: u32,
    pub gradient_samples: u32,
    pub texture_loads: u32,
    pub texture_stores: u32,
    pub atomics: u32,
    pub barriers: u32,
    pub cuts: u32,
    pub emits: u32,
}

/// A function that a library defines.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its name for a linker.
    pub symbol: String,
    /// As in the `SFI0` part.
    pub features: u64,
    /// The indices of those that it uses, among [`Reflection::bindings`].
    pub bindings: Vec<usize>,
}

/// A function that a pipeline calls.
#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    /// Its name in the source.
    pub name: String,
    /// Its name for a linker, or in a SPIR-V module.
    pub symbol: String,
    /// Where it runs.
    pub kind: EntryKind,
    /// The size of its thread groups.
    pub threads: Option<[u32; 3]>,
    /// The values that it takes and gives.
    pub signatures: BySide<Vec<Element>>,
    /// Only a container tells these.
    pub attributes: Attributes,
}

/// Where an entry point runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A stage that this compiler has too.
    Stage(Stage),
    /// A node of a work graph.
    Node,
}

impl EntryKind {
    const NODE_NUMBER: u32 = 15;

    /// Its `DXIL::ShaderKind`.
    pub fn number(self) -> u32 {
        match self {
            Self::Stage(stage) => stage as u32,
            Self::Node => Self::NODE_NUMBER,
        }
    }

    /// As in `[shader("name")]`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stage(stage) => stage.name(),
            Self::Node => "node",
        }
    }
}

/// The settings of the fixed functions round a stage, each 0 or `None` in a stage that lacks it.
/// DXIL and Direct3D number them alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Attributes {
    pub early_depth_stencil: bool,
    pub input_primitive: u32,
    pub output_topology: u32,
    pub max_vertices: u32,
    pub instances: u32,
    pub input_control_points: u32,
    pub output_control_points: u32,
    pub domain: Option<Domain>,
    pub partitioning: u32,
    pub tessellator_output: u32,
}

/// Some columns of one or more registers of a signature.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// Without its index. A container has each system value in its usual letter case.
    pub semantic: String,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    /// What the pipeline takes it for.
    pub system_value: SystemValue,
    /// The type of each column.
    pub number: Number,
    /// From 1 to 4.
    pub columns: u8,
    /// `None` if it takes no register.
    pub start: Option<Start>,
    /// Where it is in SPIR-V, unless it is a built-in.
    pub locations: Option<Locations>,
    /// The stream of a geometry shader's output.
    pub stream: u32,
    /// How it varies across a primitive.
    pub interpolation: Interpolation,
    /// A bit for each of its columns that the code reads or writes, if that is recorded.
    pub used_columns: Option<u8>,
    /// Likewise for those whose row is chosen at run time. Only a container tells it.
    pub indexed_columns: u8,
}

impl Element {
    /// The columns that it takes in each of its registers.
    pub fn mask(&self) -> u8 {
        self.in_register((1 << self.columns) - 1)
    }

    /// Those of [`Self::mask`] that the code may read or write.
    pub fn used_mask(&self) -> u8 {
        self.used_columns
            .map_or(self.mask(), |used| self.in_register(used))
    }

    fn in_register(&self, columns: u8) -> u8 {
        columns << self.start.map_or(0, |start| start.column)
    }
}

/// A resource, or an array of them, in a range of registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// Empty if it was stripped.
    pub name: String,
    /// Which kind of register it takes.
    pub class: ResourceClass,
    /// Its shape.
    pub kind: ResourceKind,
    /// Variations on that.
    pub flags: ResourceFlags,
    /// Its number among those of its class.
    pub id: u32,
    /// `None` where a library leaves it to a linker.
    pub space: Option<u32>,
    /// Its first register. `None` where a library leaves it to a linker.
    pub register: Option<u32>,
    /// What it has in SPIR-V, instead of a number, a space and a register.
    pub descriptor: Option<Descriptor>,
    /// The number of registers. `None` if the array is unbounded.
    pub count: Option<u32>,
    /// How many dimensions the array has: 0 for a single resource.
    pub dimensions: u32,
    /// Whether the code uses the buffer's counter.
    pub has_counter: bool,
    /// The component that drivers are told of, where wide values are pairs of words.
    pub format: Option<Component>,
    /// What it holds.
    pub contents: Contents,
    /// Its type in SPIR-V or WGSL, where `contents` has only bytes or words. No container tells it.
    pub source_layout: Option<Type>,
}

impl Binding {
    /// HLSL's name for its type, such as `RWTexture2D`.
    pub fn type_name(&self) -> String {
        dxil::class_name(ResourceType {
            class: self.class,
            kind: self.kind,
            contents: midend::interface::Contents::Untyped,
            flags: self.flags,
        })
    }
}

/// What a resource holds. A layout is `None` if it was stripped.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Contents {
    /// Raw buffers, samplers, acceleration structures and feedback textures.
    Untyped,
    /// Textures and typed buffers. `samples` is 0 unless the source gave a count.
    Texels {
        number: Number,
        count: u32,
        is_vector: bool,
        samples: u32,
    },
    /// Structured buffers.
    Elements { layout: Option<Type>, stride: u32 },
    /// Constant and texture buffers. `ConstantBuffer<T> x` has one variable, named `x`.
    Constants { layout: Option<Struct>, size: u32 },
}

/// A register, a space or a count, for which all ones stand for none.
fn unless_all_ones(number: u32) -> Option<u32> {
    (number != u32::MAX).then_some(number)
}
