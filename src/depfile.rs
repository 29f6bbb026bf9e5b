//! The rule that tells make and Ninja which files a job read.

use std::path::Path;

use shaderc_core::arguments::STANDARD_INPUT;

use crate::failure::{Result, error};
use crate::{Diagnostic, Inputs, Job};

/// No spelling of these reads the same in both programs. To make, `=` would turn the rule into an
/// assignment.
const UNSPELLABLE: &[char] = &['=', ';', '|', '*', '?', '<', '>', '^', '`', '\\'];

/// A rule that both read, or why there is none.
pub fn rule(job: &Job, inputs: &Inputs) -> Result<String> {
    let arguments = &job.arguments;
    let target = match &arguments.outputs.rule_target {
        Some(target) => Path::new(target),
        None => arguments
            .outputs
            .products()
            .next()
            .unwrap_or(&arguments.source),
    };
    let target = escape_target(target).map_err(|mut refusal| {
        refusal.message += "; rename the output, or name another target with -MT";
        refusal
    })?;
    let mut sources = Vec::new();
    for path in inputs.read.iter().chain(&arguments.response_files) {
        if path != Path::new(STANDARD_INPUT) {
            sources.push(escape(path)?);
        }
    }
    Ok(format!("{target}: {}\n", sources.join(" \\\n  ")))
}

fn escape_target(path: &Path) -> Result<String> {
    let text = escape(path)?;
    // To make, these would turn it into a pattern, or a group of targets.
    if text.contains('%') {
        return Err(refusal(&text, '%'));
    }
    if text.ends_with('&') {
        return Err(refusal(&text, '&'));
    }
    Ok(text)
}

fn escape(path: &Path) -> Result<String> {
    let mut text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    // Canonical paths have these prefixes, which only lift the limit on their length.
    if cfg!(windows) {
        text = text.replacen("//?/UNC/", "//", 1).replacen("//?/", "", 1);
    }
    if let Some(character) = unspellable_character(&text) {
        return Err(refusal(&text, character));
    }
    // A colon that ends a drive's letter must stay as it is.
    let has_drive = cfg!(windows) && text.get(1..2) == Some(":");
    let (drive, rest) = text.split_at(if has_drive { "C:".len() } else { 0 });
    let rest = rest
        .replace('$', "$$")
        .replace('#', "\\#")
        .replace(' ', "\\ ")
        .replace(':', "\\:");
    Ok(format!("{drive}{rest}"))
}

fn unspellable_character(name: &str) -> Option<char> {
    let anywhere = name
        .chars()
        .find(|c| c.is_ascii_control() || UNSPELLABLE.contains(c));
    // To make this is a home folder.
    let first = name.chars().next().filter(|&c| c == '~');
    // To make these end a member of an archive, and to Ninja a target.
    let last = name.chars().last().filter(|c| matches!(c, ')' | ':'));
    anywhere.or(first).or(last)
}

fn refusal(name: &str, character: char) -> Box<Diagnostic> {
    let part = character.to_string();
    error(format!(
        "a make rule cannot hold the name {name:?}, because of its {part:?}"
    ))
}
