//! The order of the passes.

use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::diagnostic::{Diagnostic, Severity};
use crate::ir::{Cfg, FuncId, Linkage, MAX_DEPTH, Module, ScopeKind};
use crate::passes::{self, Context, Pass};
use crate::source::Span;
use crate::verify::{Census, Violation, verify_cfg, verify_convergence, verify_tree};

/// How to run the passes.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to do more than valid DXIL needs.
    pub optimize: bool,
    /// Whether the flat form keeps its marks, and the empty blocks that carry some of them.
    pub helper_blocks: bool,
    /// Whether a loop that never ends is only a warning, as the source language may demand.
    pub allows_endless_loops: bool,
    /// Whether to make sure that every loop ends, as the source language may demand.
    pub bounds_loops: bool,
    /// Verify each body after each pass.
    pub verify_each: bool,
    /// Check that the flat form nests, and that its edges alone keep every convergent op's lanes.
    pub verify_convergence: bool,
    /// Log each body after each pass that changes it.
    pub print_after_all: bool,
    /// Keep the module as it is after each pass that changes it.
    pub keep_stages: bool,
    /// Log the time that each pass takes.
    pub time_passes: bool,
    /// Say where convergence stopped an optimisation.
    pub remarks: bool,
}

impl Default for Options {
    /// Optimises, and in a debug build checks everything.
    fn default() -> Self {
        Self {
            optimize: true,
            helper_blocks: true,
            allows_endless_loops: false,
            bounds_loops: false,
            verify_each: cfg!(debug_assertions),
            verify_convergence: cfg!(debug_assertions),
            print_after_all: false,
            keep_stages: false,
            time_passes: false,
            remarks: false,
        }
    }
}

/// What a run has to say.
#[derive(Debug, Default)]
pub struct Report {
    /// Errors, warnings and remarks.
    pub diagnostics: Vec<Diagnostic>,
    /// What `print_after_all` and `time_passes` ask for.
    pub log: String,
    /// What `keep_stages` asks for.
    pub stages: Vec<Stage>,
}

/// A module between two passes.
#[derive(Debug)]
pub struct Stage {
    /// The name of the pass that made it.
    pub pass: &'static str,
    /// All of it, whatever the pass changed.
    pub module: Module,
}

/// Takes a front end's module to the flat form that the DXIL writer needs, or reports why not.
pub fn run(module: Module, options: &Options, report: &mut Report) -> Option<Module<Cfg>> {
    let mut runner = Runner::new(module, options, report)?;
    runner.prepare()?;
    runner.flatten()
}

/// Applies passes to every body of a module. Each method gives `None` once there is an error.
pub struct Runner<'a> {
    /// The module as it now stands.
    pub module: Module,
    options: &'a Options,
    report: &'a mut Report,
    times: Vec<(&'static str, Duration)>,
    is_optimized: bool,
}

impl<'a> Runner<'a> {
    /// Starts on what a front end made.
    pub fn new(module: Module, options: &'a Options, report: &'a mut Report) -> Option<Self> {
        let mut runner = Self {
            module,
            options,
            report,
            times: Vec::new(),
            is_optimized: false,
        };
        runner
            .module
            .functions
            .ids()
            .try_for_each(|id| runner.inspect(id, "the front end"))?;
        Some(runner)
    }

    /// Starts on flat bodies, by making a tree of each.
    pub fn structurize(
        flat: Module<Cfg>,
        options: &'a Options,
        report: &'a mut Report,
    ) -> Option<Self> {
        let mut trees = Vec::new();
        for function in flat.functions.values() {
            let Some(body) = &function.body else { continue };
            let tree = passes::structurize(body, &flat.globals);
            report.diagnostics.extend(
                tree.is_none()
                    .then(|| Diagnostic::error(function.span, too_deep())),
            );
            trees.push(tree?);
        }
        let mut trees = trees.into_iter();
        Self::new(
            flat.map_bodies(|_| trees.next().expect("each body has its tree")),
            options,
            report,
        )
    }

