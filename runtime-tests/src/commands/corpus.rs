//! `corpus`: counts what a compiler gets right in a list of jobs.

use super::{Selection, Subject};
use crate::compiler::Compiler;
use crate::corpus::{
    Aspect, Check, Comparison, Differences, Expect, Listed, Translation, Verdict, gist,
};
use crate::listing::Cost;
use crate::spirv;
use crate::twin::Twin;
use crate::vkd3d::Vkd3d;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Smaller programs say little about an optimiser.
const FEWEST_OPERATIONS: usize = 50;
const RATIO_LIMIT: f64 = 1.25;
/// Jobs of which vkd3d takes neither compiler's output are not counted.
const TRANSLATED: &str = "translated by vkd3d";

/// Count the jobs of a corpus that compile to valid containers or modules, or are rightly refused
#[derive(clap::Args)]
pub struct Corpus {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    subject: Subject,
    /// Also compare signatures, root signatures, bindings, operations and memory with DXC's, or
    /// for SPIR-V descriptors, layouts and locations
    #[arg(long)]
    compare: bool,
    /// Only check that this other compiler gives the same bytes, or refuses the job too
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["compare", "floors"])]
    same_as: Option<Compiler>,
    /// Jobs to name for each kind of failure
    #[arg(long, value_name = "COUNT", default_value_t = 2)]
    show: usize,
    /// Succeed if no count is below its line, `COUNT NAME`, in this file
    #[arg(long, value_name = "FILE")]
    floors: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, Count>,
    /// The jobs behind each kind of failure.
    failures: BTreeMap<String, Vec<String>>,
    /// By stage, and for `all`.
    ratios: BTreeMap<String, Vec<Ratio>>,
    /// By kind of memory, the jobs that take more of it than with DXC, each with how many bytes more.
    excesses: BTreeMap<&'static str, Vec<(usize, String)>>,
}

#[derive(Default)]
struct Count {
    passed: usize,
    tried: usize,
}

/// A job's operation count over DXC's.
struct Ratio {
    value: f64,
    job: String,
}

impl Corpus {
    pub fn execute(self) -> Result<bool> {
        if let Some(other) = &self.same_as {
            return self.check_sameness(other);
        }
        let check = |listed| Check {
            listed,
            compares: self.compare,
        };
        let checks: Vec<_> = self.selection.jobs()?.into_iter().map(check).collect();
        let target = self.subject.target();
        let writes_spirv = |check: &Check| target.aim(&check.listed.job()).writes_spirv();
        if checks.iter().any(writes_spirv) {
            spirv::check_validator()?;
            if self.compare {
                spirv::check_reflector()?;
            }
        }
        let verdicts = self.subject.pool(None, None)?.map(&checks)?;
        let mut tally = Tally::default();
        for (check, verdict) in checks.iter().zip(verdicts) {
            tally.add(&check.listed, verdict);
        }
        tally.print(self.show);
        match Vkd3d::find() {
            _ if checks.iter().all(writes_spirv) => {}
            Ok(vkd3d) => println!("translator: {}", vkd3d.title()?),
            Err(absence) => println!("SKIPPED: translation, as {absence}"),
        }
        match &self.floors {
            Some(path) => tally.meets_floors(path),
            None => Ok(tally.failures.is_empty()),
        }
    }

    fn check_sameness(&self, other: &Compiler) -> Result<bool> {
        let jobs = self.selection.jobs()?;
        let twin = |listed: &Listed| Twin {
            job: self.subject.target().aim(&listed.job()),
            other: other.clone(),
        };
        let twins: Vec<_> = jobs.iter().map(twin).collect();
        let differences = self.subject.pool(None, None)?.map(&twins)?;
        let mut tally = Tally::default();
        for (listed, difference) in jobs.iter().zip(differences) {
            tally.count(format!("the same as {other}"), difference.is_none());
            if let Some(difference) = difference {
                tally.fail(gist(&difference), listed, &difference);
            }
        }
        tally.print(self.show);
        Ok(tally.failures.is_empty())
    }
}

impl Tally {
    fn count(&mut self, name: impl Into<String>, passed: bool) {
        let count = self.counts.entry(name.into()).or_default();
        count.passed += usize::from(passed);
        count.tried += 1;
    }

    fn fail(&mut self, kind: String, listed: &Listed, detail: &str) {
        let detail: String = detail
            .lines()
            .take(4)
            .map(|line| format!("\n            {line:.200}"))
            .collect();
        self.failures
            .entry(kind)
            .or_default()
            .push(format!("{}{detail}", listed.job()));
    }

