//! The typed tree to the IR, for the functions that the entry points reach.
//!
//! An expression is lowered to its leaves, or to a [place](crate::memory) if it can be indexed,
//! assigned or passed by reference. Calls are expanded where they stand, so a parameter is just
//! another name for a place.

mod atomic;
mod barrier;
mod bindings;
mod buffer;
mod call;
mod convert;
mod debug;
mod describe;
mod entry;
mod expr;
mod intrinsic;
mod layout;
mod library;
mod mangle;
mod method;
mod order;
mod place;
mod placement;
mod properties;
mod ray;
mod reach;
mod sample;
mod signature;
mod statics;
mod stmt;
mod tessellation;
mod texture;
mod unroll;
mod variable;
mod varying;
mod vulkan;

use std::cell::OnceCell;

use midend::diagnostic::{Diagnostic, Reported};
use midend::interface::{Interface, Stage};
use midend::ir::{Builder, Flags, FuncId, GlobalId, Inliner, Module, Type};
use midend::source::Span;

use rustc_hash::{FxHashMap, FxHashSet};

use self::layout::Layouts;
pub use self::placement::{field_offsets, uniform_offset};
use super::Options;
use super::symbol::{Interner, Symbol};
use super::tree::{AttributeKind, FunctionId, Program, VarId};
use super::types::TypeId;
use super::workspace::Workspace;
use crate::budget::Budget;
use crate::error::{Result, error};
use crate::memory::{Memory, Multiplying};
use crate::root_signature;

/// Lowers a checked program. `root_signature` is the text of `-rootsig-define`.
pub fn lower(
    program: &Program,
    workspace: &mut Workspace,
    options: &Options,
    root_signature: Option<&(String, Span)>,
    diagnostics: &mut Vec<Diagnostic>,
) -> std::result::Result<Module, Reported> {
    let layouts = Layouts::new(&program.types, options);
    let mut lowering = Lowering::new(program, &workspace.names, options, &layouts, diagnostics);
    match lowering.lower_program(root_signature, &mut workspace.root_signatures) {
        Ok(()) => Ok(lowering.module),
        Err(error) => {
            diagnostics.push(*error);
            Err(Reported)
        }
    }
}

struct Lowering<'a> {
    program: &'a Program,
    names: &'a Interner,
    options: &'a Options,
    layouts: &'a Layouts<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,

    module: Module,
    descriptions: describe::Descriptions,
    noted: debug::Noted,
    bindings: bindings::Bindings,
    /// The first of the consecutive globals that hold a variable.
    globals: FxHashMap<VarId, GlobalId>,
    statics: statics::SharedStatics,
    /// The functions that a library calls and leaves to the linker.
    imports: FxHashMap<FunctionId, FuncId>,
    static_locals: OnceCell<FxHashSet<VarId>>,
    budget: Budget,
    inliner: Inliner,
    memory: Memory<TypeId>,

    b: Builder,
    body: Body,
}

/// What belongs to the IR function being built.
#[derive(Default)]
struct Body {
    variables: variable::Variables,
    /// What places in signatures and in texels point into.
    varyings: Vec<varying::Varying>,
    texels: Vec<texture::Texel>,
    frame: call::Frame,
    stage: entry::StageState,
}

impl<'a> Lowering<'a> {
    fn new(
        program: &'a Program,
        names: &'a Interner,
        options: &'a Options,
        layouts: &'a Layouts<'a>,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let target = options.target();
        Self {
            program,
            names,
            options,
            layouts,
            diagnostics,
            module: Module::new(
                target,
                Interface {
                    all_resources_bound: options.all_resources_bound,
                    resources_may_alias: options.resources_may_alias,
                    ..Interface::new(options.profile, options.native_16bit)
                },
            ),
            descriptions: Default::default(),
            noted: Default::default(),
            bindings: Default::default(),
            globals: Default::default(),
            statics: Default::default(),
            imports: Default::default(),
            static_locals: OnceCell::new(),
            budget: Budget::default(),
            inliner: Inliner::default(),
            memory: Memory::new(Multiplying::AtSubscripts),
            b: Builder::with_capacity(target, &[], 0),
            body: Body::default(),
        }
    }

    fn lower_program(
        &mut self,
        root_signature: Option<&(String, Span)>,
        parser: &mut root_signature::Parser,
    ) -> Result {
        let Some(layout) = &self.options.wgpu else {
            return self.lower_entries(root_signature, parser);
        };
        self.declare_for_wgpu()?;
        self.lower_entries(root_signature, parser)?;
        let is_for_vulkan = self.is_for_vulkan();
        crate::wgpu::hlsl::bind(&mut self.module.interface, layout, is_for_vulkan)
    }

    fn lower_entries(
        &mut self,
        root_signature: Option<&(String, Span)>,
        parser: &mut root_signature::Parser,
    ) -> Result {
        if self.is_for_vulkan() {
            self.declare_descriptors()?;
        } else if self.options.reserve_unused_registers {
            self.declare_placed_resources()?;
        }
        let stage = self.options.profile.stage;
        let entry = match self.program.entry {
            Some(entry) if stage != Stage::Library => entry,
            _ => return self.lower_library(),
        };
        let function = &self.program[entry];
        self.lower_entry(entry, stage, self.text(function.name))?;
        if self.is_for_vulkan() {
            return Ok(());
        }
        let (text, span) = match (
            root_signature,
            function.attribute(AttributeKind::RootSignature),
        ) {
            (Some((text, span)), _) => (text.as_str(), *span),
            (None, Some(attribute)) => (self.string(attribute.args[0]), attribute.span),
            (None, None) => return Ok(()),
        };
        let version = self.options.root_signature_version;
        let parsed = parser.parse(text, span, version)?;
        self.module.interface.root_signature = Some(parsed);
        Ok(())
    }

    /// Starts on the body of an IR function.
    fn begin_function(&mut self, params: &[Type], span: Span) {
        self.b = Builder::with_capacity(
            self.module.target,
            params,
            self.program.exprs.len().clamp(32, 1024) * 2,
        );
        // As in C++, and as DXC does.
        self.b.assume_progress(true);
        self.b.span = span;
        self.b.flags.set(Flags::PRECISE, self.options.ieee_strict);
        self.memory.clear();
        self.body = Body::default();
    }

    fn end_function(&mut self, function: FuncId) {
        let empty = Builder::with_capacity(self.module.target, &[], 0);
        let builder = std::mem::replace(&mut self.b, empty);
        self.module.functions[function].body = Some(builder.finish());
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.names.text(symbol)
    }

    /// Runs `lower` one level deeper, as one unit of work.
    #[inline]
    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.b.span = span;
        self.budget.descend(span)?;
        let result = lower(self);
        self.budget.ascend();
        result
    }

    /// An error at what is being lowered.
    #[cold]
    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        error(self.b.span, message)
    }

    /// Runs `emit` with more flags on what it emits.
    fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.flags;
        self.b.flags |= flags;
        let result = emit(self);
        self.b.flags = outer;
        result
    }
}
