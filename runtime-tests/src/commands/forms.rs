//! `forms`: lists what a compiler writes that DXC never does, and what it lacks that DXC always
//! has.

use super::{Selection, Subject};
use crate::corpus::{Expect, Listed};
use crate::forms::{Counted, EXPLAINED, Inventory};
use anyhow::{Result, ensure};
use regex::RegexSet;
use std::collections::{BTreeMap, BTreeSet};

/// List the records, instructions, attributes and metadata in which a compiler's containers are
/// unlike DXC's
#[derive(clap::Args)]
pub struct Forms {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    subject: Subject,
    /// Also list the differences that are known to be safe, with the reason
    #[arg(long)]
    explained: bool,
}

/// For each form, the jobs that have it.
type Jobs<'a> = BTreeMap<&'a str, Vec<&'a Listed>>;

impl Forms {
    pub fn execute(self) -> Result<bool> {
        self.subject.require_dxil()?;
        let jobs = self
            .selection
            .jobs()?
            .into_iter()
            .filter(|job| job.expect == Expect::Ok);
        let tasks: Vec<_> = jobs.map(Inventory).collect();
        let replies = self.subject.pool(None, None)?.map(&tasks)?;
        let mut compared = Vec::new();
        let mut faults = 0;
        for (Inventory(job), counted) in tasks.iter().zip(&replies) {
            match counted {
                Counted::Both { ours, theirs } => compared.push((job, ours, theirs)),
                Counted::Refused => {}
                Counted::Failed(cause) => {
                    faults += 1;
                    println!("failed: {}\n    {cause}", job.job());
                }
            }
        }
        ensure!(
            !compared.is_empty(),
            "no job gave a container with both compilers"
        );

        let known: BTreeSet<&String> = compared.iter().flat_map(|&(_, _, theirs)| theirs).collect();
        let mut universal = known.clone();
        for (_, _, theirs) in &compared {
            universal.retain(|&form| theirs.contains(form));
        }
        let mut novel = Jobs::new();
        let mut missing = Jobs::new();
        for &(job, ours, _) in &compared {
            for form in ours.iter().filter(|form| !known.contains(form)) {
                novel.entry(form).or_default().push(job);
            }
            for form in universal.iter().filter(|&&form| !ours.contains(form)) {
                missing.entry(form).or_default().push(job);
            }
        }
        faults += self.list("DXC never writes", &novel, EXPLAINED)?;
        faults += self.list("DXC always writes", &missing, &[])?;
        println!(
            "{} of {} jobs compared. DXC writes {} forms; {} others are written, \
             and {} of its own left out. {faults} unexplained",
            compared.len(),
            tasks.len(),
            known.len(),
            novel.len(),
            missing.len()
        );
        Ok(faults == 0)
    }

    /// Prints `differences`, and counts those that have no explanation.
    fn list(
        &self,
        title: &str,
        differences: &Jobs,
        explanations: &[(&str, &str)],
    ) -> Result<usize> {
        let patterns = RegexSet::new(
            explanations
                .iter()
                .map(|(pattern, _)| format!("^({pattern})$")),
        )?;
        let mut unexplained = 0;
        for (form, jobs) in differences {
            let reason = patterns
                .matches(form)
                .iter()
                .next()
                .map(|index| explanations[index].1);
            unexplained += usize::from(reason.is_none());
            if reason.is_none() || self.explained {
                println!(
                    "{title} {form}\n    in {} jobs, such as {}",
                    jobs.len(),
                    jobs[0].job()
                );
            }
            if let Some(reason) = reason.filter(|_| self.explained) {
                println!("    {reason}");
            }
        }
        Ok(unexplained)
    }
}
