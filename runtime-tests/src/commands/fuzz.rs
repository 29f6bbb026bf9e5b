//! `fuzz`: tries random programs, and reduces those that fail.

use super::{Subject, Target};
use crate::fuzz::{self, Attempt};
use crate::report::{self, Entry};
use crate::suite::Outcome;
use anyhow::Result;
use std::path::PathBuf;

/// For a device that chooses its own wave size: no wave is smaller.
const FEWEST_LANES: u32 = 4;

/// Try random programs full of divergent control flow and wave ops, and reduce those that fail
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
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    target: Target,
}

impl Fuzz {
    pub fn execute(self) -> Result<bool> {
        let (_, pools) = self.target.pools(&self.subject)?;
        let seeds = u64::from(self.seed)..u64::from(self.seed) + u64::from(self.count);
        let (mut passed, mut failures) = (0, Vec::new());
        for (turn, pool) in pools.iter().enumerate() {
            let (wave_size, lanes) =
                (pool.settings.wave_size, pool.settings.wave_size.unwrap_or(FEWEST_LANES));
            let seeds: Vec<u64> = seeds.clone().skip(turn).step_by(pools.len()).collect();
            let attempts: Vec<_> = seeds.iter().map(|&seed| Attempt::Generated { seed, lanes }).collect();
            pool.run(&attempts, |index, outcome, _| {
                let entry =
                    Entry { name: format!("seed {}", seeds[index]), wave_size, seconds: 0.0, outcome };
                match entry.outcome {
                    Outcome::Passed { .. } => passed += 1,
                    _ => {
                        entry.to_string().lines().take(2).for_each(|line| println!("{line}"));
                        failures.push((seeds[index], lanes, entry.outcome, pool));
                    }
                }
            })?;
        }
        println!("{passed} of {} programs passed", self.count);
        // Wrong values matter more than crashes.
        let has_wrong_values = |outcome: &Outcome| matches!(outcome, Outcome::Failed { differences, .. } if !differences.is_empty());
        failures.sort_by_key(|(seed, _, outcome, _)| (!has_wrong_values(outcome), *seed));
        for (seed, lanes, outcome, pool) in failures.iter().take(self.reduce) {
            let text = fuzz::reduce(*seed, *lanes, outcome, pool)?;
            let path = self.output.join(format!("fuzz-{seed}-wave-{lanes}.test"));
            std::fs::create_dir_all(&self.output)?;
            report::save(&path, &text)?;
            println!("\n{}:\n{}", path.display(), testcase::Case::parse(&text)?.sections[0].text);
        }
        Ok(failures.is_empty())
    }
}
