//! The rule that tells make and Ninja which files a job read.

use std::path::Path;

use crate::{Inputs, Job};

/// No spelling of these reads the same in both programs. To make, `=` would turn the rule into an assignment.
const UNSPELLABLE: &[char] = &['=', ';', '|', '*', '?', '<', '>', '^', '`', '\\'];

/// A rule that both read, or why there is none.
pub fn rule(job: &Job, inputs: &Inputs) -> Result<String, String> {
    let outputs = &job.outputs;
    let target = match &outputs.rule_target {
        Some(target) => Path::new(target),
        None => outputs.products().next().unwrap_or(&job.file),
    };
    let target = escape(target).and_then(|text| {
        // These would make it a pattern, or a group of targets.
        match text
            .matches('%')
            .next()
            .or(text.ends_with('&').then_some("&"))
        {
            Some(part) => Err(refusal(&text, part)),
            None => Ok(text),
        }
    });
    let target = target
        .map_err(|problem| problem + "; rename the output, or name another target with -MT")?;
    let sources = inputs
        .read
        .iter()
        .chain(&outputs.response_files)
        .map(|path| escape(path));
    Ok(format!(
        "{target}: {}\n",
        sources.collect::<Result<Vec<_>, _>>()?.join(" \\\n  ")
    ))
}

fn escape(path: &Path) -> Result<String, String> {
    let mut text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    // Canonical paths have these prefixes, which only lift the limit on their length.
    if cfg!(windows) {
        text = text.replacen("//?/UNC/", "//", 1).replacen("//?/", "", 1);
    }
    let unspellable = text
        .matches(|c: char| c.is_ascii_control() || UNSPELLABLE.contains(&c))
        .next();
    // To make these are a home folder and a member of an archive, and to Ninja the end of a target.
    let at_an_end = text
        .starts_with('~')
        .then_some("~")
        .or([")", ":"].into_iter().find(|end| text.ends_with(end)));
    if let Some(part) = unspellable.or(at_an_end) {
        return Err(refusal(&text, part));
    }
    // A colon that ends a drive's letter must stay as it is.
    let (drive, rest) = text.split_at(if cfg!(windows) && text.get(1..2) == Some(":") {
        2
    } else {
        0
    });
    Ok(drive.to_owned()
        + &rest
            .replace('$', "$$")
            .replace('#', "\\#")
            .replace(' ', "\\ ")
            .replace(':', "\\:"))
}

fn refusal(name: &str, part: &str) -> String {
    format!("a make rule cannot hold the name {name:?}, because of its {part:?}")
}
