//! The diagnostics of many jobs, each kept once.
//!
//! A mistake in a header reaches every job that includes it, through different chains of includes
//! and macros. So two diagnostics are the same if they say the same at the same place, whatever
//! their notes. The result does not depend on the order in which jobs end.

use std::collections::{BTreeSet, HashMap, HashSet};

use shaderc_core::diagnostic::{self, is_error};

use crate::{Diagnostic, Location};

/// How many of the jobs that an error fails are named.
const NAMED_JOBS: usize = 3;
/// How many jobs may each show another error at one place, as when it quotes a macro's value.
const VARIANTS: usize = 3;

type Place = (String, u32, u32);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    is_error: bool,
    message: String,
    place: Option<Place>,
}

impl Key {
    fn of(diagnostic: &Diagnostic) -> Self {
        Self {
            is_error: is_error(diagnostic),
            message: diagnostic.message.clone(),
            place: place_of(diagnostic),
        }
    }
}

fn place_of(diagnostic: &Diagnostic) -> Option<Place> {
    let at = diagnostic.location.as_ref()?;
    Some((at.file.clone(), at.line, at.column))
}

struct Entry<Job> {
    /// As the first job has it.
    diagnostic: Diagnostic,
    /// That job, and its position there.
    rank: (Job, usize),
    jobs: Jobs<Job>,
}

/// The jobs that share a diagnostic.
#[derive(PartialEq)]
struct Jobs<Job> {
    count: usize,
    /// At most [`NAMED_JOBS`].
    first: BTreeSet<Job>,
}

impl<Job: Copy + Ord> Jobs<Job> {
    fn add(&mut self, job: Job) {
        self.count += 1;
        self.first.insert(job);
        if self.first.len() > NAMED_JOBS {
            self.first.pop_last();
        }
    }

    fn absorb(&mut self, others: Self) {
        self.count += others.count - others.first.len();
        for job in others.first {
            self.add(job);
        }
    }

    fn failure(&self, describe: impl Fn(Job) -> String) -> String {
        let names = Vec::from_iter(self.first.iter().map(|&job| describe(job))).join(", ");
        match self.count {
            1 => format!("cannot build {names}"),
            count @ ..=NAMED_JOBS => format!("cannot build {count} jobs: {names}"),
            count => format!(
                "cannot build {count} jobs: {names} and {} more",
                count - NAMED_JOBS
            ),
        }
    }
}

pub struct Ledger<Job>(HashMap<Key, Entry<Job>>);

impl<Job> Default for Ledger<Job> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Job: Copy + Ord> Ledger<Job> {
    /// Takes all the diagnostics of one job.
    pub fn add(&mut self, job: Job, diagnostics: Vec<Diagnostic>) {
        let mut seen = HashSet::new();
        for (position, diagnostic) in diagnostics.into_iter().enumerate() {
            let key = Key::of(&diagnostic);
            if !seen.insert(key.clone()) {
                continue;
            }
            let rank = (job, position);
            let entry = self.0.entry(key).or_insert_with(|| Entry {
                diagnostic: diagnostic.clone(),
                rank,
                jobs: Jobs {
                    count: 0,
                    first: BTreeSet::new(),
                },
            });
            entry.jobs.add(job);
            if rank < entry.rank {
                (entry.rank, entry.diagnostic) = (rank, diagnostic);
            }
        }
    }

    pub fn has_errors(&self) -> bool {
        self.0.keys().any(|key| key.is_error)
    }

    /// Each diagnostic once, with the first job that has it, in the order of those jobs. Errors
    /// are followed by a tally of the jobs that they fail, at the place that `locate` gives.
    pub fn close(
        self,
        describe: impl Fn(Job) -> String,
        locate: impl Fn(Job) -> Option<Location>,
    ) -> Vec<(Job, Diagnostic)> {
        let mut entries = Vec::from_iter(self.0.into_values());
        entries.sort_by_key(|entry| entry.rank);
        let entries = merge_variants(entries);

        let mut lines = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let (job, _) = entry.rank;
            lines.push((job, entry.diagnostic.clone()));
            if !is_error(&entry.diagnostic) {
                continue;
            }
            // Errors that fail the same jobs share a tally.
            let mut later = entries[index + 1..].iter();
            let next_error = later.find(|next| is_error(&next.diagnostic));
            if next_error.is_none_or(|next| next.jobs != entry.jobs) {
                let mut tally = diagnostic::error(entry.jobs.failure(&describe));
                tally.location = locate(job);
                lines.push((job, tally));
            }
        }
        lines
    }
}

/// Once [`VARIANTS`] jobs have shown their errors at a place, later jobs count with the last.
fn merge_variants<Job: Copy + Ord>(entries: Vec<Entry<Job>>) -> Vec<Entry<Job>> {
    /// The jobs that are the first to have some error at one place.
    struct Variants<Job> {
        jobs: BTreeSet<Job>,
        last_kept: usize,
    }
    let mut kept: Vec<Entry<Job>> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        let place = place_of(&entry.diagnostic).filter(|_| is_error(&entry.diagnostic));
        let Some(place) = place else {
            kept.push(entry);
            continue;
        };
        let variants = places.entry(place).or_insert(Variants {
            jobs: BTreeSet::new(),
            last_kept: 0,
        });
        let is_new_job = variants.jobs.insert(entry.rank.0);
        if variants.jobs.len() <= VARIANTS {
            variants.last_kept = kept.len();
            kept.push(entry);
        } else if is_new_job {
            kept[variants.last_kept].jobs.absorb(entry.jobs);
        }
    }
    kept
}
