//! naga's IR, lowered into a [`Shader`] for the functions that one entry point reaches.
//!
//! naga's statements are a tree already, and each of its expressions is evaluated once, where an
//! `Emit` says. So this is one walk, which remembers an [`Item`] for each expression. The module
//! has been validated, and operands are taken to have the right types.

mod arithmetic;
mod entry;
mod expression;
mod external;
mod globals;
mod image;
mod math;
mod mesh;
mod ray_query;
mod statement;
mod subgroup;
mod types;

use midend::diagnostic::Diagnostic;
use midend::ir::{Const, Module, Scope};
use naga::proc::TypeResolution;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Arena, Expression, Handle, TypeInner};
use rustc_hash::FxHashMap;

use self::external::External;
use self::ray_query::Query;
use super::{Source, tokens};
use crate::error::{OrAt, Result};
use crate::vulkan::{Options, Place, Shader, TypeId};

/// An expression of the function in hand.
type Expr = Handle<Expression>;

pub fn lower(
    source: Source,
    module: &naga::Module,
    info: &ModuleInfo,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Module> {
    let index = entry::choose(module, options)?;
    let entry = &module.entry_points[index];
    // naga keeps no span for an entry point.
    let span = source.range(tokens::function_name(source.text, &entry.name).unwrap_or_default());
    let insts = (source.text.len() / 8).min(4096);
    let mut lowering = Lowering {
        source,
        module,
        info,
        shader: Shader::new(options, diagnostics),
        declared_types: vec![None; module.types.len()],
        unnamed_types: FxHashMap::default(),
        settings: FxHashMap::default(),
        constants: vec![None; module.global_expressions.len()],
        globals: vec![None; module.global_variables.len()],
        externals: Vec::new(),
        frame: Frame::of_module(module),
    };
    lowering
        .shader
        .open(options.profile.stage, entry::modes(entry), insts);
    lowering.read_settings()?;
    lowering.shader.b.span = span;
    lowering.entry_point(index).or_at(lowering.shader.b.span)?;
    lowering.shader.close(&entry.name, span)?;
    Ok(lowering.shader.finish())
}

/// What an expression has come to.
#[derive(Clone, Copy)]
enum Item {
    /// Where a value is kept, or what a pointer or a handle refers to. naga's types tell which.
    Place(Place),
    /// An index of [`Lowering::externals`].
    External(usize),
    RayQuery(Query),
}

struct Lowering<'a> {
    source: Source<'a>,
    module: &'a naga::Module,
    info: &'a ModuleInfo,
    shader: Shader<'a>,

    /// By the index of naga's handle, as are `constants` and `globals`.
    declared_types: Vec<Option<TypeId>>,
    unnamed_types: FxHashMap<TypeInner, TypeId>,
    /// The values that the job gives overrides.
    settings: FxHashMap<Handle<naga::Override>, Const>,
    /// The module's own expressions, once they have been folded.
    constants: Vec<Option<Item>>,
    globals: Vec<Option<Item>>,
    externals: Vec<External>,
    frame: Frame<'a>,
}

/// One expansion of a function, or the evaluation of an expression outside any.
struct Frame<'a> {
    expressions: &'a Arena<Expression>,
    /// `None` outside any function.
    info: Option<&'a FunctionInfo>,
    items: Vec<Option<Item>>,
    arguments: Vec<Item>,
    locals: Vec<Item>,
    break_target: Option<Scope>,
    continue_target: Option<Scope>,
    /// Whether a loop's `continuing` block is open.
    is_continuing: bool,
    /// Whether any call so far has given a result that is not constant.
    has_call_results: bool,
}

impl<'a> Frame<'a> {
    fn new(expressions: &'a Arena<Expression>, info: Option<&'a FunctionInfo>) -> Self {
        Self {
            expressions,
            info,
            items: Vec::new(),
            arguments: Vec::new(),
            locals: Vec::new(),
            break_target: None,
            continue_target: None,
            is_continuing: false,
            has_call_results: false,
        }
    }

    fn of_module(module: &'a naga::Module) -> Self {
        Self::new(&module.global_expressions, None)
    }
}

impl<'a> Lowering<'a> {
    fn resolution(&self, expr: Expr) -> &'a TypeResolution {
        match self.frame.info {
            Some(function) => &function[expr].ty,
            None => &self.info[expr],
        }
    }

    fn inner(&self, expr: Expr) -> &'a TypeInner {
        self.resolution(expr).inner_with(&self.module.types)
    }

    /// Blames what is emitted next on `span`, if naga has one.
    #[inline]
    fn go_to(&mut self, span: naga::Span) {
        if let Some(span) = self.source.span(span) {
            self.shader.b.span = span;
        }
    }

    /// Runs `lower` one level deeper, as one unit of work. An error stays blamed on where it was.
    #[inline]
    fn nested<T>(
        &mut self,
        span: naga::Span,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.shader.b.span;
        self.go_to(span);
        self.shader.budget.descend(self.shader.b.span)?;
        let result = lower(self)?;
        self.shader.budget.ascend();
        self.shader.b.span = outer;
        Ok(result)
    }
}
