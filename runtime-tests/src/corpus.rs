//! Judges a compiler on one job of a corpus: is its output valid, and how does it differ from
//! DXC's?

use crate::compiler::{Job, Refusal};
use crate::dxc::Dxc;
use crate::listing::{Cost, Listing};
use crate::pool::Task;
use crate::spirv::Interface;
use crate::tools::Tools;
use crate::vkd3d::Vkd3d;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use testcase::Container;

/// One line of a `jobs.jsonl`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub file: PathBuf,
    pub args: Vec<String>,
    pub stage: String,
    #[serde(default)]
    pub expect: Expect,
    /// Whether it is a real program.
    #[serde(default)]
    pub sample: bool,
    #[serde(default)]
    pub dxc_error: String,
    pub dxc_error_line: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    #[default]
    Ok,
    Error,
}

impl Listed {
    pub fn job(&self) -> Job {
        Job {
            file: self.file.clone(),
            flags: self.args.clone(),
        }
    }
}

/// Reads a `jobs.jsonl`, whose files and include folders are relative to it.
pub fn read(path: &Path) -> Result<Vec<Listed>> {
    let text = crate::read_text(path)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut jobs = Vec::new();
    for listed in serde_json::Deserializer::from_str(&text).into_iter() {
        let mut listed: Listed =
            listed.with_context(|| format!("{} is not a list of jobs", path.display()))?;
        listed.file = folder.join(&listed.file);
        for index in 1..listed.args.len() {
            if listed.args[index - 1] == "-I" {
                listed.args[index] = folder.join(&listed.args[index]).display().to_string();
            }
        }
        jobs.push(listed);
    }
    Ok(jobs)
}

#[derive(Serialize, Deserialize)]
pub struct Check {
    pub listed: Listed,
    pub compares: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Valid {
        comparison: Option<Comparison>,
        translation: Option<Translation>,
    },
    Invalid(String),
    /// The first error, and its line if it has a location.
    Refused {
        message: String,
        line: Option<u32>,
    },
    /// The list expects DXIL of it, but DXC too makes no SPIR-V of it.
    NotForVulkan {
        line: Option<u32>,
    },
    Crashed(String),
}

/// What vkd3d makes of a valid container.
#[derive(Serialize, Deserialize)]
pub enum Translation {
    Done,
    /// It takes DXC's container for the job, but refuses this one for these reasons.
    Refused(String),
    /// It refuses DXC's too, so its refusal says nothing.
    Beyond,
}

/// Each aspect in which two shaders differ, with the first difference.
pub type Differences = BTreeMap<Aspect, String>;

#[derive(Serialize, Deserialize)]
pub enum Comparison {
    Containers {
        differences: Differences,
        /// Of the compiler's code and of DXC's, fully optimised.
        costs: [Cost; 2],
    },
    Modules(Differences),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Aspect {
    Signatures,
    RootSignature,
    Bindings,
    BufferDefinitions,
    FeatureFlags,
    Reflection,
    Dependence,
    Descriptors,
    Layouts,
    Locations,
}

impl Aspect {
    pub const OF_MODULES: [Self; 3] = [Self::Descriptors, Self::Layouts, Self::Locations];
    pub const OF_CONTAINERS: [Self; 7] = [
        Self::Signatures,
        Self::RootSignature,
        Self::Bindings,
        Self::BufferDefinitions,
        Self::FeatureFlags,
        Self::Reflection,
        Self::Dependence,
    ];

    fn lines(self, container: &[u8], listing: &Listing, dxc: &Dxc) -> Vec<String> {
        let part = |name| {
            Container(container)
                .part(name)
                .unwrap_or_default()
                .chunks(16)
                .map(|row| format!("{row:02x?}"))
        };
        let mut resources = listing.resources();
        resources.sort();
        match self {
            Self::Signatures => {
                let rows = listing.signature_rows("signature:").into_iter();
                let declarations = listing
                    .declarations("signature:")
                    .into_iter()
                    .map(|row| format!("{row:?}"));
                rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
                    .chain(declarations)
                    .collect()
            }
            Self::RootSignature => part("RTS0").collect(),
            Self::Bindings => resources
                .iter()
                .map(|resource| format!("{resource:?}"))
                .collect(),
            Self::BufferDefinitions => resources
                .iter()
                .flat_map(|resource| listing.definition(resource.name))
                .map(str::to_owned)
                .collect(),
            Self::FeatureFlags => part("SFI0").collect(),
            Self::Dependence => listing.dependence().map(str::to_owned).collect(),
            Self::Reflection => dxc
                .reflect(container)
                .map_or_else(|error| vec![error.to_string()], |answers| answers.interface),
            Self::Descriptors | Self::Layouts | Self::Locations => unreachable!("it is of modules"),
        }
    }
}

impl Task for Check {
    const NAME: &str = "corpus";
    type Reply = Verdict;

    fn perform(&self, tools: &Tools) -> Verdict {
        self.judge(tools)
            .unwrap_or_else(|error| self.lost(format!("{error:#}")))
    }

