//! `reflection`: compares a library's reflection with Microsoft's, on the same containers.

use super::{Selection, Subject};
use crate::corpus::Expect;
use crate::reflection::{Agreement, Reflecting};
use anyhow::{Result, ensure};
use std::path::PathBuf;

/// Count the containers of which a dxcompiler library gives the same reflection as Microsoft's, in
/// every method and field
#[derive(clap::Args)]
pub struct Reflection {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    subject: Subject,
    /// The library to judge
    #[arg(long, value_name = "FILE")]
    library: PathBuf,
}

impl Reflection {
    pub fn execute(self) -> Result<bool> {
        self.subject.require_dxil()?;
        let library = std::path::absolute(&self.library)?;
        ensure!(library.is_file(), "{} is missing", library.display());
        let mut jobs = self.selection.jobs()?;
        jobs.retain(|listed| listed.expect == Expect::Ok);
        let task = |listed| Reflecting {
            listed,
            library: library.clone(),
        };
        let tasks: Vec<_> = jobs.into_iter().map(task).collect();
        let replies = self.subject.pool(None, None)?.map(&tasks)?;

        let mut same = 0;
        let mut answers = 0;
        let mut refused = 0;
        for (task, reply) in tasks.iter().zip(replies) {
            let job = task.listed.job();
            match reply {
                Agreement::Same(count) => {
                    same += 1;
                    answers += count;
                }
                Agreement::Refused => refused += 1,
                Agreement::Different(difference) => println!("different: {job}\n{difference}"),
                Agreement::Failed(cause) => println!("failed: {job}\n{cause}"),
            }
        }
        let compared = tasks.len() - refused;
        ensure!(compared > 0, "no job gave a container");
        println!(
            "{same} of {compared} containers ({:.2}%) are reflected alike, in {answers} answers. \
             {refused} jobs gave none",
            100.0 * same as f64 / compared as f64
        );
        Ok(same == compared)
    }
}
