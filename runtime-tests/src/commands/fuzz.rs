//! `fuzz`: tries random programs, and reduces those that fail.

use super::{Device, Subject};
use crate::device::INTERPRETER;
use crate::fuzz::{self, Attempt, Features, Verdict};
use crate::pool::Pool;
use crate::report::{self, Entry};
use crate::suite::Outcome;
use crate::target::Target;
use anyhow::Result;
use std::path::PathBuf;

/// Try random programs that know their own results, and reduce those that fail
#[derive(clap::Args)]
pub struct Fuzz {
    /// The seed of the first program; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many programs to try, shared among the wave sizes
    #[arg(long, default_value_t = 300)]
    count: u32,
    /// How many failures to reduce and save as tests
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    reduce: usize,
    /// Where to save them
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    /// Say how many of the programs that passed used each feature
    #[arg(long)]
    features: bool,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    device: Device,
}

/// A program that failed, and where.
struct Failure<'a> {
    seed: u64,
    outcome: Outcome,
    pool: &'a Pool,
}

#[derive(Default)]
struct Tally<'a> {
    passed: usize,
    skipped: usize,
    failures: Vec<Failure<'a>>,
    /// How many of the programs that passed used each feature, in the order of `Features::all`.
    uses: Vec<usize>,
}

impl Fuzz {
    pub fn execute(self) -> Result<bool> {
        let (_, pools) = self.device.pools(&self.subject)?;
        let all_seeds = u64::from(self.seed)..u64::from(self.seed) + u64::from(self.count);
        let mut tally = Tally {
            uses: vec![0; Features::all().iter().count()],
            ..Tally::default()
        };
        for (turn, pool) in (0..).zip(&pools) {
            // A seed's wave size depends on the seed alone, so the pieces of a split run add up to
            // the whole.
            let seeds: Vec<u64> = all_seeds
                .clone()
                .filter(|seed| seed % pools.len() as u64 == turn)
                .collect();
            let attempts: Vec<_> = seeds
                .iter()
                .map(|&seed| Attempt::Generated {
                    seed,
                    target: target_of(pool),
                })
                .collect();
            pool.run(&attempts, |index, verdict, _| {
                tally.add(seeds[index], verdict, pool)
            })?;
        }
        if self.features {
            for ((name, _), uses) in Features::all().iter_names().zip(&tally.uses) {
                println!("{uses:8}  {}", name.to_lowercase().replace('_', " "));
            }
        }
        let Tally {
            passed,
            skipped,
            mut failures,
            ..
        } = tally;
        println!(
            "{} programs: {passed} passed, {} failed, {skipped} skipped",
            self.count,
            failures.len()
        );
        // Wrong values matter more than crashes.
        failures.sort_by_key(|failure| (!failure.has_wrong_values(), failure.seed));
        for failure in failures.iter().take(self.reduce) {
            self.save_reduced(failure)?;
        }
        Ok(failures.is_empty())
    }

    fn save_reduced(
        &self,
        Failure {
            seed,
            outcome,
            pool,
        }: &Failure,
    ) -> Result<()> {
        let target = target_of(pool);
        let text = fuzz::reduce(*seed, target, outcome, pool)?;
        let path = self
            .output
            .join(format!("fuzz-{seed}-wave-{}.test", target.lanes()));
        std::fs::create_dir_all(&self.output)?;
        report::save(&path, &text)?;
        println!(
            "\n{}:\n{}",
            path.display(),
            testcase::Case::parse(&text)?.sections[0].text
        );
        Ok(())
    }
}

fn target_of(pool: &Pool) -> fuzz::Target {
    let is_device = pool.settings.adapter.as_deref() != Some(INTERPRETER);
    fuzz::Target {
        wave_size: pool.settings.wave_size,
        is_device,
        is_translated: is_device && pool.settings.target == Target::Dxil,
    }
}

impl Failure<'_> {
    fn has_wrong_values(&self) -> bool {
        matches!(&self.outcome, Outcome::Failed { differences, .. } if !differences.is_empty())
    }
}

impl<'a> Tally<'a> {
    fn add(&mut self, seed: u64, Verdict { outcome, features }: Verdict, pool: &'a Pool) {
        if let Outcome::Passed { .. } = outcome {
            self.passed += 1;
            for (uses, feature) in self.uses.iter_mut().zip(Features::all()) {
                *uses += usize::from(Features::from_bits_retain(features).contains(feature));
            }
            return;
        }
        let entry = Entry {
            name: format!("seed {seed}"),
            wave_size: pool.settings.wave_size,
            seconds: 0.0,
            outcome,
        };
        for line in entry.to_string().lines().take(2) {
            println!("{line}");
        }
        match entry.outcome {
            Outcome::Skipped { .. } => self.skipped += 1,
            outcome => self.failures.push(Failure {
                seed,
                outcome,
                pool,
            }),
        }
    }
}
