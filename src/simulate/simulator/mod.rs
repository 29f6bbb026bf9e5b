//! Runs a `.test` file on the CPU, at any wave size.
//!
//! Each pipeline runs three times: as the front end wrote it, which is what the source means, and
//! as the emitted graph under both of the interpreter's schedulers. All three must give the
//! expected values, and the graph must give each convergent op the lanes that the source gives it.
//! Under `--verify-each`, which is always on in a debug build, the same goes for the tree after
//! each pass.

mod shader;
#[cfg(test)]
mod tests;

use midend::diagnostic::Diagnostic as Fault;
use midend::interpret::{self, Body, Execution, Options, Scheduler};
use midend::ir::Module;
use shaderc_core::diagnostic;
use testcase::{Case, Container, Mismatch, Pipeline, Run};

use self::shader::Shader;
use super::{Trace, bind};
use crate::{Diagnostic, failure};

/// Why a test did not pass.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The interpreter cannot run it at this wave size, or at all, for this reason.
    Skipped(String),
    /// It ran, and left other values than the test expects.
    Wrong(Mismatch),
    /// It could not go on, or was miscompiled.
    Fault(Box<Diagnostic>),
}

/// How a test went at one wave size.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// Whether it passed.
    pub verdict: Result<(), Failure>,
    /// Warnings about undefined values, such as those of inactive lanes.
    pub warnings: Vec<Diagnostic>,
    /// Empty unless it was asked for.
    pub trace: Trace,
}

/// A test whose shaders are compiled. Use it within
/// [`on_compiler_stack`](crate::on_compiler_stack).
pub struct Simulator {
    case: Case,
    shaders: Vec<Shader>,
}

impl Simulator {
    /// Compiles the shaders of `case`, which messages call `name`, with `flags` added to the test's
    /// own.
    pub fn new(name: &str, case: Case, flags: &[String]) -> Result<Self, Vec<Diagnostic>> {
        let shaders = case
            .compiles
            .iter()
            .map(|compile| Shader::compile(name, &case, compile, flags));
        Ok(Self {
            shaders: shaders.collect::<Result<_, _>>()?,
            case,
        })
    }

    /// The DXIL container of each of the test's shaders.
    pub fn containers(&self) -> impl Iterator<Item = &[u8]> {
        self.shaders.iter().map(|shader| &shader.container[..])
    }

    /// Whether the test and its shaders allow waves of `wave_size` lanes.
    pub fn allows(&self, wave_size: u32) -> bool {
        let containers: Vec<_> = self.containers().map(Container).collect();
        self.case.allows(wave_size, &containers)
    }

    /// Runs and judges the test in waves of `wave_size` lanes.
    pub fn run(&self, wave_size: u32, is_traced: bool) -> Simulation {
        let mut simulation = Simulation {
            verdict: Ok(()),
            warnings: Vec::new(),
            trace: Trace::default(),
        };
        simulation.verdict = self.judge_all(wave_size, is_traced, &mut simulation);
        simulation
    }

    fn judge_all(
        &self,
        wave_size: u32,
        is_traced: bool,
        log: &mut Simulation,
    ) -> Result<(), Failure> {
        if !self.allows(wave_size) {
            return Err(Failure::Skipped("it needs another wave size".to_owned()));
        }
        if self.case.runs.is_empty() {
            return Err(Failure::Skipped("it runs nothing".to_owned()));
        }
        let options = Options {
            wave_size,
            ..Options::default()
        };
        for run in &self.case.runs {
            self.judge(run, options, is_traced, log)?;
        }
        Ok(())
    }

    fn judge(
        &self,
        run: &Run,
        options: Options,
        is_traced: bool,
        log: &mut Simulation,
    ) -> Result<(), Failure> {
        if let Some(feature) = missing_feature(&run.pipeline) {
            return Err(Failure::Skipped(format!("the interpreter lacks {feature}")));
        }
        let shader = &self.shaders[run.shaders[0]];
        let mut start = run.pipeline.clone();
        start
            .apply_root_signature(Container(&shader.container))
            .map_err(|message| Failure::Fault(failure::error(message)))?;
        let locate = |fault| diagnostic::locate(fault, &shader.sources);

        let meant = dispatch(&shader.tree, &start, options)
            .map_err(|fault| Failure::Fault(locate(fault).into()))?;
        log.warnings
            .extend(meant.execution.hazards.iter().cloned().map(locate));
        if is_traced {
            let threads = shader.tree.interface.entries[0].threads();
            let threads = threads.map_or(options.wave_size, |threads| threads.iter().product());
            let events = &meant.execution.events;
            log.trace.append(Trace::new(
                events,
                threads,
                options.wave_size,
                &shader.sources,
            ));
        }
        run.judge(&meant.pipeline).map_err(Failure::Wrong)?;

        let check = |outcome: Result<Finished, Fault>, context: &str| {
            let internal = |mut fault: Fault| {
                fault.message = format!("internal error: {} {context}", fault.message);
                Failure::Fault(locate(fault).into())
            };
            let finished = outcome.map_err(internal)?;
            compare_lanes(&meant.execution, &finished.execution, options.wave_size)
                .map_err(internal)?;
            run.judge(&finished.pipeline).map_err(|mut mismatch| {
                mismatch.summary += &format!(" {context}");
                Failure::Wrong(mismatch)
            })
        };
        for snapshot in &shader.snapshots {
            let context = format!("after the pass `{}`", snapshot.pass);
            check(dispatch(&snapshot.module, &start, options), &context)?;
        }
        for scheduler in [Scheduler::Earliest, Scheduler::PostDominator] {
            let options = Options {
                scheduler,
                ..options
            };
            let context = format!("in the emitted code, under the {scheduler:?} scheduler");
            check(dispatch(&shader.flat, &start, options), &context)?;
        }
        Ok(())
    }
}

/// What `pipeline` needs and the interpreter lacks.
fn missing_feature(pipeline: &Pipeline) -> Option<&'static str> {
    if pipeline.unsupported.is_some() {
        pipeline.unsupported
    } else if pipeline.rays.is_some() || !pipeline.scenes.is_empty() {
        Some("ray tracing")
    } else if pipeline.draw.is_some() {
        Some("graphics")
    } else {
        None
    }
}

/// A dispatch that has run to its end.
struct Finished {
    /// With the buffers as it left them.
    pipeline: Pipeline,
    execution: Execution,
}

fn dispatch<B: Body>(
    module: &Module<B>,
    start: &Pipeline,
    options: Options,
) -> Result<Finished, Fault> {
    let mut resources = bind::resources(start);
    let execution = interpret::dispatch(module, start.groups, &mut resources, options)?;
    let mut pipeline = start.clone();
    bind::read_back(resources, &mut pipeline);
    Ok(Finished {
        pipeline,
        execution,
    })
}

/// Checks that every thread runs some of the convergent ops that it is meant to, in order and in
/// the same company. The others were unused, or merged with a twin.
fn compare_lanes(meant: &Execution, emitted: &Execution, wave_size: u32) -> Result<(), Fault> {
    let meant = meant.histories(wave_size);
    for (thread, history) in emitted.histories(wave_size) {
        let mut remaining = meant.get(&thread).into_iter().flatten();
        for event in history {
            if !remaining.any(|other| other.op == event.op && other.mask == event.mask) {
                let message = format!("the wrong lanes, {:#x}, run this together", event.mask);
                return Err(Fault::error(event.span, message));
            }
        }
    }
    Ok(())
}
