//! The convergence fuzzer: random programs that know their own results.

mod generate;
mod model;
mod print;
mod program;
mod reduce;

use crate::compiler::Compiler;
use crate::device::{INTERPRETER, Route};
use crate::pool::{Pool, Task};
use crate::suite::{self, Outcome};
use crate::tools::Tools;
use anyhow::{Context, Result};
use program::Program;
use serde::{Deserialize, Serialize};

/// A program to try.
#[derive(Serialize, Deserialize)]
pub enum Attempt {
    Generated { seed: u64, lanes: u32 },
    Written(String),
}

impl Task for Attempt {
    const NAME: &str = "fuzz";
    type Reply = Outcome;

    fn perform(&self, tools: &Tools) -> Outcome {
        let text = match *self {
            Self::Generated { seed, lanes } => test(&generate::generate(seed, lanes)),
            Self::Written(ref text) => Ok(text.clone()),
        };
        Outcome::of(text.and_then(|text| run(&text, tools)))
    }

    fn lost(&self, cause: String) -> Outcome {
        Outcome::Failed { message: cause, differences: Vec::new() }
    }
}

/// Our own code goes to the interpreter first, which sees wrong lanes even where the values come out right.
fn run(text: &str, tools: &Tools) -> Result<Option<Route>> {
    if tools.settings.compiler == Compiler::BuiltIn && tools.settings.adapter.as_deref() != Some(INTERPRETER)
    {
        suite::interpret(testcase::Case::parse(text)?, tools).context("on the interpreter")?;
    }
    suite::run(text, tools)
}

fn test(program: &Program) -> Result<String> {
    Ok(print::test(program, &model::outputs(program).context("the program does not end")?))
}

/// The smallest test found that fails as the program of `seed` did.
pub fn reduce(seed: u64, lanes: u32, failure: &Outcome, pool: &Pool) -> Result<String> {
    let mut worker = None;
    let mut verdicts = std::collections::HashMap::new();
    let reduced = reduce::reduce(generate::generate(seed, lanes), |candidate| {
        let Ok(text) = test(candidate) else { return Ok(false) };
        if !verdicts.contains_key(&text) {
            let outcome = pool.perform(&mut worker, &Attempt::Written(text.clone()))?;
            verdicts.insert(text.clone(), symptom(&outcome) == symptom(failure));
        }
        Ok(verdicts[&text])
    })?;
    test(&reduced)
}

/// What must stay the same while a failure is reduced.
fn symptom(outcome: &Outcome) -> Option<String> {
    let Outcome::Failed { message, differences } = outcome else { return None };
    Some(if differences.is_empty() { crate::corpus::gist(message) } else { String::new() })
}
