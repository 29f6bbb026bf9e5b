//! The command line: dxc's arguments, or a subcommand.

mod build;
mod compile;
mod graph;
mod help;
mod opt;
mod program;
mod reduce;
mod report;
mod run;

use std::io::Write;

use clap::{FromArgMatches, Subcommand};

use self::report::Reporter;
use crate::Diagnostic;

/// Whether a command succeeded, or why it could not be carried out. `Ok(false)` has been reported already.
type Outcome = Result<bool, String>;

#[derive(Subcommand)]
enum Command {
    /// Compile every shader of a manifest, in parallel and with a cache
    Build(build::Build),
    /// Run a compute shader's test on the CPU, at any wave size
    Run(run::Run),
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
            Command::Graph(command) => command.run(),
            Command::Opt(command) => command.run(),
            Command::Reduce(command) => command.run(),
            Command::Build(build) => build.run(),
            Command::Completions { shell } => print(&help::completions(shell)),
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
    if let Err(error) = crate::stack::try_on_compiler_stack(|| exit(run())) {
        exit(Err(format!("cannot start a thread to compile on: {error}")));
    }
}

fn exit(outcome: Outcome) {
    if let Err(message) = &outcome {
        Reporter::default().print(&[Diagnostic::error(message)]);
    }
    std::process::exit(i32::from(outcome != Ok(true)))
}

fn run() -> Outcome {
    let arguments = std::env::args_os()
        .skip(1)
        .map(|argument| argument.into_string());
    let arguments = arguments
        .collect::<Result<Vec<_>, _>>()
        .map_err(|argument| format!("the argument {argument:?} is not valid Unicode"))?;
    let has = |names: &[&str]| {
        arguments
            .iter()
            .any(|argument| names.contains(&argument.as_str()))
    };
    match arguments.first() {
        Some(first) if Command::has_subcommand(first) => {
            let words = arguments.iter().map(|word| {
                if first == "opt" {
                    opt::two_dashes(word)
                } else {
                    word.clone()
                }
            });
            Command::from_arg_matches(&help::command().no_binary_name(true).get_matches_from(words))
                .map_err(|error| error.to_string())?
                .run()
        }
        _ if has(&[
            "--help",
            "--help-hidden",
            "-help",
            "/help",
            "-h",
            "-?",
            "/?",
        ]) =>
        {
            print(help::text().as_bytes())
        }
        _ if has(&["--version", "-version", "-V"]) => {
            print(help::command().render_version().as_bytes())
        }
        Some(_) => compile::run(&arguments),
        None => Err(format!(
            "nothing to do\n\nUsage: {}\n\n--help says more.",
            help::USAGE
        )),
    }
}

/// Writes to standard error, if anyone reads it.
fn print_log(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output. A reader that has left is no failure.
fn print(bytes: &[u8]) -> Outcome {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}"))
        }
        _ => Ok(true),
    }
}
