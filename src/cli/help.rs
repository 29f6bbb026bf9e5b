//! Help and completions. clap cannot parse dxc's flags, so those are described from their own table.

use clap::{Arg, ArgAction, Subcommand, ValueHint};

use crate::job::flags::{Arity, FLAGS, Flag};

pub const USAGE: &str =
    "shaderc-rs FILE -T PROFILE [-E NAME] [-Fo OUT] [FLAGS]\n       shaderc-rs COMMAND [ARGUMENTS]";
const NAME: &str = "shaderc-rs";
/// Flags that dxc lacks are shown with two dashes.
const OWN_FLAGS: &[&str] = &[
    "language",
    "constant",
    "bind",
    "push-constants",
    "workgroup-count",
    "draw-parameters",
    "zero-draw-offsets",
    "no-buffer-checks",
    "no-loop-bounds",
    "wgpu-layout",
    "flip-y",
    "branch-kind",
    "reflect",
    "remarks",
    "verify-convergence",
    "verify-each",
    "time-passes",
    "include-once",
    "validate",
];

pub fn command() -> clap::Command {
    let command = super::Command::augment_subcommands(clap::Command::new(NAME));
    command
        .bin_name(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .about("Compiles HLSL, SPIR-V, WGSL and GLSL to signed DXIL")
        .override_usage(USAGE)
        .disable_help_subcommand(true)
}

fn dashed(name: &str) -> String {
    format!(
        "{}{name}",
        if OWN_FLAGS.contains(&name) { "--" } else { "-" }
    )
}

fn spelling(flag: &Flag) -> String {
    const NAMES_ON_A_LINE: usize = 4;
    let names: Vec<_> = flag.names.iter().map(|name| dashed(name)).collect();
    let names = names
        .chunks(NAMES_ON_A_LINE)
        .map(|line| line.join(", "))
        .collect::<Vec<_>>()
        .join(",\n  ");
    match flag.arity {
        Arity::Switch => names,
        Arity::Value(value) | Arity::Joinable(value) | Arity::Several(value) => {
            format!("{names} {value}")
        }
    }
}

pub fn text() -> String {
    const COLUMN: usize = 30;
    let mut text = command().render_help().to_string();
    text += "\nFlags mean what they do in dxc, and may start with -, -- or /. @FILE reads more from a file.\n";
    for section in FLAGS.chunk_by(|a, b| a.section == b.section) {
        text += &format!("\n{}:\n", section[0].section);
        for flag in section {
            let spelling = spelling(flag);
            let gap = if spelling.len() > COLUMN {
                format!("\n  {:COLUMN$}", "")
            } else {
                String::new()
            };
            text += &format!("  {spelling:COLUMN$}{gap} {}\n", flag.help);
        }
    }
    text
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let argument = |flag: &Flag| {
        let argument = Arg::new(flag.name()).long(flag.name()).help(flag.help);
        match flag.arity {
            Arity::Switch => argument.action(ArgAction::SetTrue),
            Arity::Value("FILE") | Arity::Joinable("FILE") => {
                argument.value_hint(ValueHint::FilePath)
            }
            Arity::Joinable("FOLDER") => argument.value_hint(ValueHint::DirPath),
            _ => argument.value_hint(ValueHint::Other),
        }
    };
    let mut command = command()
        .args(FLAGS.iter().map(argument))
        .arg(Arg::new("FILE").value_hint(ValueHint::FilePath));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, NAME, &mut script);
    script
}
