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
mod operations;
mod options;
mod parts;
mod signature;
mod types;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, Properties, ResourceClass, RootSignature, Stage};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::{SourceMap, Span};

pub use self::bindings::Binding;
use self::bindings::Bindings;
use self::code::{Emitted, Emitter, Facts};
use self::dependence::Dependence;
use self::flags::Flags;
use self::metadata::{Describer, node};
pub use self::options::{BranchMarks, DebugOptions, Denormals, Options};
use self::signature::Signatures;
pub use self::types::class_name;
use crate::container::{self, Container, FunctionMarks, Part};
use crate::{Result, bitcode};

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
    try_emit(module, sources, options, diagnostics).map_err(|error| diagnostics.push(error)).ok()
}

/// A signed container that holds only `signature`.
pub fn emit_root_signature(signature: &RootSignature) -> std::result::Result<Vec<u8>, Diagnostic> {
    let mut container = Container::default();
    container.add(Part::ROOT_SIGNATURE, parts::root_signature::serialize(signature, false)?);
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
    let totals = total_facts(&mut emitted, module, options);
    let entries = interface
        .entries
        .iter()
        .zip(signatures)
        .map(|(point, signatures)| entry(point, signatures, &totals, &mut code));
    let entries = entries.collect::<Result<Vec<_>>>()?;

    let mut flags =
        bindings.flags(interface, options.validator) | totals.values().map(|facts| facts.flags).collect();
    if flags.contains(Flags::DERIVATIVES)
        && matches!(interface.profile.stage, Stage::Mesh | Stage::Amplification)
    {
        flags |= Flags::MESH_DERIVATIVES;
    }
    flags -= Flags::PER_FUNCTION;
    let has_uavs = bindings
        .list
        .iter()
        .any(|binding| interface.resources[binding.resource].ty.class == ResourceClass::Uav);
    if flags.is_empty() && has_uavs && options.resources_may_alias && interface.profile.model >= 7 {
        // A reader takes a module without any flag to have the default, which is that views do not overlap.
        flags = Flags::UNOPTIMIZED;
        let message = "this shader can record -res-may-alias only by asking drivers not to optimise it";
        warnings.push(Diagnostic::warning("res-may-alias", Span::NONE, message));
    }
    let dependence = match &entries[..] {
        [entry] if !code.llvm.is_library() => Dependence::new(module, entry.point, &entry.signatures),
        _ => Dependence::default(),
    };
    let program = Program { interface, options, bindings: &bindings.list, entries, flags, dependence };

    let named = code.llvm.is_library();
    Describer {
        llvm: &mut code.llvm,
        program: &program,
        functions: &code.functions,
        resource_globals: &code.resource_globals,
        named,
    }
    .run();
    package(&program, code, &emitted, &totals, sources)
}

fn check_versions(interface: &Interface, options: &Options) -> Result {
    let (profile, validator) = (interface.profile, options.validator);
    let needed = if profile.stage == Stage::Library { *Options::VALIDATORS.end() } else { profile.model };
    ensure!(
        validator >= needed,
        Span::NONE,
        "{profile} needs validator version 1.{needed}, not 1.{validator}"
    );
    ensure!(profile.model >= 2 || options.denormals.is_none(), Span::NONE, "-denorm needs shader model 6.2");
    ensure!(
        profile.model >= 2 || !interface.native_16bit,
        Span::NONE,
        "-enable-16bit-types needs shader model 6.2"
    );
    Ok(())
}

