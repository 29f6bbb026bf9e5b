//! Runs passes on one function, and checks after each that it still does the same.

use fastrand::Rng;
use midend::entity::Entity;
use midend::interface::ResourceClass;
use midend::interpret::{self, Behaviour, BindPoint, Body, Buffer, Resources, Scheduler};
use midend::ir::{self, Const, FuncId, Module, Type};
use midend::passes::{self, Pass};
use midend::pipeline::{Options, Report, Runner};

pub fn parse(text: &str) -> Module {
    ir::parse(text, 1).unwrap_or_else(|error| {
        let line = text[..error.span.start as usize - 1].split('\n').count();
        panic!(
            "{} in line {line}: {}",
            error.message,
            text.lines().nth(line - 1).unwrap_or_default()
        )
    })
}

pub fn pass(name: &str) -> Pass {
    *passes::ALL
        .iter()
        .find(|pass| pass.name == name)
        .unwrap_or_else(|| panic!("there is no pass `{name}`"))
}

/// What one function does on seeded arguments and buffers.
pub struct Judge {
    function: FuncId,
    /// Whether floats must keep their bits, even if they are no ordinary numbers.
    is_exact: bool,
    trials: Vec<Trial>,
}

struct Trial {
    /// A list for each lane.
    args: Vec<Vec<u64>>,
    resources: Resources,
    expected: Outcome,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    lanes: Vec<Behaviour>,
    buffers: Vec<Buffer>,
}

impl Judge {
    /// Runs `function` for each of `seeds` seeds: in one lane, or in its `threads`, which must not
    /// race. A run that does something undefined proves nothing, and is left out.
    pub fn new(module: &Module, function: FuncId, seeds: u64, is_exact: bool) -> Self {
        let entry = module
            .interface
            .entries
            .iter()
            .find(|entry| entry.function == function);
        let lane_count = entry
            .and_then(|entry| entry.threads())
            .map_or(1, |size| size.iter().product());
        let mut trials = Vec::new();
        for seed in 0..seeds {
            let mut rng = Rng::with_seed(seed);
            let params = &module.functions[function].params;
            let args: Vec<Vec<u64>> = (0..lane_count)
                .map(|_| {
                    params
                        .iter()
                        .map(|&ty| argument(&mut rng, ty, is_exact))
                        .collect()
                })
                .collect();
            let resources = resources(module, &mut rng);
            if let Ok(expected) = run(module, function, &args, &resources, Scheduler::Earliest) {
                trials.push(Trial {
                    args,
                    resources,
                    expected,
                });
            }
        }
        Self {
            function,
            is_exact,
            trials,
        }
    }

    pub fn has_trials(&self) -> bool {
        !self.trials.is_empty()
    }

    /// Applies `passes`. Gives the result, unless one of them reports an error.
    pub fn transform(
        &self,
        module: &Module,
        passes: &[Pass],
        report: &mut Report,
    ) -> Option<Module> {
        let options = Options {
            verify_each: true,
            remarks: true,
            ..Options::default()
        };
        let mut runner = Runner::new(module.clone(), &options, report).ok()?;
        for &pass in passes {
            let before = runner.module.clone();
            if runner.apply(pass).ok()? {
                self.check(&runner.module, Scheduler::Earliest, || {
                    format!("`{}` made\n{before}\ninto\n{}", pass.name, runner.module)
                });
            }
        }
        Some(runner.module)
    }

    /// Lays `module` out as blocks, and makes a tree of those again.
    pub fn check_layout(&self, module: &Module, helper_blocks: bool) {
        let options = Options {
            verify_each: true,
            verify_convergence: true,
            helper_blocks,
            ..Options::default()
        };
        let mut report = Report::default();
        let flat = Runner::new(module.clone(), &options, &mut report).and_then(Runner::linearize);
        let flat = flat.unwrap_or_else(|_| panic!("{:?} in\n{module}", report.diagnostics));
        for scheduler in [Scheduler::Earliest, Scheduler::PostDominator] {
            self.check(&flat, scheduler, || {
                format!("under {scheduler:?}, the layout changed\n{module}")
            });
        }
        let again = Runner::structurize(flat, &options, &mut report).map(|runner| runner.module);
        let again = again.unwrap_or_else(|_| panic!("{:?} in\n{module}", report.diagnostics));
        self.check(&again, Scheduler::Earliest, || {
            format!("structurizing made\n{module}\ninto\n{again}")
        });
    }

