//! `opt`: runs chosen passes over LLVM text, a tree or a shader.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use midend::analysis::report;
use midend::diagnostic::Reported;
use midend::ir::Module;
use midend::passes::{self, Pass};
use midend::pipeline::Runner;

use super::Outcome;
use super::program::{Code, Program};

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

impl Analysis {
    fn report(self, module: &Module) -> String {
        match self {
            Self::Uniformity => report::uniformity(module),
            Self::Ranges => report::ranges(module),
        }
    }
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
pub fn add_second_dashes(words: &mut [String]) {
    const LONG_FLAGS: &[&str] = &[
        "-scopenested",
        "-passes",
        "-print",
        "-verify",
        "-time-passes",
    ];
    for word in words {
        if LONG_FLAGS.iter().any(|start| word.starts_with(start)) {
            word.insert(0, '-');
        }
    }
}

impl Opt {
    pub fn run(self) -> Outcome {
        let Program { code, mut context } = Program::read(&self.file, &self.flags)?;
        context.times_passes |= self.time_passes;
        let options = &mut context.options;
        options.helper_blocks = self.scopenested;
        options.remarks |= self.remarks;
        options.print_after_all |= self.print_after_all;
        options.verify_each |= self.verify_each;
        options.verify_convergence |= self.verify_convergence;

        let has_work = !self.passes.is_empty() || self.scopenested || self.print.is_some();
        let text = match &code {
            Code::Flat(module) if !has_work => backend::llvm_text::print(module),
            Code::Flat(_) => context.run_passes(code, |runner| self.transform_flat(runner))?,
            Code::Tree(_) => context.run_passes(code, |runner| self.transform_tree(runner))?,
            Code::Shader(_) => context.run_passes(code, |mut runner| {
                runner.apply_required()?;
                self.transform_tree(runner)
            })?,
        };
        Ok(context.write_or_print(self.output, text)?)
    }

    fn transform_flat(&self, mut runner: Runner) -> Result<String, Reported> {
        if !self.passes.is_empty() {
            // The passes look for ifs with arms, not for jumps out of blocks.
            runner.apply(passes::NEST)?;
        }
        self.apply_passes(&mut runner)?;
        match self.print {
            Some(analysis) => Ok(analysis.report(&runner.module)),
            None => Ok(backend::llvm_text::print(&runner.linearize()?)),
        }
    }

    fn transform_tree(&self, mut runner: Runner) -> Result<String, Reported> {
        self.apply_passes(&mut runner)?;
        if let Some(analysis) = self.print {
            return Ok(analysis.report(&runner.module));
        }
        if self.scopenested {
            runner.lower_exits()?;
        }
        Ok(runner.module.to_string())
    }

    fn apply_passes(&self, runner: &mut Runner) -> Result<(), Reported> {
        for &pass in &self.passes {
            runner.apply(pass)?;
        }
        Ok(())
    }
}
