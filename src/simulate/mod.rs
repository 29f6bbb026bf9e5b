//! Runs a `.test` file on the CPU, at any wave size.
//!
//! Each pipeline runs three times: as the front end wrote it, which is what the source means, and as the emitted
//! graph under both of the interpreter's schedulers. All three must give the expected values, and the graph must
//! give each convergent op the lanes that the source gives it. Under `--verify-each`, which is always on in a debug
//! build, the same goes for the tree after each pass.
//!
//! Call it within [`on_compiler_stack`](crate::on_compiler_stack).

mod bind;
mod shader;
#[cfg(test)]
mod tests;

pub use midend::interpret::WAVE_SIZES;
pub use testcase::{Case, Mismatch};

use crate::Diagnostic;
use midend::diagnostic::Diagnostic as Fault;
use midend::interpret::{self, Body, Event, Execution, Options, Scheduler};
use midend::ir::Module;
use shader::Shader;
use testcase::{Container, Pipeline, Run};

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
    /// If asked for, a line for each wave's run of each convergent op, with its lanes.
    pub trace: String,
}

/// A test whose shaders are compiled.
pub struct Simulator {
    case: Case,
    shaders: Vec<Shader>,
}

impl Simulator {
    /// Compiles the shaders of `case`, which messages call `name`, with `flags` added to the test's own.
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
            trace: String::new(),
        };
        simulation.verdict = if !self.allows(wave_size) {
            Err(Failure::Skipped("it needs another wave size".to_owned()))
        } else if self.case.runs.is_empty() {
            Err(Failure::Skipped("it runs nothing".to_owned()))
        } else {
            let options = Options {
                wave_size,
                ..Options::default()
            };
            self.case
                .runs
                .iter()
                .try_for_each(|run| self.judge(run, options, is_traced, &mut simulation))
        };
        simulation
    }

    fn judge(
        &self,
        run: &Run,
        options: Options,
        is_traced: bool,
        log: &mut Simulation,
    ) -> Result<(), Failure> {
        let shader = &self.shaders[run.shaders[0]];
        let rays = (run.pipeline.rays.is_some() || !run.pipeline.scenes.is_empty())
            .then_some("ray tracing");
        if let Some(feature) = run.pipeline.unsupported.or(rays).or(run
            .pipeline
            .draw
            .as_ref()
            .map(|_| "graphics"))
        {
            return Err(Failure::Skipped(format!("the interpreter lacks {feature}")));
        }
        let mut start = run.pipeline.clone();
        start
            .apply_root_signature(Container(&shader.container))
            .map_err(|message| Failure::Fault(Diagnostic::error(message).into()))?;
        let fault = |error| Failure::Fault(Diagnostic::new(error, &shader.sources).into());

        let (finished, meant) = dispatch(&shader.tree, &start, options).map_err(fault)?;
        log.warnings.extend(
            meant
                .hazards
                .iter()
                .map(|hazard| Diagnostic::new(hazard.clone(), &shader.sources)),
        );
        if is_traced {
            log.trace += &trace(shader, &meant.events, options.wave_size);
        }
        run.judge(&finished).map_err(Failure::Wrong)?;

        let check = |outcome: Result<(Pipeline, Execution), Fault>, context: &str| {
            let internal = |error: Fault| {
                fault(Fault {
                    message: format!("internal error: {} {context}", error.message),
                    ..error
                })
            };
            let (finished, execution) = outcome.map_err(internal)?;
            compare_lanes(&meant, &execution, options.wave_size).map_err(internal)?;
            run.judge(&finished).map_err(|wrong| {
                Failure::Wrong(Mismatch {
                    summary: format!("{} {context}", wrong.summary),
                    ..wrong
                })
            })
        };
        for stage in &shader.stages {
            check(
                dispatch(&stage.module, &start, options),
                &format!("after the pass `{}`", stage.pass),
            )?;
        }
        for scheduler in [Scheduler::Earliest, Scheduler::PostDominator] {
            let context = format!("in the emitted code, under the {scheduler:?} scheduler");
            check(
                dispatch(
                    &shader.flat,
                    &start,
                    Options {
                        scheduler,
                        ..options
                    },
                ),
                &context,
            )?;
        }
        Ok(())
    }
}

fn dispatch<B: Body>(
    module: &Module<B>,
    start: &Pipeline,
    options: Options,
) -> Result<(Pipeline, Execution), Fault> {
    let mut resources = bind::resources(start);
    let execution = interpret::dispatch(module, start.groups, &mut resources, options)?;
    let mut finished = start.clone();
    bind::read_back(resources, &mut finished);
    Ok((finished, execution))
}

/// Checks that every thread runs some of the convergent ops that it is meant to, in order and in the same
/// company. The others were unused, or merged with a twin.
fn compare_lanes(meant: &Execution, emitted: &Execution, wave_size: u32) -> Result<(), Fault> {
    let meant = meant.histories(wave_size);
    for (thread, history) in emitted.histories(wave_size) {
        let mut remaining = meant.get(&thread).into_iter().flatten();
        let is_meant = |event: &&Event| {
            remaining.any(|other| (other.op, other.mask) == (event.op, event.mask))
        };
        if let Some(event) = history.get(history.iter().take_while(is_meant).count()) {
            return Err(Fault::error(
                event.span,
                format!("the wrong lanes, {:#x}, run this together", event.mask),
            ));
        }
    }
    Ok(())
}

fn trace(shader: &Shader, events: &[Event], wave_size: u32) -> String {
    let threads = shader.tree.interface.entries[0]
        .threads()
        .map_or(wave_size, |threads| threads.iter().product());
    let mut text = String::new();
    for group in events.chunk_by(|a, b| a.group == b.group) {
        text += &format!("group {:?}, lane 0 on the left\n", group[0].group);
        let line = |&Event {
                        span, wave, mask, ..
                    }: &Event| {
            let lanes: String = (0..wave_size.min(threads))
                .map(|lane| if mask >> lane & 1 == 0 { '.' } else { '#' })
                .collect();
            let place = shader.sources.locate(span);
            let (line, source) = place
                .as_ref()
                .map_or((0, ""), |place| (place.line, place.line_text().trim()));
            format!("  wave {wave}  {lanes}  line {line:<4} {source}\n")
        };
        text.extend(group.iter().map(line));
    }
    text
}