    fn lost(&self, cause: String) -> Verdict {
        Verdict::Crashed(cause)
    }
}

impl Check {
    fn judge(&self, tools: &Tools) -> Result<Verdict> {
        let job = tools.settings.target.aim(&self.listed.job());
        let shader = match tools.compile(&job)? {
            Ok(shader) => shader,
            Err(Refusal::Crash(cause)) => return Ok(Verdict::Crashed(cause)),
            Err(Refusal::Errors(text)) if text.contains("internal error") => {
                return Ok(Verdict::Crashed(text));
            }
            Err(Refusal::Errors(text)) => return self.judge_refusal(&job, &text, tools),
        };
        if let Err(reasons) = tools.validate(&job, &shader) {
            return Ok(Verdict::Invalid(reasons.to_string()));
        }
        let compares = self.compares && self.listed.expect == Expect::Ok;
        let mut comparison = None;
        let mut translation = None;
        if job.writes_spirv() {
            if compares {
                comparison = compare_modules(&job, &shader, tools)?;
            }
        } else {
            if compares {
                comparison = Some(compare(&job, &shader, tools)?);
            }
            if let Ok(vkd3d) = Vkd3d::find() {
                translation = Some(translate(&job, &shader, &vkd3d, tools)?);
            }
        }
        Ok(Verdict::Valid {
            comparison,
            translation,
        })
    }

    fn judge_refusal(&self, job: &Job, errors: &str, tools: &Tools) -> Result<Verdict> {
        let (message, line) = first_error(errors);
        let is_retargeted = job.flags != self.listed.args;
        if is_retargeted && self.listed.expect == Expect::Ok && tools.dxc()?.compile(job)?.is_err()
        {
            return Ok(Verdict::NotForVulkan { line });
        }
        Ok(Verdict::Refused { message, line })
    }
}

fn translate(job: &Job, container: &[u8], vkd3d: &Vkd3d, tools: &Tools) -> Result<Translation> {
    let Some(reasons) = vkd3d.refusal(container)? else {
        return Ok(Translation::Done);
    };
    Ok(
        match tools.dxc()?.compile(&job.with(&tools.settings.flags))? {
            Ok(rival) if vkd3d.refusal(&rival)?.is_none() => Translation::Refused(reasons),
            _ => Translation::Beyond,
        },
    )
}

fn compare(job: &Job, container: &[u8], tools: &Tools) -> Result<Comparison> {
    let dxc = tools.dxc()?;
    let rival = dxc.compile(job)?.context("DXC, for comparison")?;
    let mut listing = dxc.listing(container)?;
    let mut dxc_listing = dxc.listing(&rival)?;
    let mut differences = BTreeMap::new();
    for aspect in Aspect::OF_CONTAINERS {
        let ours = aspect.lines(container, &listing, dxc);
        let theirs = aspect.lines(&rival, &dxc_listing, dxc);
        if let Some(difference) = first_difference(&ours, &theirs) {
            differences.insert(aspect, difference);
        }
    }
    let optimised = job.without_level();
    if optimised.flags != job.flags {
        listing = dxc.listing(&tools.compile(&optimised)??)?;
        dxc_listing = dxc.listing(&dxc.compile(&optimised)??)?;
    }
    Ok(Comparison::Containers {
        differences,
        costs: [listing.cost(), dxc_listing.cost()],
    })
}

/// Nothing if DXC has no module to compare with, or SPIRV-Cross cannot read that.
fn compare_modules(job: &Job, module: &[u8], tools: &Tools) -> Result<Option<Comparison>> {
    let rival = tools.dxc()?.compile(job)?.ok();
    let Some(theirs) = rival.and_then(|rival| Interface::of(&rival).ok()) else {
        return Ok(None);
    };
    let ours = Interface::of(module)?;
    let found = [
        first_difference(&ours.descriptors, &theirs.descriptors),
        first_difference(&ours.layouts, &theirs.layouts),
        first_difference(&ours.locations, &theirs.locations),
    ];
    let aspects = Aspect::OF_MODULES.into_iter().zip(found);
    let differences = aspects.filter_map(|(aspect, difference)| Some((aspect, difference?)));
    Ok(Some(Comparison::Modules(differences.collect())))
}

pub fn first_difference(ours: &[String], theirs: &[String]) -> Option<String> {
    let at = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))?;
    let ours = ours.get(at).map_or("nothing", String::as_str);
    let theirs = theirs.get(at).map_or("nothing", String::as_str);
    Some(format!("got {ours}\nDXC {theirs}"))
}

/// Finds the first error, whether its `file:line:column` is before the message or on the next line.
fn first_error(text: &str) -> (String, Option<u32>) {
    let mut lines = text
        .lines()
        .skip_while(|line| !line.starts_with("error") && !line.contains(" error: "));
    let line = lines.next().unwrap_or(text);
    let (before, message) = line.split_once("error: ").unwrap_or(("", line));
    let line_number = |place: &str| {
        let numbers: Vec<Option<u32>> = place.split(':').map(|part| part.parse().ok()).collect();
        numbers
            .array_windows()
            .find_map(|&[line, column]| column.and(line))
    };
    let line = line_number(before).or_else(|| line_number(lines.next()?));
    (message.to_owned(), line)
}

/// What a message has in common with others of its kind: its main line, less locations, names and
/// numbers.
pub fn gist(message: &str) -> String {
    let main = message.lines().find_map(|line| {
        line.split_once("error: ")
            .or_else(|| line.split_once("panicked at "))
    });
    match main {
        Some((before, place)) if before.starts_with("thread") => place.to_owned(),
        _ => {
            let line = main.map_or(message.lines().next().unwrap_or_default(), |(_, line)| line);
            let unquoted: Vec<_> = line.split(['`', '\'']).step_by(2).collect();
            unquoted
                .join("_")
                .chars()
                .filter(|c| !c.is_ascii_digit())
                .take(100)
                .collect()
        }
    }
}