/// What each function needs together with the functions that it calls.
fn total_facts(emitted: &mut [Emitted], module: &Module<Cfg>, options: &Options) -> Table<FuncId, Facts> {
    let interface = &module.interface;
    let mut everywhere = Flags::empty();
    everywhere.set(Flags::UNOPTIMIZED, options.unoptimized);
    everywhere.set(Flags::ALL_RESOURCES_BOUND, options.all_resources_bound);
    everywhere.set(Flags::NATIVE_16BIT, interface.native_16bit);

    let mut totals = Table::filled(module.functions.len(), Facts { stages: u16::MAX, ..Facts::default() });
    for function in emitted.iter_mut() {
        let facts = &mut function.facts;
        facts.flags |= everywhere;
        totals[function.source] = std::mem::take(facts);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for caller in emitted.iter().map(|function| function.source) {
            for callee in totals[caller].callees.clone() {
                let (inner, outer) = (totals[callee].clone(), &mut totals[caller]);
                let before = (outer.flags, outer.stages, outer.model, outer.shared.len());
                (outer.flags, outer.stages, outer.model) =
                    (outer.flags | inner.flags, outer.stages & inner.stages, outer.model.max(inner.model));
                outer.shared.extend(inner.shared);
                outer.shared.sort_unstable();
                outer.shared.dedup();
                changed |= before != (outer.flags, outer.stages, outer.model, outer.shared.len());
            }
        }
    }
    for entry in &interface.entries {
        let flags = &mut totals[entry.function].flags;
        *flags |= Flags::of_signatures(entry);
        if options.validator < 6 {
            *flags -= Flags::BARYCENTRICS;
        }
        if flags.contains(Flags::DERIVATIVES) && matches!(entry.stage(), Stage::Mesh | Stage::Amplification) {
            *flags |= Flags::MESH_DERIVATIVES;
        }
    }
    totals
}

fn entry<'a>(
    point: &'a EntryPoint,
    mut signatures: Signatures<'a>,
    totals: &Table<FuncId, Facts>,
    code: &mut Emitter,
) -> Result<Entry<'a>> {
    let (mut flags, mut shared_bytes) = (Flags::empty(), 0u64);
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
        for (slot, usage) in
            signatures.0.iter_mut().zip(&facts.usage).flat_map(|(slots, usage)| slots.iter_mut().zip(usage))
        {
            slot.usage.columns |= usage.columns;
            slot.usage.indexed |= usage.indexed;
        }
    }
    let (payload, attributes) = match point.properties {
        Properties::Ray { payload, attributes, .. } => (payload, attributes),
        Properties::Amplification { payload, .. } => (payload, None),
        Properties::Mesh(mesh) => (mesh.payload, None),
        _ => (None, None),
    };
    let (payload_bytes, attribute_bytes) =
        (code.llvm.record_size(payload), code.llvm.record_size(attributes));
    // The validator takes a mesh's payload to be at least as large as a pointer.
    let payload_bytes =
        payload_bytes.max(if payload.is_some() && point.stage().has_groups() { 4 } else { 0 });
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    let entry = Entry { point, signatures, flags, shared_bytes, payload_bytes, attribute_bytes };
    limits::check(&entry, &code.module.interface, code.options.validator).map(|()| entry)
}

