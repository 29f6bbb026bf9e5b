//! Judges a run of passes by interpreting its input and its output.

use std::io::Write;
use std::process::{Command, Stdio};

use midend::interpret::{self, Behaviour, Body, Resources, Scheduler};
use midend::ir::{Cfg, Module};
use midend::passes::Pass;
use midend::pipeline::{Options, Report, Runner};

const LANES: u64 = 16;

pub fn read(text: &str) -> Module<Cfg> {
    frontend::llvm::read(text, 1).unwrap_or_else(|error| {
        panic!(
            "{} at `{}` in\n{text}",
            error.message,
            &text[error.span.start as usize - 1..error.span.end as usize - 1]
        )
    })
}

/// What each lane of each function does, wave op by wave op, or `None` for a function that never
/// ends.
pub fn behaviour<B: Body>(module: &Module<B>, scheduler: Scheduler) -> Vec<Option<Vec<Behaviour>>> {
    let options = interpret::Options {
        wave_size: LANES as u32,
        scheduler,
        step_limit: 200_000,
        ..Default::default()
    };
    let defined = module
        .functions
        .iter()
        .filter(|(_, function)| function.body.is_some());
    let run = |(id, function): (_, &midend::ir::Function<B>)| {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut lane = |lane| {
            function
                .params
                .iter()
                .enumerate()
                .map(|(index, ty)| if index == 0 { lane } else { rng.u64(..6) } & ty.mask())
                .collect()
        };
        let args: Vec<Vec<u64>> = (0..LANES).map(&mut lane).collect();
        match interpret::call(module, id, &args, &mut Resources::default(), options) {
            Ok(execution) => Some(execution.lanes),
            Err(error) if error.message.contains("limit") => None,
            Err(error) => panic!("{}", error.message),
        }
    };
    defined.map(run).collect()
}

/// Structurizes `text`, runs `passes` and lays it out again, with every verifier on. Panics unless
/// each lane behaves as before, with the same company at each convergent call, after every step.
pub fn transform(text: &str, passes: &[Pass], helper_blocks: bool) -> Module<Cfg> {
    let input = read(text);
    let expected = behaviour(&input, Scheduler::Earliest);
    let options = Options {
        verify_each: true,
        verify_convergence: true,
        helper_blocks,
        ..Options::default()
    };
    let mut report = Report::default();
    let output = Runner::structurize(input, &options, &mut report).and_then(|mut runner| {
        assert!(
            behaviour(&runner.module, Scheduler::Earliest) == expected,
            "structurizing changed\n{text}\n{}",
            runner.module
        );
        for &pass in passes {
            let before = runner.module.clone();
            runner.apply(pass)?;
            assert!(
                behaviour(&runner.module, Scheduler::Earliest) == expected,
                "{} changed\n{before}\n{}",
                pass.name,
                runner.module
            );
        }
        runner.linearize()
    });
    let output = output.unwrap_or_else(|_| panic!("{:?} in\n{text}", report.diagnostics));
    let printed = backend::llvm_text::print(&output);
    let reread = read(&printed);
    for scheduler in [Scheduler::Earliest, Scheduler::PostDominator] {
        assert!(
            behaviour(&output, scheduler) == expected,
            "under {scheduler:?}, the layout changed\n{text}\n{printed}"
        );
    }
    assert!(
        behaviour(&reread, Scheduler::Earliest) == expected,
        "printing changed\n{printed}"
    );
    output
}

/// Panics unless LLVM's assembler, and so its verifier, accepts `text`.
pub fn assert_llvm_accepts(text: &str) {
    let mut command = Command::new("llvm-as-22");
    let mut child = command
        .arg("--disable-output")
        .stdin(Stdio::piped())
        .spawn()
        .expect("llvm-as-22 is a referee: run ./test.sh");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    assert!(child.wait().unwrap().success(), "LLVM refuses\n{text}");
}
