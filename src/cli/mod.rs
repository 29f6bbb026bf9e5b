//! The command line: dxc's arguments, or a subcommand.

mod build;
mod compile;
mod dump;
mod graph;
mod help;
mod lsp;
mod opt;
mod overlay;
mod program;
mod reduce;
mod report;
mod run;
mod streams;

use std::io::Write;

use clap::{FromArgMatches, Subcommand};
use midend::diagnostic::Reported;

use self::report::Reporter;
use crate::failure::{self, error};
use crate::{Diagnostic, stack};

/// Why a command ends with the status 1.
enum CommandError {
    /// It has said why.
    Reported,
    /// This is yet to be printed.
    Unreported(Box<Diagnostic>),
}

impl From<Reported> for CommandError {
    fn from(Reported: Reported) -> Self {
        Self::Reported
    }
}

impl From<Box<Diagnostic>> for CommandError {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Unreported(error)
    }
}

type Outcome<T = ()> = Result<T, CommandError>;

#[derive(Subcommand)]
enum Command {
    /// Compile every shader of a manifest, in parallel and with a cache
    Build(build::Build),
    /// Run a compute shader or a test on the CPU, at any wave size, and find races
    Run(Box<run::Run>),
    /// Serve an editor with diagnostics, hover, definitions and completions for HLSL
    Lsp(lsp::Lsp),
    /// Draw the nest of scopes that a shader is emitted as
    Graph(graph::Graph),
    /// Run chosen passes over LLVM text
    Opt(opt::Opt),
    /// Shrink a shader or LLVM text for as long as a test finds it interesting
    Reduce(reduce::Reduce),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Command::Run(command) => command.run(),
            Command::Lsp(command) => command.run(),
            Command::Graph(command) => command.run(),
            Command::Opt(command) => command.run(),
            Command::Reduce(command) => command.run(),
            Command::Build(build) => build.run(),
            Command::Completions { shell } => Ok(print(&help::completions(shell))?),
        }
    }
}

/// Runs the program.
pub fn main() {
    // A panic in a compilation is reported as an internal error, so this only says where it was.
    std::panic::set_hook(Box::new(|panic| {
        print_log(&format!(
            "shaderc-rs {} {panic}\n",
            env!("CARGO_PKG_VERSION")
        ))
    }));
    // Leaving from within the thread saves taking it down and waking the first.
    if let Err(cause) = stack::try_on_compiler_stack(|| exit(run())) {
        exit(Err(stack::no_thread(&cause).into()));
    }
}

fn exit(outcome: Outcome) {
    let status = match Reporter::default().conclude(outcome) {
        Ok(()) => 0,
        Err(Reported) => 1,
    };
    std::process::exit(status)
}

const HELP_FLAGS: &[&str] = &[
    "--help",
    "--help-hidden",
    "-help",
    "/help",
    "-h",
    "-?",
    "/?",
];
const VERSION_FLAGS: &[&str] = &["--version", "-version", "-V"];

fn run() -> Outcome {
    let arguments = arguments()?;
    let Some(first) = arguments.first() else {
        let message = format!(
            "nothing to do\n\nUsage: {}\n\n--help says more.",
            help::USAGE
        );
        return Err(error(message).into());
    };
    let has_any = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.as_str()));
    if Command::has_subcommand(first) {
        parse_subcommand(arguments)?.run()
    } else if has_any(HELP_FLAGS) {
        Ok(print(help::text().as_bytes())?)
    } else if has_any(VERSION_FLAGS) {
        Ok(print(help::version().as_bytes())?)
    } else if is_misspelt_subcommand(&arguments) {
        parse_subcommand(arguments)?.run()
    } else {
        compile::run(&arguments)
    }
}

/// Whether the first word is no file, and the rest no compilation. Then clap suggests a subcommand.
fn is_misspelt_subcommand(words: &[String]) -> bool {
    let is_dxc_flag =
        |word: &String| word.starts_with('@') || word.starts_with("-T") || word.starts_with("/T");
    words[0].chars().all(|letter| letter.is_ascii_lowercase())
        && !std::path::Path::new(&words[0]).exists()
        && !words.iter().any(is_dxc_flag)
}

fn arguments() -> failure::Result<Vec<String>> {
    let refusal = |word| error(format!("the argument {word:?} is not valid Unicode"));
    let words = std::env::args_os().skip(1);
    words
        .map(|word| word.into_string().map_err(refusal))
        .collect()
}

fn parse_subcommand(mut words: Vec<String>) -> failure::Result<Command> {
    if words[0] == "opt" {
        opt::add_second_dashes(&mut words);
    }
    let matches = help::command().no_binary_name(true).get_matches_from(words);
    Command::from_arg_matches(&matches).map_err(|cause| error(cause.to_string()))
}

/// Writes to standard error, if anyone reads it.
fn print_log(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output. A reader that has left is no failure.
fn print(bytes: &[u8]) -> failure::Result {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