/// Encodes the finished module, and puts it in a container with the parts that describe it.
fn package(
    program: &Program,
    mut code: Emitter,
    emitted: &[Emitted],
    totals: &Table<FuncId, Facts>,
    sources: &SourceMap,
) -> Result<Shader> {
    let Program { interface, options, .. } = *program;
    let mut shader = Shader { bindings: program.bindings.to_vec(), ..Shader::default() };
    let places = |entry: &Entry| {
        entry.signatures.0.each_ref().map(|slots| slots.iter().map(|slot| slot.place).collect())
    };
    shader.places = program.entries.iter().map(places).collect();

    let mut container = Container::default();
    container.add(Part::FEATURES, program.flags.feature_bits().to_le_bytes().into());
    match &program.entries[..] {
        [entry] if !code.llvm.is_library() => {
            parts::signature::add(&mut container, entry, program);
            container.add(Part::PIPELINE_STATE, parts::pipeline_state::serialize(entry, program));
        }
        _ => container
            .add(Part::RUNTIME_DATA, parts::runtime_data::serialize(program, &code, emitted, totals)?),
    }
    if let Some(signature) = interface.root_signature.as_ref().filter(|_| !code.llvm.is_library()) {
        shader.root_signature = Some(emit_root_signature(signature)?);
        parts::root_signature::check_coverage(signature, program)?;
        if !options.strip_root_signature {
            container.add(Part::ROOT_SIGNATURE, parts::root_signature::serialize(signature, false)?);
        }
    }

    if options.branch_marks == BranchMarks::Inline {
        attach_marks(&mut code, emitted);
    }
    let bitcode = bitcode::write(&code.llvm);
    let wants_reflection =
        !options.strip_reflection || options.separate_reflection || options.debug.is_some();
    let reflection = wants_reflection
        .then(|| parts::program(interface.profile, &annotations::reflection_module(program, &code)));
    let debug = options.debug.as_ref().map(|debug| {
        debug::add(&mut code, emitted, sources, debug);
        (debug, bitcode::write(&code.llvm))
    });
    let hashed_source = debug.as_ref().filter(|debug| debug.0.hash_source);
    shader.hash = container::md5(hashed_source.map_or(&bitcode, |debug| &debug.1));
    let hash_part = [&u32::from(hashed_source.is_some()).to_le_bytes(), &shader.hash[..]].concat();
    let hash = || format!("{:032x}", u128::from_be_bytes(shader.hash));

    if let Some((debug, bitcode)) = debug {
        let name = debug.file_name.clone().unwrap_or_else(|| hash() + ".pdb");
        let (module, name_part) = (parts::program(interface.profile, &bitcode), parts::debug_name(&name)?);
        if debug.embed {
            container.add(Part::DEBUG_MODULE, module.clone());
        }
        container.add(Part::DEBUG_NAME, name_part.clone());
        let mut file = Container::default();
        let parts =
            [(Part::DEBUG_NAME, name_part), (Part::HASH, hash_part.clone()), (Part::DEBUG_MODULE, module)];
        parts
            .into_iter()
            .chain(reflection.clone().map(|bytes| (Part::REFLECTION, bytes)))
            .for_each(|(part, bytes)| file.add(part, bytes));
        shader.debug_file = Some((name, container::pdb(&file.finish(), shader.hash)));
    }
    if let Some(reflection) = reflection {
        if options.separate_reflection {
            let tables = container.get(Part::RUNTIME_DATA).map(|bytes| (Part::RUNTIME_DATA, bytes));
            let out = shader.reflection.insert(Vec::new());
            [(Part::REFLECTION, &reflection[..])]
                .into_iter()
                .chain(tables)
                .for_each(|(part, bytes)| part.write(bytes, out));
        }
        if !options.strip_reflection {
            container.add(Part::REFLECTION, reflection);
        }
    }
    container.add(Part::HASH, hash_part);
    container.add(Part::PROGRAM, parts::program(interface.profile, &bitcode));

    if options.branch_marks == BranchMarks::Side {
        let marks = |emitted: &Emitted| FunctionMarks {
            function: code.llvm.functions[emitted.function].name.clone(),
            blocks: emitted.marks.clone(),
        };
        container.add(Part::PRIVATE, container::write_marks(&emitted.iter().map(marks).collect::<Vec<_>>()));
    }
    if options.listing {
        if options.branch_marks == BranchMarks::Side {
            attach_marks(&mut code, emitted);
        }
        shader.listing = Some(listing::listing(program, &code, &hash()));
    }
    shader.container = container.finish();
    Ok(shader)
}

/// Puts `!dx.BranchKind` on the terminators.
fn attach_marks(code: &mut Emitter, emitted: &[Emitted]) {
    let llvm = &mut code.llvm;
    for Emitted { function, marks, .. } in emitted {
        let nodes: Vec<_> = marks.iter().map(|mark| mark.map(|kind| node!(llvm, kind as u32))).collect();
        let Some(body) = &mut llvm.functions[*function].body else { continue };
        let terminators =
            body.instructions.iter().zip(0..).filter(|((instruction, _), _)| instruction.ends_block());
        let mark = |((_, instruction), node): (_, Option<_>)| {
            Some(bitcode::Attachment { instruction, kind: "dx.BranchKind", node: node? })
        };
        body.attachments.extend(terminators.zip(nodes).filter_map(mark));
        body.attachments.sort_by_key(|attachment| attachment.instruction);
    }
}
