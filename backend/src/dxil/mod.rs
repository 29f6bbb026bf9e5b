//! From the flat IR to a signed DXIL container.
//!
//! Whatever Microsoft's validator would refuse is refused here, with a place in the source.

mod annotations;
mod bindings;
mod code;
mod debug;
mod dependence;
mod flags;
mod limits;
mod listing;
mod metadata;
mod needs;
mod operations;
mod options;
mod package;
mod parts;
mod signature;
mod types;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, Properties, RootSignature};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::{SourceMap, Span};

pub use self::bindings::Binding;
use self::bindings::Bindings;
use self::code::{Emitter, Facts};
use self::dependence::Dependence;
use self::flags::Flags;
use self::metadata::Describer;
pub use self::options::{BranchMarks, DebugOptions, Denormals, Options};
use self::signature::Signatures;
pub use self::types::class_name;
use crate::Result;
use crate::container::{Container, Part};

/// For each of an entry point's three signatures, the first register and column of each element.
pub type Places = [Vec<Option<(u32, u8)>>; 3];

/// A compiled shader or library.
#[derive(Debug, Default)]
pub struct Shader {
    /// The signed container.
    pub container: Vec<u8>,
    /// The MD5 of its bitcode, by which tools know it.
    pub hash: [u8; 16],
    /// Its text, if [`Options::listing`] asks for it.
    pub listing: Option<String>,
    /// The resources that it uses.
    pub bindings: Vec<Binding>,
    /// For each entry point.
    pub places: Vec<Places>,
    /// The parts that reflection reads, each with its header, if [`Options::separate_reflection`] asks.
    pub reflection: Option<Vec<u8>>,
    /// A container that holds only its root signature, if it has one.
    pub root_signature: Option<Vec<u8>>,
    /// The name and the contents of its PDB file, if [`Options::debug`] asks for one.
    pub debug_file: Option<(String, Vec<u8>)>,
}

/// An entry point, with what its code turned out to need.
struct Entry<'a> {
    point: &'a EntryPoint,
    signatures: Signatures<'a>,
    flags: Flags,
    shared_bytes: u32,
    payload_bytes: u32,
    attribute_bytes: u32,
}

/// All that is known of a module once its code is written.
struct Program<'a> {
    interface: &'a Interface,
    options: &'a Options,
    bindings: &'a [Binding],
    entries: Vec<Entry<'a>>,
    flags: Flags,
    /// Empty in a library.
    dependence: Dependence,
}

/// Writes `module`, whose spans refer to `sources`. Adds warnings to `diagnostics`, and an error if it gives `None`.
pub fn emit(
    module: &Module<Cfg>,
    sources: &SourceMap,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Shader> {
    try_emit(module, sources, options, diagnostics)
        .map_err(|error| diagnostics.push(module.interface.in_source_words(error)))
        .ok()
}

/// A signed container that holds only `signature`.
pub fn emit_root_signature(signature: &RootSignature) -> std::result::Result<Vec<u8>, Diagnostic> {
    let mut container = Container::default();
    container.add(
        Part::ROOT_SIGNATURE,
        parts::root_signature::serialize(signature, false)?,
    );
    Ok(container.finish())
}

fn try_emit(
    module: &Module<Cfg>,
    sources: &SourceMap,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Shader> {
    let interface = &module.interface;
    check_versions(interface, options)?;
    let bindings = Bindings::new(module, options)?;
    let signatures = interface
        .entries
        .iter()
        .map(|entry| Signatures::new(entry, interface.native_16bit, options.pack_tightly));
    let signatures = signatures.collect::<Result<Vec<_>>>()?;

    let mut code = Emitter::new(module, options, &bindings);
    let mut emitted = code.run()?;
    warnings.append(&mut code.warnings);
    let totals = needs::of_functions(&mut emitted, module, options);
    let entries = interface
        .entries
        .iter()
        .zip(signatures)
        .map(|(point, signatures)| entry(point, signatures, &totals, &mut code));
    let entries = entries.collect::<Result<Vec<_>>>()?;

    let flags = needs::of_module(interface, options, &bindings, &totals, warnings);
    let dependence = match &entries[..] {
        [entry] if !code.llvm.is_library() => {
            Dependence::new(module, entry.point, &entry.signatures)
        }
        _ => Dependence::default(),
    };
    let program = Program {
        interface,
        options,
        bindings: &bindings.list,
        entries,
        flags,
        dependence,
    };

    let named = code.llvm.is_library();
    Describer {
        llvm: &mut code.llvm,
        program: &program,
        functions: &code.functions,
        resource_globals: &code.resource_globals,
        named,
    }
    .run();
    package::run(&program, code, &emitted, &totals, sources)
}

fn check_versions(interface: &Interface, options: &Options) -> Result {
    let profile = interface.profile;
    let validator = options.validator;
    let needed = profile.model;
    ensure!(
        validator >= needed,
        Span::NONE,
        "{profile} needs validator version 1.{needed}, not 1.{validator}"
    );
    ensure!(
        profile.model >= 2 || options.denormals.is_none(),
        Span::NONE,
        "-denorm needs shader model 6.2"
    );
    ensure!(
        profile.model >= 2 || !interface.native_16bit,
        Span::NONE,
        "-enable-16bit-types needs shader model 6.2"
    );
    Ok(())
}

fn entry<'a>(
    point: &'a EntryPoint,
    mut signatures: Signatures<'a>,
    totals: &Table<FuncId, Facts>,
    code: &mut Emitter,
) -> Result<Entry<'a>> {
    let mut flags = Flags::empty();
    let mut shared_bytes = 0u64;
    for facts in point.functions().map(|function| &totals[function]) {
        let stage = point.stage();
        ensure!(
            facts.stages & operations::stages(&[stage]) != 0,
            point.span,
            "'{}' calls a function that {stage} shaders cannot run",
            point.name
        );
        flags |= facts.flags;
        for &global in &facts.shared {
            let ty = code.global_type(global);
            shared_bytes = shared_bytes.saturating_add(code.llvm.layout(ty).0);
        }
        for (slot, usage) in signatures
            .0
            .iter_mut()
            .zip(&facts.usage)
            .flat_map(|(slots, usage)| slots.iter_mut().zip(usage))
        {
            slot.usage.columns |= usage.columns;
            slot.usage.indexed |= usage.indexed;
        }
    }
    let (payload, attributes) = match point.properties {
        Properties::Ray {
            payload,
            attributes,
            ..
        } => (payload, attributes),
        Properties::Amplification { payload, .. } => (payload, None),
        Properties::Mesh(mesh) => (mesh.payload, None),
        _ => (None, None),
    };
    let payload_bytes = code.llvm.record_size(payload);
    let attribute_bytes = code.llvm.record_size(attributes);
    // The validator takes a mesh's payload to be at least as large as a pointer.
    let payload_bytes = payload_bytes.max(if payload.is_some() && point.stage().has_groups() {
        4
    } else {
        0
    });
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    let entry = Entry {
        point,
        signatures,
        flags,
        shared_bytes,
        payload_bytes,
        attribute_bytes,
    };
    limits::check(&entry, &code.module.interface, code.options.validator).map(|()| entry)
}
