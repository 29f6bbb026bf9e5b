//! Checks that two ways to the same compiler, such as its library and its command line, agree.

use crate::compiler::{Compiler, Job, Refusal};
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// A job for the compiler under test and for `other`.
#[derive(Serialize, Deserialize)]
pub struct Twin {
    pub job: Job,
    pub other: Compiler,
}

impl Task for Twin {
    const NAME: &str = "twin";
    /// How they differ, if they do.
    type Reply = Option<String>;

    fn perform(&self, tools: &Tools) -> Option<String> {
        let difference = self.compare(tools).err();
        difference.map(|difference| format!("{difference:#}"))
    }

    fn lost(&self, cause: String) -> Option<String> {
        Some(cause)
    }
}

impl Twin {
    fn compare(&self, tools: &Tools) -> Result<()> {
        let tested = tools.compile(&self.job)?;
        let job = self.job.with(&tools.settings.flags);
        match (tested, self.other.compile(&job, tools)?) {
            (Ok(tested), Ok(other)) => ensure!(tested == other, "the containers differ"),
            (Err(Refusal::Errors(_)), Err(Refusal::Errors(_))) => {}
            (Err(refusal), _) => bail!("{}: {refusal}", tools.settings.compiler),
            (_, Err(refusal)) => bail!("{}: {refusal}", self.other),
        }
        Ok(())
    }
}
