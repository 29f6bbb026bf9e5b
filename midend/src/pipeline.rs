//! The order of the passes.

use std::fmt::Write;

use crate::diagnostic::{Diagnostic, Reported, Severity};
use crate::ir::{Cfg, FuncId, Linkage, MAX_DEPTH, Module, ScopeKind};
use crate::passes::{self, Context, InternalBodies, Pass};
use crate::source::Span;
use crate::verify::{ConvergentOps, Violation, verify_cfg, verify_convergence, verify_tree};

/// The workspace's `.cargo/config.toml` sets the variable. A program that depends on the compiler
/// does not, so its debug builds and its build script do not pay for the verifiers.
const CHECKS_ITSELF: bool = cfg!(debug_assertions) && option_env!("SHADERC_RS_VERIFY").is_some();

/// How to run the passes.
#[derive(Clone, Debug, Hash)]
pub struct Options {
    /// Whether to do more than a valid output needs.
    pub optimize: bool,
    /// Whether the flat form keeps its marks, and the empty blocks that carry some of them.
    pub helper_blocks: bool,
    /// Whether a loop that never ends is only a warning, as the source language may demand.
    pub allows_endless_loops: bool,
    /// Whether to make sure that every loop ends, as the source language may demand.
    pub bounds_loops: bool,
    /// Whether computing with a variable that has no value gets a warning.
    pub warns_of_undef: bool,
    /// Verify each body after each pass.
    pub verify_each: bool,
    /// Check that the flat form nests, and that its edges alone keep every convergent op's lanes.
    pub verify_convergence: bool,
    /// Log each body after each pass that changes it.
    pub print_after_all: bool,
    /// Keep the module as it is after each pass that changes it.
    pub keep_snapshots: bool,
    /// Say where convergence stopped an optimisation.
    pub remarks: bool,
}

impl Default for Options {
    /// Optimises, and in a debug build of this workspace checks everything.
    fn default() -> Self {
        Self {
            optimize: true,
            helper_blocks: true,
            allows_endless_loops: false,
            bounds_loops: false,
            warns_of_undef: false,
            verify_each: CHECKS_ITSELF,
            verify_convergence: CHECKS_ITSELF,
            print_after_all: false,
            keep_snapshots: false,
            remarks: false,
        }
    }
}

/// What a run has to say.
#[derive(Debug, Default)]
pub struct Report {
    /// Errors, warnings and remarks.
    pub diagnostics: Vec<Diagnostic>,
    /// What `print_after_all` asks for.
    pub log: String,
    /// What `keep_snapshots` asks for.
    pub snapshots: Vec<Snapshot>,
}

impl Report {
    fn fail(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.push(Diagnostic::error(span, message));
        Reported
    }

    fn fail_too_deep(&mut self, span: Span) -> Reported {
        let message = format!("control flow nests deeper than the limit of {MAX_DEPTH}");
        self.fail(span, message)
    }
}

/// Hears of each step of a compilation. The compiler reads no clock, so this is how it is timed.
pub trait Observer {
    /// A step begins. Steps do not nest.
    fn begin(&self) {}

    /// The step is over. One that fails may never say so.
    fn end(&self, _step: &'static str) {}
}

/// The [`Observer`] that takes no notice.
pub struct Unobserved;

impl Observer for Unobserved {}

/// A module between two passes.
#[derive(Debug)]
pub struct Snapshot {
    /// The name of the pass that made it.
    pub pass: &'static str,
    /// All of it, whatever the pass changed.
    pub module: Module,
}

/// Takes a front end's module to the flat form that a back end needs, or reports why not.
pub fn run(
    module: Module,
    options: &Options,
    observer: &dyn Observer,
    report: &mut Report,
) -> Result<Module<Cfg>, Reported> {
    let mut runner = Runner::new(module, options, report)?.observed_by(observer);
    runner.prepare()?;
    runner.linearize()
}

/// Like [`run`], for a back end that keeps the tree. Each exit then leaves only its own scope, the
/// innermost loop or the function.
pub fn run_to_tree(
    module: Module,
    options: &Options,
    observer: &dyn Observer,
    report: &mut Report,
) -> Result<Module, Reported> {
    let mut runner = Runner::new(module, options, report)?.observed_by(observer);
    runner.prepare()?;
    runner.lower_exits()?;
    Ok(runner.module)
}

/// Applies passes to every body of a module. Errors go to the report.
pub struct Runner<'a> {
    /// The module as it now stands.
    pub module: Module,
    options: &'a Options,
    report: &'a mut Report,
    observer: &'a dyn Observer,
    is_optimized: bool,
    /// Whether `nest` has seen every exit.
    is_nested: bool,
}

