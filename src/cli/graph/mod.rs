//! `graph`: draws the nest of scopes that a program is emitted as.

mod layout;
mod nodes;

use std::path::PathBuf;

use super::Outcome;
use super::program::{Code, Program};
use crate::failure::error;

#[derive(clap::Args)]
#[command(override_usage = "shaderc-rs graph FILE [FLAGS] [-o OUT.svg]")]
pub struct Graph {
    /// A shader with its dxc flags, or LLVM text; and `-o OUT.svg`, unless the picture is to be
    /// printed
    #[arg(value_name = "ARGUMENT", required = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Graph {
    pub fn run(mut self) -> Outcome {
        let mut output = None;
        if let Some(at) = self.arguments.iter().position(|argument| argument == "-o") {
            let Some(path) = self.arguments.get(at + 1) else {
                return Err(error("'-o' must be followed by a file").into());
            };
            output = Some(PathBuf::from(path));
            self.arguments.drain(at..at + 2);
        }
        let [file, flags @ ..] = &self.arguments[..] else {
            return Err(error("no source file is given").into());
        };
        let Program { code, context } = Program::read(file.as_ref(), flags)?;
        let is_flat = matches!(code, Code::Flat(_));
        let module = context.run_passes(code, |mut runner| {
            if !is_flat {
                runner.prepare()?;
            }
            runner.lower_exits()?;
            Ok(runner.module)
        })?;
        let picture = layout::draw(&nodes::of(&module, &context.sources));
        Ok(context.write_or_print(output, picture)?)
    }
}
