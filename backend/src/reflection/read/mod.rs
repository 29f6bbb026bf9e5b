//! Reads reflection from bytes that anyone may have written.
//!
//! All of it is in the metadata of a module, which DXC's `include/dxc/DXIL/DxilMetadataHelper.h`
//! describes, but for a library's functions, which are in its `RDAT` part.

mod bindings;
mod entry_points;
mod functions;
mod llvm_layout;
mod metadata;
mod parts;
mod types;

use std::cell::Cell;
use std::fmt;

use midend::interface::{Profile, Stage};

use self::metadata::Operand;
use super::{Code, Counts, Reflection};
use crate::bitcode::{self, Module};
use crate::dxil::Flags;

/// Why some bytes have no reflection.
#[derive(Debug)]
pub enum ReadError {
    /// They are no container, nor anything else that holds a shader.
    NotAShader,
    /// The container has no part with a module.
    NoModule,
    /// The module cannot be read.
    Bitcode(bitcode::ReadError),
    /// This named metadata is missing, or is not as DXIL defines it.
    Metadata(&'static str),
    /// The `RDAT` part is damaged, or belongs to another module.
    RuntimeData,
    /// Its types nest too deeply, or have too many members in all.
    TooLarge,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAShader => write!(f, "this is not a whole DXIL container or reflection part"),
            Self::NoModule => write!(f, "the container holds no DXIL"),
            Self::Bitcode(error) => error.fmt(f),
            Self::Metadata(name) => write!(f, "the metadata '{name}' is missing or damaged"),
            Self::RuntimeData => write!(f, "the RDAT part is damaged"),
            Self::TooLarge => write!(
                f,
                "the reflection takes over {} MiB, or its types nest over {MAX_DEPTH} deep",
                Budget::BYTES >> 20
            ),
        }
    }
}

impl std::error::Error for ReadError {}

type Result<T> = std::result::Result<T, ReadError>;

/// The deepest that types may nest. Every view recurses over them, on its caller's stack.
const MAX_DEPTH: u32 = 128;

/// Bounds the time and the memory of a reading. Metadata shares its nodes and the model does not,
/// so a small file could stand for a vast one.
struct Budget(Cell<usize>);

impl Budget {
    const BYTES: usize = 128 << 20;
    /// What each operand, member or index counts for.
    const ITEM: usize = 32;

    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.0.get().checked_sub(bytes);
        self.0.set(left.ok_or(ReadError::TooLarge)?);
        Ok(())
    }

    fn copy(&self, text: &str) -> Result<String> {
        self.spend(text.len())?;
        Ok(text.to_owned())
    }
}

/// Reads a container, a PDB file, the contents of a part that holds a module, or what `-Fre`
/// writes.
pub fn read(bytes: &[u8]) -> Result<Reflection> {
    let container = crate::container::pdb::container(bytes).ok();
    let found = parts::find(container.as_deref().unwrap_or(bytes))?;
    let module = bitcode::read_declarations(found.bitcode).map_err(ReadError::Bitcode)?;
    read_module(&module, found.runtime_data)
}

/// Reads a module, with the contents of its `RDAT` part if it has one.
pub fn read_module(module: &Module, runtime_data: Option<&[u8]>) -> Result<Reflection> {
    let budget = Budget(Cell::new(Budget::BYTES));
    let reader = Reader::new(module, &budget)?;
    let bindings = bindings::read(&reader)?;
    let functions = runtime_data
        .map(|part| functions::read(part, &bindings, &budget))
        .transpose()?;
    Ok(Reflection {
        profile: reader.profile,
        entry_points: entry_points::read(&reader)?,
        bindings,
        code: Code {
            creator: reader.first("llvm.ident").get(0).text().ok(),
            features: reader.flags.feature_bits(),
            counts: counts(reader.first("dx.counters"))?,
            functions,
        },
        vulkan: None,
        wgpu: None,
    })
}

/// A module, with the facts that decide how the rest of it is read.
struct Reader<'m> {
    module: &'m Module,
    budget: &'m Budget,
    profile: Profile,
    flags: Flags,
    /// Whether it says which variables and columns the code uses.
    records_use: bool,
}

