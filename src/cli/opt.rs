//! `opt`: runs chosen passes over LLVM text, a tree or a shader.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use midend::analysis::report;
use midend::diagnostic::Reported;
use midend::passes::{self, Pass};
use midend::pipeline::Runner;

use super::Outcome;
use super::program::Program;

#[derive(clap::Args)]
pub struct Opt {
    /// LLVM text; or a shader or a FILE.tree, which are printed as a tree of scopes
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    /// The passes to run, in order
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass_parser())]
    passes: Vec<Pass>,
    /// Structurize, and mark each branch with dx.BranchKind
    #[arg(long)]
    scopenested: bool,
    /// Write text, which is the only form there is
    #[arg(short = 'S')]
    text: bool,
    /// Where to write [default: standard output]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write an analysis of the result instead
    #[arg(long, value_name = "ANALYSIS")]
    print: Option<Analysis>,
    /// Say where convergence stopped an optimisation
    #[arg(long)]
    remarks: bool,
    /// Show each function after each pass that changes it
    #[arg(long)]
    print_after_all: bool,
    /// Verify each function after each pass
    #[arg(long)]
    verify_each: bool,
    /// Check that the result nests, and that its edges alone keep each convergent call's lanes
    #[arg(long)]
    verify_convergence: bool,
    /// Show the time that each pass takes
    #[arg(long)]
    time_passes: bool,
    /// A shader's dxc flags
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Analysis {
    /// Which lanes agree on each value
    Uniformity,
    /// Each phi as a select, the range of each integer, and trip counts
    Ranges,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(passes::ALL.iter().map(|pass| pass.name)).map(|name| {
        *passes::ALL
            .iter()
            .find(|pass| pass.name == name)
            .expect("clap has checked the name")
    })
}

/// LLVM's `opt` also takes its long flags with one dash.
pub fn two_dashes(word: &str) -> String {
    let is_long = [
        "-scopenested",
        "-passes",
        "-print",
        "-verify",
        "-time-passes",
    ]
    .iter()
    .any(|flag| word.starts_with(flag));
    format!("{}{word}", if is_long { "-" } else { "" })
}

impl Opt {
    pub fn run(self) -> Outcome {
        let Some(mut program) = Program::read(&self.file, &self.flags)? else {
            return Ok(false);
        };
        let options = &mut program.options;
        options.helper_blocks = self.scopenested;
        options.remarks |= self.remarks;
        options.print_after_all |= self.print_after_all;
        options.verify_each |= self.verify_each;
        options.verify_convergence |= self.verify_convergence;
        options.time_passes |= self.time_passes;

        let text = match program.flat() {
            Some(module) if self.passes.is_empty() && !self.scopenested && self.print.is_none() => {
                Some(backend::llvm_text::print(module))
            }
            flat => {
                let is_tree = flat.is_none();
                let is_shader = program.is_shader();
                program.run_passes(|mut runner| {
                    if is_shader {
                        runner.apply_required()?;
                    }
                    self.transform(runner, is_tree)
                })
            }
        };
        text.map_or(Ok(false), |text| program.write_or_print(self.output, text))
    }

    fn transform(&self, mut runner: Runner, is_tree: bool) -> Result<String, Reported> {
        if !is_tree && !self.passes.is_empty() {
            // The passes look for ifs with arms, not for jumps out of blocks.
            runner.apply(passes::NEST)?;
        }
        for &pass in &self.passes {
            runner.apply(pass)?;
        }
        Ok(match self.print {
            Some(Analysis::Uniformity) => report::uniformity(&runner.module),
            Some(Analysis::Ranges) => report::ranges(&runner.module),
            None if is_tree => {
                if self.scopenested {
                    runner.lower_exits()?;
                }
                runner.module.to_string()
            }
            None => backend::llvm_text::print(&runner.linearize()?),
        })
    }
}