    /// Panics with `describe` unless `module` does the same.
    pub fn check<B: Body>(
        &self,
        module: &Module<B>,
        scheduler: Scheduler,
        context: impl Fn() -> String,
    ) {
        let types = &module.functions[self.function].results;
        for Trial {
            args,
            resources,
            expected,
        } in &self.trials
        {
            let mut outcome = run(module, self.function, args, resources, scheduler);
            if let (Ok(outcome), false) = (&mut outcome, self.is_exact) {
                for (lane, meant) in outcome.lanes.iter_mut().zip(&expected.lanes) {
                    forgive_rounding(&mut lane.results, &meant.results, types);
                }
            }
            assert!(
                outcome.as_ref() == Ok(expected),
                "{}\nwhich differs for the arguments {args:x?}",
                context()
            );
        }
    }
}

/// Gives each float its meant value if it is as near as an inexact rewrite must leave it. Those
/// assume finite numbers.
fn forgive_rounding(results: &mut [u64], meant: &[u64], types: &[Type]) {
    for ((result, &meant), &ty) in results.iter_mut().zip(meant).zip(types) {
        let [actual, wanted] = [*result, meant].map(|bits| Const::new(ty, bits).to_f64());
        let tolerance = if ty == Type::F16 { 4e-3 } else { 1e-5 };
        if ty.is_float()
            && (!wanted.is_finite() || (actual - wanted).abs() <= tolerance * wanted.abs().max(1.0))
        {
            *result = meant;
        }
    }
}

fn run<B: Body>(
    module: &Module<B>,
    function: FuncId,
    args: &[Vec<u64>],
    resources: &Resources,
    scheduler: Scheduler,
) -> Result<Outcome, String> {
    let mut resources = resources.clone();
    let options = interpret::Options {
        wave_size: 4,
        scheduler,
        step_limit: 50_000,
        ..Default::default()
    };
    let execution = interpret::call(module, function, args, &mut resources, options)
        .map_err(|error| error.message)?;
    match execution.hazards.first() {
        Some(hazard) => Err(hazard.message.clone()),
        None => Ok(Outcome {
            lanes: execution.lanes,
            buffers: resources.buffers,
        }),
    }
}

/// Mostly small numbers, so that tests go both ways, and otherwise awkward ones.
fn argument(rng: &mut Rng, ty: Type, is_exact: bool) -> u64 {
    if ty.is_float() {
        let awkward = [
            -0.0,
            f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            0.1,
            1e4,
            1e-3,
        ];
        let number = match rng.choice(awkward) {
            Some(number) if is_exact && rng.u8(..3) == 0 => number,
            _ => f64::from(rng.i8(-16..=16)) / 4.0,
        };
        return Const::float(ty, number).bits;
    }
    let bits = match rng.u8(..8) {
        0 => rng.u64(..),
        1 => rng.u64(1..=8).wrapping_neg(),
        2 => (ty.mask() >> 1) + rng.u64(..2),
        3 => rng.u64(..40),
        _ => rng.u64(..5),
    };
    bits & ty.mask()
}

/// Gives each resource registers of its own, which the text does not.
pub fn assign_registers(module: &mut Module) {
    for id in module.interface.resources.ids() {
        let resource = &mut module.interface.resources[id];
        resource.space = Some(id.index() as u32);
        resource.register = Some(0);
    }
}

/// A buffer of small numbers for each register. Samplers stay unbound.
fn resources(module: &Module, rng: &mut Rng) -> Resources {
    let mut resources = Resources::default();
    let buffers = module
        .interface
        .resources
        .values()
        .filter(|resource| resource.ty.class != ResourceClass::Sampler);
    for resource in buffers {
        for register in 0..resource.count {
            let place = BindPoint::Register {
                space: resource.space.expect("it has been assigned"),
                register,
            };
            resources
                .bindings
                .insert((resource.ty.class, place), resources.buffers.len());
            let bytes = (0..80).flat_map(|_| rng.u32(..4).to_le_bytes()).collect();
            resources.buffers.push(Buffer {
                bytes,
                channel_size: 4,
                channels: 1,
                ..Buffer::default()
            });
        }
    }
    resources
}
