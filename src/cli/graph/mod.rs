//! `graph`: draws the nest of scopes that a program is emitted as.

mod layout;
mod outline;

use std::path::PathBuf;

use super::Outcome;
use super::program::Program;

#[derive(clap::Args)]
#[command(override_usage = "shaderc-rs graph FILE [FLAGS] [-o OUT.svg]")]
pub struct Graph {
    /// A shader with its dxc flags, or LLVM text; and `-o OUT.svg`, unless the picture is to be printed
    #[arg(value_name = "ARGUMENT", required = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Graph {
    pub fn run(mut self) -> Outcome {
        let output = match self.arguments.iter().position(|argument| argument == "-o") {
            Some(at) if at + 1 < self.arguments.len() => {
                self.arguments.drain(at..at + 2).nth(1).map(PathBuf::from)
            }
            Some(_) => return Err("'-o' must be followed by a file".into()),
            None => None,
        };
        let [file, flags @ ..] = &self.arguments[..] else {
            return Err("no source file is given".into());
        };
        let Some(mut program) = Program::read(file.as_ref(), flags)? else {
            return Ok(false);
        };
        let is_shader = program.flat().is_none();
        let module = program.run_passes(|mut runner| {
            if is_shader {
                runner.prepare()?;
            }
            runner.lower_exits()?;
            Ok(runner.module)
        });
        let Some(module) = module else {
            return Ok(false);
        };
        program.write_or_print(
            output,
            layout::draw(&outline::of(&module, &program.sources)),
        )
    }
}