    /// All that a shader goes through before it is flattened.
    pub fn prepare(&mut self) -> Option<()> {
        self.legalize()?;
        let was_endless = self
            .module
            .bodies()
            .any(|body| passes::endless_loops(body).next().is_some());
        if self.options.optimize {
            self.optimize()?;
        }
        self.apply(passes::LINT)?;
        // A loop that only the optimiser finds endless may well never be entered.
        if was_endless && !self.options.allows_endless_loops {
            self.refuse_endless_loops()?;
        }
        self.apply(passes::ENDLESS)?;
        if self.options.bounds_loops {
            self.apply(passes::BOUND)?;
        }
        Some(())
    }

    /// The passes without which the output would not be valid.
    pub fn legalize(&mut self) -> Option<()> {
        self.apply(passes::PROMOTE)?;
        if self.apply(passes::INLINE)? {
            self.apply(passes::PROMOTE)?;
        }
        // Unrolling makes indices constant, and promoting those arrays can reveal more bounds.
        while self.apply(passes::UNROLL)? && self.apply(passes::PROMOTE)? {}
        self.for_each_body(|_, body, cx| {
            passes::check_hints(body, cx);
            None
        })?;
        self.apply(passes::MARKERS)?;
        self.apply(passes::HANDLES)?;
        if self.apply(passes::ARRAYS)? {
            self.apply(passes::PROMOTE)?;
        }
        Some(())
    }

    /// The passes that only make the output better.
    pub fn optimize(&mut self) -> Option<()> {
        self.is_optimized = true;
        self.apply(passes::NEST)?;
        self.apply(passes::SIMPLIFY)?;
        let mut has_new_values = self.apply(passes::MIRROR)? | self.apply(passes::FORWARD)?;
        has_new_values |= self.apply(passes::ROTATE)?;
        self.apply(passes::HOIST)?;
        has_new_values |= self.apply(passes::FLATTEN)?;
        self.apply(passes::CHAIN)?;
        if has_new_values {
            self.apply(passes::SIMPLIFY)?;
        }
        Some(())
    }

    /// Leaves only the nest that the flat form will have. Gives what that must keep, if it is to be checked.
    pub fn lower_exits(&mut self) -> Option<Vec<Census>> {
        self.apply(passes::NEST)?;
        let is_checked = self.options.verify_convergence;
        let take_census = |module: &Module| {
            module
                .bodies()
                .filter(|_| is_checked)
                .map(Census::of)
                .collect::<Vec<_>>()
        };
        let before = take_census(&self.module);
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
        Some(
            before
                .into_iter()
                .zip(take_census(&self.module))
                .map(|(before, after)| before.or_if_loops_folded(after))
                .collect(),
        )
    }

    /// Lowers exits and lays the bodies out as blocks.
    pub fn flatten(mut self) -> Option<Module<Cfg>> {
        let mut censuses = self.lower_exits()?.into_iter();

        let started = Instant::now();
        let mut flat = self.module.map_bodies(passes::linearize);
        self.times.push(("linearize", started.elapsed()));
        for function in flat.functions.values_mut() {
            let Some(body) = &mut function.body else {
                continue;
            };
            let valid = if self.options.verify_each {
                verify_cfg(body, &function.results)
            } else {
                Ok(())
            };
            let verdict = valid.and_then(|()| {
                censuses
                    .next()
                    .map_or(Ok(()), |census| verify_convergence(body, &census))
            });
            if let Err(Violation { message, span }) = verdict {
                self.report.diagnostics.push(Diagnostic::error(
                    span,
                    format!("internal error: {message}"),
                ));
                return None;
            }
            if !self.options.helper_blocks {
                passes::unmark(body);
            }
        }
        for (name, time) in self.times.iter().filter(|_| self.options.time_passes) {
            _ = writeln!(
                self.report.log,
                "{:10.3} ms  {name}",
                time.as_secs_f64() * 1e3
            );
        }
        Some(flat)
    }

