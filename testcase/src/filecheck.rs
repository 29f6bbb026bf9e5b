//! The part of LLVM's FileCheck that shader tests use: plain strings, matched in order.

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Position {
    Later,
    NextLine,
    SameLine,
    /// Nowhere between the matches on either side.
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Check {
    line: usize,
    position: Position,
    text: String,
}

/// The `CHECK` lines of a test that share a prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks(Vec<Check>);

/// FileCheck treats any run of spaces and tabs as one space.
fn squeeze(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Checks {
    /// Collects the lines of `test` that start, after a comment sign, with `prefix`.
    pub fn read(test: &str, prefix: &str) -> Result<Self> {
        let mut checks = Vec::new();
        for (line, text) in (1..).zip(test.lines()) {
            let directive = text
                .trim_start_matches(['#', '/', ' ', '\t'])
                .strip_prefix(prefix);
            let Some((suffix, text)) = directive.and_then(|rest| rest.split_once(':')) else {
                continue;
            };
            let position = match suffix {
                "" | "-LABEL" => Position::Later,
                "-NEXT" => Position::NextLine,
                "-SAME" => Position::SameLine,
                "-NOT" => Position::Absent,
                _ if !suffix.starts_with('-') => continue,
                _ => {
                    return Err(Error::new(
                        line,
                        format!("`{prefix}{suffix}` is not supported"),
                    ));
                }
            };
            if text.contains("{{") || text.contains("[[") {
                return Err(Error::new(
                    line,
                    "patterns and variables in checks are not supported",
                ));
            }
            checks.push(Check {
                line,
                position,
                text: squeeze(text),
            });
        }
        if checks.is_empty() {
            return Err(Error::new(
                1,
                format!("FileCheck is run, but there is no `{prefix}:` line"),
            ));
        }
        Ok(Self(checks))
    }

    /// Matches the checks against `output`; the error is at the first one that fails.
    pub fn verify(&self, output: &str) -> Result<()> {
        let output = output.lines().map(squeeze).collect::<Vec<_>>().join("\n");
        let mut rest = output.as_str();
        let mut absent = Vec::new();
        for check in &self.0 {
            if check.position == Position::Absent {
                absent.push(check);
                continue;
            }
            match rest.split_once(&check.text) {
                Some((gap, after)) if check.allows(gap) => {
                    forbid(&absent, gap)?;
                    absent.clear();
                    rest = after;
                }
                _ => return Err(check.not_found(rest)),
            }
        }
        forbid(&absent, rest)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Fails if `text` has what one of the `absent` checks names.
fn forbid(absent: &[&Check], text: &str) -> Result<()> {
    for check in absent {
        if text.contains(&check.text) {
            let message = format!("`{}` should not appear here", check.text);
            return Err(Error::new(check.line, message));
        }
    }
    Ok(())
}

impl Check {
    fn not_found(&self, rest: &str) -> Error {
        const SHOWN: usize = 400;
        let next: String = rest.trim_start().chars().take(SHOWN).collect();
        let message = format!("`{}` was not found in what remained:\n{next}", self.text);
        Error::new(self.line, message)
    }

    fn allows(&self, gap: &str) -> bool {
        match self.position {
            Position::NextLine => gap.matches('\n').count() == 1,
            Position::SameLine => !gap.contains('\n'),
            Position::Later | Position::Absent => true,
        }
    }
}