impl<'a> Runner<'a> {
    /// Starts on what a front end made.
    pub fn new(
        module: Module,
        options: &'a Options,
        report: &'a mut Report,
    ) -> Result<Self, Reported> {
        let mut runner = Self {
            module,
            options,
            report,
            observer: &Unobserved,
            is_optimized: false,
            is_nested: false,
        };
        for id in runner.module.functions.ids() {
            runner.inspect(id, "the front end")?;
        }
        Ok(runner)
    }

    /// Tells `observer` of each pass from here on.
    #[must_use]
    pub fn observed_by(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// Starts on flat bodies, by making a tree of each.
    pub fn structurize(
        flat: Module<Cfg>,
        options: &'a Options,
        report: &'a mut Report,
    ) -> Result<Self, Reported> {
        let mut trees = Vec::new();
        for function in flat.functions.values() {
            let Some(body) = &function.body else { continue };
            match passes::structurize(body, flat.target) {
                Ok(tree) => trees.push(tree),
                Err(passes::TooDeep) => return Err(report.fail_too_deep(function.span)),
            }
        }
        let mut trees = trees.into_iter();
        let module = flat.map_bodies(|_| trees.next().expect("each body has its tree"));
        Self::new(module, options, report)
    }

    /// All that a shader goes through before its exits are lowered.
    pub fn prepare(&mut self) -> Result<(), Reported> {
        self.apply_required()?;
        let was_endless = self.first_endless_loop().is_some();
        if self.options.optimize {
            self.optimize()?;
        }
        self.apply(passes::LINT)?;
        // A loop that only the optimiser finds endless may well never be entered.
        if was_endless
            && !self.options.allows_endless_loops
            && let Some(span) = self.first_endless_loop()
        {
            return Err(self.report.fail(span, "this loop never ends"));
        }
        self.is_nested &= !self.apply(passes::ENDLESS)?;
        if self.options.bounds_loops {
            self.is_nested &= !self.apply(passes::BOUND)?;
        }
        Ok(())
    }

    /// The passes without which the output would not be valid.
    pub fn apply_required(&mut self) -> Result<(), Reported> {
        self.apply(passes::FIRST_PROMOTE)?;
        if self.apply(passes::INLINE)? {
            self.apply(passes::PROMOTE)?;
        }
        // Unrolling makes indices constant, and promoting those arrays can reveal more bounds.
        while self.apply(passes::UNROLL)? && self.apply(passes::PROMOTE)? {}
        self.rebuild_bodies(passes::CHECK_HINTS)?;
        self.apply(passes::MARKERS)?;
        self.apply(passes::HANDLES)?;
        if self.apply(passes::ARRAYS)? {
            self.apply(passes::PROMOTE)?;
            // Some parts of an array that has been split may hold only constants.
            if self.options.optimize && self.apply(passes::ARRAYS)? {
                self.apply(passes::PROMOTE)?;
            }
        }
        if self.module.interface.wgpu.is_some() {
            self.adapt_to_wgpu()?;
        }
        Ok(())
    }

    fn adapt_to_wgpu(&mut self) -> Result<(), Reported> {
        if let Err(refusal) = passes::wgpu::prepare(&mut self.module) {
            self.report.diagnostics.push(*refusal);
            return Err(Reported);
        }
        // So far the module could not have been run with wgpu's bindings.
        self.report.snapshots.clear();
        self.apply(passes::WGPU)?;
        Ok(())
    }

    /// The passes that only make the output better.
    pub fn optimize(&mut self) -> Result<(), Reported> {
        self.is_optimized = true;
        self.apply(passes::NEST)?;
        self.is_nested = true;
        self.apply(passes::SIMPLIFY)?;
        let mut has_new_values = self.apply(passes::MIRROR)?;
        has_new_values |= self.apply(passes::FORWARD)?;
        self.apply(passes::SWEEP)?;
        has_new_values |= self.apply(passes::PICK)?;
        has_new_values |= self.apply(passes::ROTATE)?;
        has_new_values |= self.apply(passes::HOIST)?;
        has_new_values |= self.apply(passes::FLATTEN)?;
        self.apply(passes::CHAIN)?;
        if has_new_values {
            self.apply(passes::SIMPLIFY)?;
        }
        Ok(())
    }

    /// Leaves only the nest that the flat form will have. Gives what each flat body must keep, if
    /// that is to be checked.
    pub fn lower_exits(&mut self) -> Result<Vec<ConvergentOps>, Reported> {
        if !self.is_nested {
            self.apply(passes::NEST)?;
        }
        let before = self.convergent_ops();
        while self.apply(passes::GUARD)? {
            // Many guards hold nothing but a choice of values.
            if self.is_optimized {
                self.apply(passes::FLATTEN)?;
            }
            // Folding may have found a loop that never repeats, and left a block in its place.
            let mut scopes = self.module.bodies().flat_map(|body| body.placed_scopes());
            if scopes.all(|(_, data)| data.kind != ScopeKind::Block) {
                break;
            }
        }
        let pairs = before.into_iter().zip(self.convergent_ops());
        let expected = pairs.map(|(before, after)| before.or_if_loops_folded(after));
        Ok(expected.collect())
    }

    /// Lowers exits and lays the bodies out as blocks.
    pub fn linearize(mut self) -> Result<Module<Cfg>, Reported> {
        let mut expected = self.lower_exits()?.into_iter();
        self.observer.begin();
        let mut flat = self.module.map_bodies(passes::linearize);
        self.observer.end("linearize");

        for function in flat.functions.values_mut() {
            let Some(body) = &mut function.body else {
                continue;
            };
            let mut verdict = Ok(());
            if self.options.verify_each {
                verdict = verify_cfg(body, &function.results);
            }
            if let Some(expected) = expected.next() {
                verdict = verdict.and_then(|()| verify_convergence(body, &expected));
            }
            if let Err(Violation { message, span }) = verdict {
                return Err(self.report.fail(span, format!("internal error: {message}")));
            }
            if !self.options.helper_blocks {
                passes::unmark(body);
            }
        }
        Ok(flat)
    }

    /// Runs one pass, and says whether it changed anything.
    pub fn apply(&mut self, pass: Pass) -> Result<bool, Reported> {
        self.observer.begin();
        let changed = self.rebuild_bodies(pass)?;
        if pass.internal_bodies == InternalBodies::Consumed {
            for function in self.module.functions.values_mut() {
                if function.linkage == Linkage::Internal {
                    function.body = None;
                }
            }
        }
        self.observer.end(pass.name);
        for &id in &changed {
            self.inspect(id, pass.name)?;
        }
        if self.options.keep_snapshots && !changed.is_empty() {
            self.report.snapshots.push(Snapshot {
                pass: pass.name,
                module: self.module.clone(),
            });
        }
        Ok(!changed.is_empty())
    }

    /// Replaces each body for which `pass` gives a new one, and lists those functions.
    fn rebuild_bodies(&mut self, pass: Pass) -> Result<Vec<FuncId>, Reported> {
        let Module {
            functions,
            globals,
            interface,
            target,
        } = &mut self.module;
        let mut changed = Vec::new();
        let first_new = self.report.diagnostics.len();
        for id in functions.ids() {
            let function = &functions[id];
            let Some(body) = &function.body else { continue };
            if function.linkage == Linkage::Internal
                && pass.internal_bodies == InternalBodies::Consumed
            {
                continue;
            }
            let entry = interface.entries.iter().find(|entry| entry.function == id);
            let mut cx = Context {
                functions,
                globals,
                interface,
                target: *target,
                group_size: entry.and_then(|entry| entry.threads()),
                remarks: self.options.remarks,
                warns_of_undef: self.options.warns_of_undef,
                linkage: function.linkage,
                results: &function.results,
                optimize: self.options.optimize,
                diagnostics: &mut self.report.diagnostics,
            };
            if let Some(rebuilt) = (pass.run)(body, &mut cx) {
                functions[id].body = Some(rebuilt);
                changed.push(id);
            }
        }
        let mut new = self.report.diagnostics[first_new..].iter();
        if new.any(|new| new.severity == Severity::Error) {
            return Err(Reported);
        }
        Ok(changed)
    }

    /// Checks and logs a body that `maker` has just made.
    fn inspect(&mut self, id: FuncId, maker: &str) -> Result<(), Reported> {
        let function = &self.module.functions[id];
        let Some(body) = &function.body else {
            return Ok(());
        };
        if body.depth > MAX_DEPTH {
            return Err(self.report.fail_too_deep(function.span));
        }
        if self.options.print_after_all {
            let text = self.module.function_text(id);
            _ = write!(self.report.log, "; after {maker}\n{text}");
        }
        if self.options.verify_each
            && let Err(Violation { message, span }) = verify_tree(body, &function.results)
        {
            let message = format!("internal error: invalid IR after {maker}: {message}");
            return Err(self.report.fail(span, message));
        }
        Ok(())
    }

    /// The convergent ops of each body, if convergence is to be checked.
    fn convergent_ops(&self) -> Vec<ConvergentOps> {
        if !self.options.verify_convergence {
            return Vec::new();
        }
        self.module.bodies().map(ConvergentOps::of).collect()
    }

    fn first_endless_loop(&self) -> Option<Span> {
        self.module.bodies().find_map(|body| {
            let first = passes::endless_loops(body).next();
            first.map(|inst| body.dfg[inst].span)
        })
    }
}

#[test]
#[cfg(debug_assertions)]
fn the_tests_of_this_workspace_run_the_verifiers() {
    assert!(Options::default().verify_each);
}
