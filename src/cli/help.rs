//! Help and completions. clap cannot parse dxc's flags, so those are described from their own
//! table.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use clap::{Arg, ArgAction, Subcommand, ValueHint};
use shaderc_core::arguments::flags::{self, Completion, Flag};

pub const USAGE: &str = "shaderc-rs FILE -T PROFILE [-E NAME] [-Fo OUT] [FLAGS]
       shaderc-rs COMMAND [ARGUMENTS]";
const NAME: &str = "shaderc-rs";

pub fn command() -> clap::Command {
    let command = super::Command::augment_subcommands(clap::Command::new(NAME));
    command
        .bin_name(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .about("Compiles HLSL, SPIR-V, WGSL and GLSL to signed DXIL, and HLSL to SPIR-V for Vulkan")
        .override_usage(USAGE)
        .disable_help_subcommand(true)
}

/// Under the name `dxc` this has the form of dxc's, since scripts choose shader models and flags by
/// its first number.
pub fn version() -> String {
    if !is_called_dxc() {
        return command().render_version();
    }
    let minor = backend::dxil::Options::VALIDATORS.end();
    let own = env!("CARGO_PKG_VERSION");
    format!("{DLL_PREFIX}dxcompiler{DLL_SUFFIX}: 1.{minor} - 1.{minor}.0.0 ({NAME} {own})\n")
}

fn is_called_dxc() -> bool {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let stem = program.file_stem().unwrap_or_default();
    stem.eq_ignore_ascii_case("dxc")
}

fn spelling(flag: &Flag) -> String {
    const NAMES_ON_A_LINE: usize = 4;
    let mut names: Vec<_> = flag.names.iter().map(|name| format!("-{name}")).collect();
    // A name that dxc lacks is shown with two dashes.
    if flag.is_own {
        names[0].insert(0, '-');
    }
    let lines: Vec<_> = names
        .chunks(NAMES_ON_A_LINE)
        .map(|line| line.join(", "))
        .collect();
    let mut text = lines.join(",\n  ");
    for operand in flag.operands() {
        text += &format!(" {operand}");
    }
    text
}

pub fn text() -> String {
    const WIDTH: usize = 30;
    let mut text = command().render_help().to_string();
    if is_called_dxc() {
        text += &format!("\nVersion: {}", version());
    }
    text += "\nFlags mean what they do in dxc, and may start with -, -- or /. \
             @FILE reads more from a file.\n";
    for group in flags::GROUPS {
        text += &format!("\n{}:\n", group.heading);
        for flag in group.flags {
            let spelling = spelling(flag);
            text += &format!("  {spelling:WIDTH$}");
            if spelling.len() > WIDTH {
                text += &format!("\n  {:WIDTH$}", "");
            }
            text += &format!(" {}\n", flag.help);
        }
    }
    text
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let argument = |flag: &Flag| {
        let argument = Arg::new(flag.name()).long(flag.name()).help(flag.help);
        match flag.completion() {
            Completion::NoOperand => argument.action(ArgAction::SetTrue),
            Completion::File => argument.value_hint(ValueHint::FilePath),
            Completion::Folder => argument.value_hint(ValueHint::DirPath),
            Completion::Other => argument.value_hint(ValueHint::Other),
        }
    };
    let mut command = command()
        .args(flags::all().map(argument))
        .arg(Arg::new("FILE").value_hint(ValueHint::FilePath));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, NAME, &mut script);
    script
}
