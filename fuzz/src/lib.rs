//! What the targets share. A finding is a panic, a hang, too much memory, or an internal error.

use std::collections::HashMap;

use shaderc_rs::{Compiler, Job};

/// Compiles `bytes` as the file `name`, with each of `commands` until one succeeds.
pub fn compile(name: &str, bytes: &[u8], commands: &[&str]) {
    shaderc_rs::on_compiler_stack(|| {
        let compiler = Compiler::with_files(HashMap::from([(name.into(), bytes.to_vec())]));
        for command in commands {
            let flags = command
                .split(' ')
                .chain(["--verify-each", "--verify-convergence"]);
            let Err(error) = compiler.compile(&Job::new(name, flags).unwrap()) else {
                return;
            };
            assert!(
                !error
                    .diagnostics
                    .iter()
                    .any(|found| found.message.starts_with("internal error")),
                "{error}"
            );
        }
    });
}