impl<'m> Reader<'m> {
    fn new(module: &'m Module, budget: &'m Budget) -> Result<Self> {
        let mut reader = Self {
            module,
            budget,
            profile: Profile::default(),
            flags: Flags::empty(),
            records_use: false,
        };
        reader.profile = profile(reader.first("dx.shaderModel"))?;
        reader.flags = entry_points::flags(reader.first("dx.entryPoints"))?;
        // Version 0.0 is that of a module for no validator, which has all the newest metadata.
        let validator = reader.first("dx.valver");
        reader.records_use = !validator.is_null() && !matches!(validator.numbers()?, [1, ..5]);
        Ok(reader)
    }

    /// The nodes of some named metadata.
    fn named(&self, name: &'static str) -> impl Iterator<Item = Operand<'m>> {
        metadata::named(self.module, self.budget, name)
    }

    /// The first of them, or null.
    fn first(&self, name: &'static str) -> Operand<'m> {
        let null = Operand::null(self.module, self.budget, name);
        self.named(name).next().unwrap_or(null)
    }

    fn number(&self, component: midend::interface::Component) -> super::Number {
        super::Number::new(component, self.flags.contains(Flags::NATIVE_16BIT))
    }
}

fn profile(node: Operand) -> Result<Profile> {
    Ok(Profile {
        stage: Stage::from_prefix(&node.get(0).text()?).ok_or(node.damaged())?,
        model: node.get(2).number()?,
    })
}

/// The names are those of DXC's `include/dxc/DXIL/DxilCounters.h`.
fn counts(counters: Operand) -> Result<Counts> {
    let mut counts = Counts::default();
    for (name, value) in counters.pairs()? {
        let count = match name.text()?.as_str() {
            "insts" => &mut counts.instructions,
            "floats" => &mut counts.floats,
            "ints" => &mut counts.ints,
            "uints" => &mut counts.uints,
            "branches" => &mut counts.branches,
            "array_local_bytes" | "array_static_bytes" | "array_tgsm_bytes" => {
                &mut counts.array_bytes
            }
            "array_local_ldst" | "array_static_ldst" | "array_tgsm_ldst" => {
                &mut counts.array_accesses
            }
            "tex_norm" => &mut counts.samples,
            "tex_bias" => &mut counts.biased_samples,
            "tex_cmp" => &mut counts.comparing_samples,
            "tex_grad" => &mut counts.gradient_samples,
            "tex_load" => &mut counts.texture_loads,
            "tex_store" => &mut counts.texture_stores,
            "atomic" => &mut counts.atomics,
            "barrier" => &mut counts.barriers,
            "gs_cut" => &mut counts.cuts,
            "gs_emit" => &mut counts.emits,
            _ => continue,
        };
        *count = count.saturating_add(value.number()?);
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bitcode::{MetadataId, Operands};

    fn node(module: &mut Module, operands: &[MetadataId]) -> MetadataId {
        module.meta_node(operands.iter().copied().map(Some).collect::<Operands>())
    }

    /// A shader whose constant buffer is a struct of `width` structs, and so on `depth` deep.
    fn nested(depth: u32, width: usize) -> Module {
        let mut module = Module::new("", "");
        let zero = module.meta_u32(0);
        let one = module.meta_u32(1);
        let plain = node(&mut module, &[]);
        let annotation = node(&mut module, &[vec![one], vec![plain; width]].concat());
        let mut annotations = vec![zero];
        let mut ty = module.i32;
        for level in 0..depth {
            ty = module.structure(format!("level{level}"), &vec![ty; width]);
            let instance = module.undef(ty);
            annotations.extend([module.meta_value(instance), annotation]);
        }
        let pointer = module.pointer(ty, 0);
        let global = module.undef(pointer);
        let global = module.meta_value(global);
        let name = module.meta_string("vs");
        let buffer = node(&mut module, &[zero, global, name, zero, zero, one, one]);
        let buffers = node(&mut module, &[buffer]);
        for (name, operands) in [
            ("dx.shaderModel", vec![name, zero, zero]),
            ("dx.entryPoints", vec![plain, name]),
            ("dx.resources", vec![plain, plain, buffers]),
            ("dx.typeAnnotations", annotations),
        ] {
            let only = node(&mut module, &operands);
            module.name_metadata(name, vec![only]);
        }
        module
    }

    #[test]
    fn refuses_types_that_are_too_deep_or_too_large() {
        let read = |depth, width| read_module(&nested(depth, width), None);
        assert_eq!(read(MAX_DEPTH, 1).unwrap().bindings.len(), 1);
        assert!(matches!(read(MAX_DEPTH + 2, 1), Err(ReadError::TooLarge)));
        assert!(matches!(read(64, 2), Err(ReadError::TooLarge)));
    }
}