    /// Runs one pass, and says whether it changed anything.
    pub fn apply(&mut self, pass: Pass) -> Option<bool> {
        let started = self.options.time_passes.then(Instant::now);
        let inlines = pass.name == passes::INLINE.name;
        let changed = self.for_each_body(|linkage, body, cx| {
            if inlines && linkage == Linkage::Internal {
                None
            } else {
                (pass.run)(body, cx)
            }
        })?;
        if inlines {
            let internal = self
                .module
                .functions
                .values_mut()
                .filter(|function| function.linkage == Linkage::Internal);
            internal.for_each(|function| function.body = None);
        }
        self.times
            .extend(started.map(|started| (pass.name, started.elapsed())));
        changed
            .iter()
            .try_for_each(|&id| self.inspect(id, pass.name))?;
        if self.options.keep_stages && !changed.is_empty() {
            self.report.stages.push(Stage {
                pass: pass.name,
                module: self.module.clone(),
            });
        }
        Some(!changed.is_empty())
    }

    /// Replaces each body for which `rebuild` gives a new one, and lists those functions.
    fn for_each_body(
        &mut self,
        mut rebuild: impl FnMut(Linkage, &crate::ir::Tree, &mut Context) -> Option<crate::ir::Tree>,
    ) -> Option<Vec<FuncId>> {
        let mut changed = Vec::new();
        let first_new = self.report.diagnostics.len();
        for id in self.module.functions.ids() {
            let Module {
                functions,
                globals,
                interface,
            } = &mut self.module;
            let function = &functions[id];
            let Some(body) = &function.body else { continue };
            let mut cx = Context {
                functions,
                globals,
                interface,
                group_size: interface
                    .entries
                    .iter()
                    .find(|entry| entry.function == id)
                    .and_then(|entry| entry.threads()),
                remarks: self.options.remarks,
                linkage: function.linkage,
                results: &function.results,
                optimize: self.options.optimize,
                diagnostics: &mut self.report.diagnostics,
            };
            if let Some(rebuilt) = rebuild(function.linkage, body, &mut cx) {
                functions[id].body = Some(rebuilt);
                changed.push(id);
            }
        }
        let failed = self.report.diagnostics[first_new..]
            .iter()
            .any(|new| new.severity == Severity::Error);
        (!failed).then_some(changed)
    }

    /// Checks and logs a body that `maker` has just made.
    fn inspect(&mut self, id: FuncId, maker: &str) -> Option<()> {
        let function = &self.module.functions[id];
        let Some(body) = &function.body else {
            return Some(());
        };
        if body.depth > MAX_DEPTH {
            return self.fail(function.span, too_deep());
        }
        if self.options.print_after_all {
            _ = write!(
                self.report.log,
                "; after {maker}\n{}",
                self.module.function_text(id)
            );
        }
        if self.options.verify_each
            && let Err(Violation { message, span }) = verify_tree(body, &function.results)
        {
            return self.fail(
                span,
                format!("internal error: invalid IR after {maker}: {message}"),
            );
        }
        Some(())
    }

    /// DXIL wants a way out of every loop.
    fn refuse_endless_loops(&mut self) -> Option<()> {
        let endless = self
            .module
            .bodies()
            .find_map(|body| Some(body.dfg[passes::endless_loops(body).next()?].span));
        endless.map_or(Some(()), |span| {
            self.fail(span, "this loop never ends".into())
        })
    }

    fn fail(&mut self, span: Span, message: String) -> Option<()> {
        self.report
            .diagnostics
            .push(Diagnostic::error(span, message));
        None
    }
}

fn too_deep() -> String {
    format!("control flow nests deeper than the limit of {MAX_DEPTH}")
}