    fn add(&mut self, listed: &Listed, verdict: Verdict) {
        self.count("without a crash", !matches!(verdict, Verdict::Crashed(_)));
        match listed.expect {
            Expect::Ok => self.count_validity(listed, &verdict),
            Expect::Error => self.count_refusal(listed, &verdict),
        }
        let expected = format!(
            "DXC, at line {}: {}",
            listed.dxc_error_line.unwrap_or(0),
            listed.dxc_error
        );
        match (listed.expect, verdict) {
            (_, Verdict::NotForVulkan { line }) => {
                if line.is_none() {
                    self.fail("refused without a location".into(), listed, "");
                }
            }
            (_, Verdict::Crashed(cause)) => {
                self.fail(format!("crashed: {}", gist(&cause)), listed, &cause)
            }
            (
                Expect::Ok,
                Verdict::Valid {
                    comparison,
                    translation,
                },
            ) => {
                if let Some(comparison) = comparison {
                    self.add_comparison(listed, &comparison);
                }
                if let Some(translation) = translation {
                    self.add_translation(listed, translation);
                }
            }
            (Expect::Ok, Verdict::Invalid(reasons)) => {
                self.fail(format!("invalid: {}", gist(&reasons)), listed, &reasons)
            }
            (Expect::Ok, Verdict::Refused { message, line }) => {
                let detail = format!("line {}: {message}", line.unwrap_or(0));
                self.fail(format!("refused: {}", gist(&message)), listed, &detail);
            }
            (Expect::Error, Verdict::Refused { message, line }) => match line {
                None => self.fail("refused without a location".into(), listed, &message),
                Some(line) if listed.dxc_error_line.is_some_and(|dxc| dxc != line) => {
                    let detail = format!("line {line}: {message}\n{expected}");
                    self.fail("refused at another line".into(), listed, &detail);
                }
                Some(_) => {}
            },
            (Expect::Error, Verdict::Valid { .. } | Verdict::Invalid(_)) => {
                self.fail("wrongly accepted".into(), listed, &expected)
            }
        }
    }

    fn count_validity(&mut self, listed: &Listed, verdict: &Verdict) {
        if let Verdict::NotForVulkan { line } = verdict {
            return self.count("refused as by DXC: with a location", line.is_some());
        }
        let is_valid = matches!(verdict, Verdict::Valid { .. });
        let is_located = matches!(verdict, Verdict::Refused { line: Some(_), .. });
        self.count("valid, or refused with a location", is_valid || is_located);
        self.count("valid: all", is_valid);
        self.count(format!("valid: {}", listed.stage), is_valid);
        if listed.sample {
            self.count("valid: samples", is_valid);
        }
    }

    fn count_refusal(&mut self, listed: &Listed, verdict: &Verdict) {
        let line = match *verdict {
            Verdict::Refused { line, .. } => line,
            _ => None,
        };
        let agrees = line.is_some_and(|line| listed.dxc_error_line.is_none_or(|dxc| dxc == line));
        self.count("refused: with a location", line.is_some());
        self.count("refused: at DXC's line", agrees);
    }

    fn add_translation(&mut self, listed: &Listed, translation: Translation) {
        match translation {
            Translation::Done => self.count(TRANSLATED, true),
            Translation::Refused(reasons) => {
                self.count(TRANSLATED, false);
                self.fail(
                    format!("refused by vkd3d: {}", gist(&reasons)),
                    listed,
                    &reasons,
                );
            }
            Translation::Beyond => {}
        }
    }

    fn add_comparison(&mut self, listed: &Listed, comparison: &Comparison) {
        match comparison {
            Comparison::Modules(differences) => {
                self.add_differences(
                    listed,
                    differences,
                    &Aspect::OF_MODULES,
                    &Aspect::OF_MODULES,
                );
            }
            Comparison::Containers { differences, costs } => {
                self.add_operations(listed, costs.map(|cost| cost.operations));
                self.add_memory(listed, *costs);
                if listed.stage == "lib" {
                    return self.add_library(listed, differences.get(&Aspect::Reflection));
                }
                let interface = [Aspect::Signatures, Aspect::RootSignature, Aspect::Bindings];
                self.add_differences(listed, differences, &Aspect::OF_CONTAINERS, &interface);
            }
        }
    }

