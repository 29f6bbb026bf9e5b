//! Everything in a module that is not code: its entry points, their signatures, and the resources
//! they bind.
//!
//! Front ends describe what the source declared. The back end drops what is unused, hands out
//! automatic registers, packs signatures and enforces Direct3D's limits, reporting at the spans
//! stored here. Enums with explicit numbers use DXIL's.

mod data;
mod entry;
mod profile;
mod resource;
mod root_signature;
mod signature;
mod subobject;
mod system_value;
mod vulkan;
mod wgpu;

pub use data::*;
pub use entry::*;
pub use profile::*;
pub use resource::*;
pub use root_signature::*;
pub use signature::*;
pub use subobject::*;
pub use system_value::*;
pub use vulkan::*;
pub use wgpu::*;

use crate::debug::DebugInfo;
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::ir::{Dfg, FuncId, Inst, Op, Value};

/// The outside view of a module.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// What the module is compiled as.
    pub profile: Profile,
    /// Whether `I16` and `F16` are exactly 16 bits wide, rather than minimum precisions.
    pub native_16bit: bool,
    /// Whether every register that the shader names has a valid resource, on whatever path it is
    /// used.
    pub all_resources_bound: bool,
    /// Whether a write through one view may be read through another, even a read-only one.
    pub resources_may_alias: bool,
    /// Exactly one entry point, or any number in a library.
    pub entries: Vec<EntryPoint>,
    /// The functions of a library that are not entry points but are visible to, or defined by, a
    /// linker.
    pub exports: Vec<Export>,
    /// The resources bound to registers. Unused ones may be left out.
    pub resources: Table<ResourceId, Resource>,
    /// The types of handles that have no [`Resource`]: those from a heap or an address.
    pub resource_types: Table<ResourceTypeId, ResourceType>,
    /// The types of buffer contents and of records.
    pub types: Table<DataTypeId, DataType>,
    /// What `Op::SpecConstant` reads.
    pub spec_constants: Table<SpecConstantId, SpecConstant>,
    /// The root signature of a shader outside a library.
    pub root_signature: Option<RootSignature>,
    /// The ray-tracing state that a library declares.
    pub subobjects: Vec<Subobject>,
    /// Errors in the source's words, for code that this profile cannot run. Each counts only if its
    /// code survives the passes: it then stands for the back end's refusal at the same span.
    pub deferred_errors: Vec<Diagnostic>,
    /// What debuggers are told of the source.
    pub debug: DebugInfo,
    /// Set if HLSL is compiled for a pipeline layout of wgpu.
    pub wgpu: Option<Box<WgpuInterface>>,
}

impl Interface {
    /// An interface that declares nothing yet.
    pub fn new(profile: Profile, native_16bit: bool) -> Self {
        Self {
            profile,
            native_16bit,
            ..Self::default()
        }
    }

    /// The deferred error for the code that the back end has refused, or else the refusal itself.
    pub fn in_source_words(&self, refusal: Diagnostic) -> Diagnostic {
        let mut deferred = self.deferred_errors.iter();
        let same_place = deferred.find(|error| error.span == refusal.span);
        same_place.cloned().unwrap_or(refusal)
    }

    /// Whether the module is a library, rather than one shader.
    pub fn is_library(&self) -> bool {
        self.profile.stage == Stage::Library
    }

    /// The entry point whose own function is `function`.
    pub fn entry_point(&self, function: FuncId) -> Option<&EntryPoint> {
        self.entries.iter().find(|entry| entry.function == function)
    }

    /// How other libraries see `function`, unless it is an entry point or hidden from them.
    pub fn export(&self, function: FuncId) -> Option<&Export> {
        self.exports
            .iter()
            .find(|export| export.function == function)
    }

    /// The name by which the runtime or a linker finds `function`, if either may.
    pub fn symbol_of(&self, function: FuncId) -> Option<&str> {
        match self.entry_point(function) {
            Some(entry) => Some(&entry.symbol),
            None => self.export(function).map(|export| export.symbol.as_str()),
        }
    }

    /// The type of the resource behind `handle`, if this function made the handle.
    pub fn type_of_handle(&self, dfg: &Dfg, handle: Value) -> Option<ResourceType> {
        match dfg.view(handle)?.0 {
            Op::Handle(resource) => Some(self.resources[resource].ty),
            Op::HeapHandle(ty) | Op::AddressHandle(ty) => Some(self.resource_types[ty]),
            _ => None,
        }
    }

    /// Whether `inst` may run on a path that did not run it.
    ///
    /// A resource need not be bound while the shader does not read it (Direct3D's
    /// ResourceBinding.md, "Setting Descriptor Tables"). DXC makes the handle of a single resource
    /// at the start all the same.
    pub fn can_speculate(&self, dfg: &Dfg, inst: Inst) -> bool {
        let is_harmless = || match (dfg[inst].op, dfg.args(inst)) {
            (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[_, by]) => {
                dfg.as_const(by).is_some_and(|by| by.signed() > 0)
            }
            (Op::Handle(resource), &[index]) => {
                dfg.as_bits(index).is_some()
                    && (self.all_resources_bound || self.resources[resource].count == 1)
            }
            (Op::CBufferLoad | Op::ConstantPathLoad, &[buffer, ref indices @ ..]) => {
                self.all_resources_bound
                    && dfg.are_constants(indices)
                    && dfg.inst_of(buffer).is_some_and(|handle| {
                        matches!(dfg[handle].op, Op::Handle(_)) && self.can_speculate(dfg, handle)
                    })
            }
            _ => false,
        };
        dfg[inst].is_pure() && (!dfg[inst].op.info().traps || is_harmless())
    }

    /// Whether the constant buffer behind `handle` may be root constants, if it is small enough.
    pub fn may_be_root_constants(&self, dfg: &Dfg, handle: Value) -> bool {
        let is_single_buffer = match dfg.view(handle) {
            Some((Op::Handle(id), _)) => {
                self.resources[id].count == 1
                    && self.resources[id].ty.class == ResourceClass::CBuffer
            }
            Some((Op::HeapHandle(_), _)) => false,
            _ => true,
        };
        let has_constants = |signature: &RootSignature| {
            signature
                .parameters
                .iter()
                .any(|parameter| matches!(parameter.kind, RootParameterKind::Constants { .. }))
        };
        is_single_buffer && self.root_signature.as_ref().is_none_or(has_constants)
    }

    /// The functions that are entered from outside the module.
    pub fn roots(&self) -> impl Iterator<Item = FuncId> {
        let entries = self.entries.iter().flat_map(EntryPoint::functions);
        entries.chain(self.exports.iter().map(|export| export.function))
    }
}

/// A library function with external linkage.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    /// The function.
    pub function: FuncId,
    /// Its name in the source.
    pub name: String,
    /// Its name for a linker, which tells overloads apart.
    pub symbol: String,
    /// How the function's parameters are grouped for its callers.
    pub parameters: Vec<Parameter>,
    /// The scalar, vector or matrix whose components are the function's results.
    pub result: Option<DataTypeId>,
}

/// A parameter of an [`Export`], as other libraries pass it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A scalar, vector or matrix: the function has one parameter for each component, an `I1` for a
    /// bool.
    Value(DataTypeId),
    /// The function has one parameter, which points to a record of this type.
    Reference(DataTypeId),
}
