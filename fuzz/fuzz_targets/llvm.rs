//! LLVM text, through the structurizer and the optimiser and back to text.
#![no_main]

use midend::pipeline::{Options, Report, Runner};

libfuzzer_sys::fuzz_target!(|text: &str| {
    shaderc_rs::on_compiler_stack(|| {
        let Ok(module) = frontend::llvm::read(text, 1) else {
            return;
        };
        let options = Options {
            verify_each: true,
            verify_convergence: true,
            ..Options::default()
        };
        let mut report = Report::default();
        let flat = Runner::structurize(module, &options, &mut report).and_then(|mut runner| {
            runner.optimize()?;
            runner.linearize()
        });
        assert!(
            !report
                .diagnostics
                .iter()
                .any(|found| found.message.starts_with("internal error")),
            "{report:?}"
        );
        if let Ok(printed) = flat.as_ref().map(backend::llvm_text::print) {
            frontend::llvm::read(&printed, 1)
                .unwrap_or_else(|error| panic!("{error:?} in\n{printed}"));
        }
    });
});
