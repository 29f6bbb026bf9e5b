//! The fuzzer: random programs that know their own results.
//!
//! [`generate`] writes a [`program`], [`model`] works out what it must give, and [`print`] makes a
//! test of both. None of them uses the compiler's folder or interpreter, so a fault there cannot
//! hide.

mod expression;
mod features;
mod generate;
mod model;
mod print;
mod program;
mod reduce;
mod types;

pub use features::Features;
pub use generate::Target;

use crate::compiler::Compiler;
use crate::device::{INTERPRETER, Route};
use crate::pool::{Pool, Task};
use crate::suite::{self, Outcome};
use crate::tools::Tools;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use testcase::{Api, Case};

/// A program to try.
#[derive(Serialize, Deserialize)]
pub enum Attempt {
    Generated { seed: u64, target: Target },
    Written(String),
}

/// How an attempt went.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The bits of the [`Features`] that a generated program used.
    pub features: u64,
}

impl Task for Attempt {
    const NAME: &str = "fuzz";
    type Reply = Verdict;

    fn perform(&self, tools: &Tools) -> Verdict {
        match *self {
            Self::Generated { seed, target } => {
                let (program, answer) = generate::generate(seed, target);
                let outcome = Outcome::of(run(&print::test(&program, &answer), tools));
                Verdict {
                    outcome,
                    features: answer.features.bits(),
                }
            }
            Self::Written(ref text) => Verdict {
                outcome: Outcome::of(run(text, tools)),
                features: 0,
            },
        }
    }

    fn lost(&self, cause: String) -> Verdict {
        Verdict {
            outcome: Outcome::Failed {
                message: cause,
                differences: Vec::new(),
            },
            features: 0,
        }
    }
}

/// Our own DXIL goes to the interpreter first, which sees wrong lanes even where the values come
/// out right.
fn run(text: &str, tools: &Tools) -> Result<Option<Route>> {
    if tools.settings.adapter.as_deref() == Some(INTERPRETER) {
        return suite::interpret(Case::parse(text)?, tools).map(Some);
    }
    if tools.settings.compiler == Compiler::BuiltIn && tools.settings.target.api() == Api::Direct3d
    {
        suite::interpret(Case::parse(text)?, tools).context("on the interpreter")?;
    }
    suite::run(text, tools)
}

/// The smallest test found that fails as the program of `seed` did.
pub fn reduce(seed: u64, target: Target, failure: &Outcome, pool: &Pool) -> Result<String> {
    let (program, answer) = generate::generate(seed, target);
    let mut smallest = print::test(&program, &answer);
    let mut worker = None;
    let mut verdicts = HashMap::new();
    reduce::reduce(program, |candidate| {
        // A candidate with more than one right answer shows nothing.
        let Ok(answer) = model::run(candidate) else {
            return Ok(false);
        };
        let text = print::test(candidate, &answer);
        if !verdicts.contains_key(&text) {
            let verdict = pool.perform(&mut worker, &Attempt::Written(text.clone()))?;
            verdicts.insert(text.clone(), symptom(&verdict.outcome) == symptom(failure));
        }
        let still_fails = verdicts[&text];
        if still_fails {
            smallest = text;
        }
        Ok(still_fails)
    })?;
    Ok(smallest)
}

/// What must stay the same while a failure is reduced.
fn symptom(outcome: &Outcome) -> Option<String> {
    let Outcome::Failed {
        message,
        differences,
    } = outcome
    else {
        return None;
    };
    Some(if differences.is_empty() {
        crate::corpus::gist(message)
    } else {
        String::new()
    })
}