    fn add_library(&mut self, listed: &Listed, difference: Option<&String>) {
        self.count("as DXC: a library's reflection", difference.is_none());
        if let Some(detail) = difference {
            self.fail("unlike DXC: a library".into(), listed, detail);
        }
    }

    /// `interface` is those of the `compared` aspects that an application depends on.
    fn add_differences(
        &mut self,
        listed: &Listed,
        differences: &Differences,
        compared: &[Aspect],
        interface: &[Aspect],
    ) {
        let is_same = |aspect| !differences.contains_key(aspect);
        for aspect in compared {
            self.count(format!("as DXC: {aspect:?}"), is_same(aspect));
        }
        self.count("as DXC: the whole interface", interface.iter().all(is_same));
        for (aspect, detail) in differences {
            self.fail(format!("unlike DXC: {aspect:?}"), listed, detail);
        }
    }

    fn add_operations(&mut self, listed: &Listed, [ours, theirs]: [usize; 2]) {
        if theirs < FEWEST_OPERATIONS {
            return;
        }
        let value = ours.max(1) as f64 / theirs as f64;
        let name = format!("operations within {RATIO_LIMIT} of DXC's: {}", listed.stage);
        self.count(name, value <= RATIO_LIMIT);
        let job = format!("{ours}/{theirs} {}", listed.job());
        for stage in [&listed.stage, "all"] {
            let ratios = self.ratios.entry(stage.to_owned()).or_default();
            ratios.push(Ratio {
                value,
                job: job.clone(),
            });
        }
    }

    fn add_memory(&mut self, listed: &Listed, [ours, theirs]: [Cost; 2]) {
        let kinds = [
            ("scratch", ours.scratch_bytes, theirs.scratch_bytes),
            (
                "groupshared",
                ours.group_shared_bytes,
                theirs.group_shared_bytes,
            ),
        ];
        for (kind, ours, theirs) in kinds {
            self.count(format!("no more {kind} bytes than DXC's"), ours <= theirs);
            if ours > theirs {
                let job = format!("{ours}/{theirs} {}", listed.job());
                self.excesses
                    .entry(kind)
                    .or_default()
                    .push((ours - theirs, job));
            }
        }
    }

    fn print(&mut self, show: usize) {
        let mut failures: Vec<_> = self.failures.iter().collect();
        failures.sort_by_key(|(_, jobs)| jobs.len());
        for (kind, jobs) in failures {
            println!("{:>5} {kind}", jobs.len());
            for job in jobs.iter().take(show) {
                println!("        {job}");
            }
        }
        for (stage, ratios) in &mut self.ratios {
            ratios.sort_by(|a, b| b.value.total_cmp(&a.value));
            let mean = super::geometric_mean(ratios.iter().map(|ratio| ratio.value));
            println!(
                "{stage} operations over DXC's: geometric mean {mean:.3} of {} jobs, highest {:.2}",
                ratios.len(),
                ratios[0].value
            );
            for Ratio { value, job } in ratios.iter().take(show) {
                if *value > 1.0 {
                    println!("        {value:.2} {job}");
                }
            }
        }
        for (kind, jobs) in &mut self.excesses {
            jobs.sort_by_key(|&(excess, _)| std::cmp::Reverse(excess));
            println!("{kind} bytes over DXC's: {} jobs", jobs.len());
            for (_, job) in jobs.iter().take(show) {
                println!("        {job}");
            }
        }
        for (name, Count { passed, tried }) in &self.counts {
            println!(
                "{passed:>5} of {tried:<5} {:>5.1}%  {name}",
                100.0 * *passed as f64 / *tried as f64
            );
        }
    }

    fn meets_floors(&self, path: &Path) -> Result<bool> {
        let text = crate::read_text(path)?;
        // How many jobs vkd3d takes depends on its version, so the floor there is every job that it
        // takes from DXC.
        let mut holds = self
            .counts
            .get(TRANSLATED)
            .is_none_or(|count| count.passed == count.tried);
        if !holds {
            println!("`{TRANSLATED}` is below 100%");
        }
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let floor = line
                .split_once(' ')
                .and_then(|(floor, name)| Some((floor.parse::<usize>().ok()?, name.trim())));
            let (floor, name) = floor
                .with_context(|| format!("`{line}` in {} is not `COUNT NAME`", path.display()))?;
            let count = self.counts.get(name).map_or(0, |count| count.passed);
            if count < floor {
                println!("`{name}` has dropped to {count}, below its floor of {floor}");
                holds = false;
            }
        }
        Ok(holds)
    }
}
