//! From the flat IR to a signed DXIL container, in four steps.
//!
//! 1. `check` refuses what cannot be written, at its place in the source.
//! 2. `legalize` rewrites what the shader model lacks or the validator dislikes, from IR to IR.
//! 3. `emit` writes each instruction in its LLVM form. From here on nothing can fail. For model
//!    6.9 it asks `vectors` which scalars to write as native vectors.
//! 4. `package` encodes the module, and adds the parts that describe it.

mod annotations;
mod barrier;
mod bindings;
mod calls;
mod check;
mod debug;
mod dependence;
mod emit;
mod flags;
mod geometry;
pub(crate) mod keys;
mod legalize;
mod listing;
mod metadata;
mod needs;
mod operations;
mod options;
mod package;
mod parts;
mod signature;
mod sizes;
mod stages;
mod types;
mod vectors;

use midend::diagnostic::{Diagnostic, Reported};
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, RootSignature};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::SourceMap;

pub use self::bindings::Binding;
use self::calls::CallGraph;
pub use self::check::root_signature::check_root_signature;
use self::dependence::Dependence;
use self::emit::Emitter;
pub(crate) use self::flags::Flags;
use self::needs::Needs;
pub use self::options::{BranchMarks, DebugOptions, Denormals, Options};
pub use self::parts::signature::{d3d_min_precision, d3d_name};
use self::signature::Signatures;
pub use self::signature::{BySide, Start};
pub(crate) use self::types::{class_name, format};

/// Where each element of an entry point's signatures starts, unless it takes no register.
pub type Starts = BySide<Vec<Option<Start>>>;

/// A compiled shader or library.
#[derive(Clone, Debug, Default)]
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
    pub starts: Vec<Starts>,
    /// The parts that reflection reads, each with its header, if [`Options::separate_reflection`]
    /// asks for them.
    pub reflection: Option<Vec<u8>>,
    /// A container that holds only its root signature, if it has one.
    pub root_signature: Option<Vec<u8>>,
    /// The name and the contents of its PDB file, if [`Options::debug`] asks for one.
    pub debug_file: Option<(String, Vec<u8>)>,
}

/// An entry point, with what its code turned out to use.
struct Entry<'a> {
    point: &'a EntryPoint,
    signatures: Signatures<'a>,
    takes_derivatives: bool,
    reads_view_id: bool,
    shared_bytes: u32,
    payload_bytes: u32,
    attribute_bytes: u32,
}

/// All that is known of a module once its code is written.
struct Program<'a> {
    interface: &'a Interface,
    options: &'a Options,
    bindings: &'a [Binding],
    entries: &'a [Entry<'a>],
    calls: &'a CallGraph,
    /// What each function needs, with those that it calls.
    needs: Table<FuncId, Needs>,
    flags: Flags,
    /// Empty in a library.
    dependence: Dependence,
}

impl Program<'_> {
    /// The one entry point of a module that is no library.
    fn only_entry(&self) -> Option<&Entry<'_>> {
        match self.entries {
            [entry] if !self.interface.is_library() => Some(entry),
            _ => None,
        }
    }
}

/// The name in the source of the function that a linker knows as `symbol`.
pub(crate) fn unmangled(symbol: &str) -> &str {
    let mangled = symbol.strip_prefix("\x01?");
    mangled
        .and_then(|mangled| mangled.split('@').next())
        .unwrap_or(symbol)
}

/// Compiles `module`, whose spans refer to `sources`.
pub fn compile(
    module: &Module<Cfg>,
    sources: &SourceMap,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Shader, Reported> {
    let mut checked = match check::run(module, options) {
        Ok(checked) => checked,
        Err(error) => {
            diagnostics.push(module.interface.in_source_words(error));
            return Err(Reported);
        }
    };
    diagnostics.append(&mut checked.warnings);
    let legal = legalize::run(module, &checked.plan);
    let mut emitter = Emitter::new(&legal, options, &checked.bindings, &checked.calls);
    let emitted = emitter.run();

    let interface = &module.interface;
    let needs = needs::of_functions(&emitted, module, &checked.calls);
    let mut program = Program {
        interface,
        options,
        bindings: &checked.bindings.list,
        entries: &checked.entries,
        calls: &checked.calls,
        flags: needs::of_module(interface, options, &checked.bindings, &needs, diagnostics),
        needs,
        dependence: Dependence::default(),
    };
    if let Some(entry) = program.only_entry() {
        program.dependence = Dependence::new(module, entry.point, &entry.signatures);
    }
    Ok(package::run(&program, emitter, &emitted, sources))
}

/// A signed container that holds only `signature`.
pub fn compile_root_signature(signature: &RootSignature) -> Result<Vec<u8>, Diagnostic> {
    check::root_signature::check_global(signature)?;
    Ok(package::root_signature(signature))
}
