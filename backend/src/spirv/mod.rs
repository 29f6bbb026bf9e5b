//! SPIR-V for Vulkan, from trees whose exits have been lowered.
//!
//! The tree is already SPIR-V's structure: each scope becomes a construct with a merge block, and
//! its rule for lanes is that of maximal reconvergence. So this is one walk, which repairs nothing.
//!
//! | Step | Does |
//! |---|---|
//! | `survey` | Finds what the code does with each resource, and refuses what a stage lacks |
//! | `bindings` | Gives each resource its set and binding |
//! | `entry` | Writes each entry point, through `code`. That has `resources`, `data` and `varyings` declare what it uses |
//! | `writer` | Holds the module's sections, and asks for each capability once |
//!
//! The interface is DXC's, as its `docs/SPIR-V.rst` describes it.

mod bindings;
mod built_ins;
mod code;
mod data;
mod debug;
mod entry;
mod extent;
mod images;
mod listing;
mod locations;
mod options;
mod resources;
mod survey;
mod varyings;
mod writer;

use midend::diagnostic::{Diagnostic, Reported};
use midend::interface::{ResourceId, SpecConstantId};
use midend::ir::Module;
use midend::source::{SourceMap, Span};

use self::bindings::Bindings;
pub(crate) use self::bindings::descriptor;
pub use self::bindings::{Binding, Bound};
use self::data::DataTypes;
use self::debug::Lines;
pub(crate) use self::images::inferred_format;
pub use self::locations::Locations;
pub use self::options::{
    DebugInfo, Environment, Extensions, Heaps, Options, RegisterBinding, Shift, Slot,
};
use self::resources::{COUNTER_PREFIX, Resources};
use self::survey::Survey;
use self::writer::Writer;
use crate::Result;
use crate::dxil::BySide;

/// A SPIR-V module.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    /// Its binary form.
    pub words: Vec<u32>,
    /// Where the application must bind each resource that it declares.
    pub bindings: Vec<Binding>,
    /// The resources that the code uses, with those that need no binding.
    pub resources: Vec<ResourceId>,
    /// The specialization constants that it declares.
    pub spec_constants: Vec<SpecConstantId>,
    /// For each entry point.
    pub entries: Vec<Linkage>,
}

/// How a pipeline finds an entry point, and connects it to its neighbours.
#[derive(Clone, Debug)]
pub struct Linkage {
    /// Its name in the module.
    pub name: String,
    /// For each element of its signatures. A built-in has none.
    pub locations: BySide<Vec<Option<Locations>>>,
}

impl Shader {
    /// The contents of a `.spv` file.
    pub fn bytes(&self) -> Vec<u8> {
        self.words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }

    /// The counter of `buffer`, if the code uses it.
    pub fn counter_of(&self, buffer: &Binding) -> Option<&Binding> {
        let Bound::Resource(id) = buffer.bound else {
            return None;
        };
        self.bindings.iter().find(|other| {
            other.bound == Bound::Counter(id)
                && other.name.strip_prefix(COUNTER_PREFIX) == Some(&buffer.name)
        })
    }

    /// Its assembly text.
    pub fn listing(&self) -> String {
        listing::of(&self.words)
    }
}

/// What the entry points of a module share.
struct Emitter<'a> {
    module: &'a Module,
    options: &'a Options,
    survey: &'a Survey,
    w: Writer<'a>,
    data: DataTypes<'a>,
    resources: Resources<'a>,
    variables: code::ModuleVariables,
    lines: Lines<'a>,
}

/// Writes a module that was lowered for [`Target::vulkan`](midend::target::Target::vulkan).
pub fn compile(
    module: &Module,
    sources: &SourceMap,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> std::result::Result<Shader, Reported> {
    write(module, sources, options, diagnostics).map_err(|error| {
        diagnostics.push(module.interface.in_source_words(error));
        Reported
    })
}

fn write(
    module: &Module,
    sources: &SourceMap,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Shader> {
    let interface = &module.interface;
    ensure!(
        !interface.entries.is_empty(),
        Span::START,
        "a library for Vulkan needs an entry point; mark one with [shader(\"…\")]"
    );
    let survey = Survey::of(module)?;
    let bindings = Bindings::assign(interface, &survey, options)?;
    let mut w = Writer::new(options);
    let lines = Lines::begin(&mut w, sources, interface.profile, options);
    let mut emitter = Emitter {
        module,
        options,
        survey: &survey,
        w,
        data: DataTypes::new(module),
        resources: Resources::new(interface, &survey, &bindings, options),
        variables: code::ModuleVariables::default(),
        lines,
    };
    let mut entries = Vec::new();
    for entry in &interface.entries {
        entries.push(emitter.entry_point(entry, warnings)?);
    }
    Ok(Shader {
        bindings: emitter.resources.into_declared(),
        resources: survey.resources().collect(),
        spec_constants: emitter.variables.spec_constants().collect(),
        entries,
        words: emitter.w.finish()?,
    })
}
