//! A manifest and its jobs, which say how each file is to be read.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use frontend::Report;
use frontend::files::{File, Input};
use frontend::hlsl::Unit;
use frontend::hlsl::editor::{self, Analysis};
use midend::interface::Stage;
use shaderc_core::{Goal, Includes, Language, Session};

use crate::cli::build::Manifest;
use crate::cli::overlay::{Overlay, UnsavedTexts};
use crate::files::{Disk, Storage};
use crate::path_cache::PathCache;
use crate::{Compiler, Diagnostic, Job};

pub const MANIFEST: &str = "shaders.toml";
/// How many of a shader's permutations are searched for one that includes a header.
const MOST_PERMUTATIONS: usize = 16;
/// How many of the jobs that include a header are compared.
const MOST_INCLUDERS: usize = 64;
/// How many entry points of one file are compiled after an edit.
const MOST_ENTRIES: usize = 64;
const FIRST_MODEL_WITH_ALL_STAGES: u8 = 5;

/// The shaders of one manifest, or the files that have none.
pub struct Project {
    /// Where the paths of its jobs start.
    pub folder: PathBuf,
    pub compiler: Compiler,
    /// The text that `jobs` come from.
    manifest: Option<Arc<File>>,
    /// Those of HLSL, each shader's first permutation ahead of its others.
    pub jobs: Vec<Job>,
    /// Why the manifest cannot be used.
    pub fault: Option<Diagnostic>,
}

/// A job that reads a document.
#[derive(Clone)]
pub struct Context {
    pub job: Job,
    /// What that job calls the document.
    pub name: String,
    /// Whether no manifest has the job, so that its stage is not known.
    pub is_guess: bool,
    /// How many of the document's tokens it reads.
    tokens: usize,
}

impl Project {
    pub fn new(folder: PathBuf, unsaved: UnsavedTexts) -> Self {
        let overlay = Overlay {
            folder: folder.clone(),
            unsaved,
        };
        let mut files = PathCache::new(overlay);
        files.contents.sources = frontend::Cache::small();
        Self {
            folder,
            compiler: Compiler::with_cache(files),
            manifest: None,
            jobs: Vec::new(),
            fault: None,
        }
    }

    pub fn files(&self) -> &PathCache {
        &self.compiler.files
    }

    /// Looks at the disk again, and tells whether the manifest has changed.
    pub fn refresh(&mut self) -> bool {
        self.compiler.invalidate_all();
        let manifest = self.files().file(MANIFEST.as_ref()).ok();
        let [new, old] = [&manifest, &self.manifest].map(|file| file.as_deref());
        if new.map(|file| &file.source.text) == old.map(|file| &file.source.text) {
            return false;
        }
        self.fault = None;
        self.jobs.clear();
        if let Some(file) = &manifest {
            let jobs = match Manifest::parse(file.source.clone(), &self.compiler.files) {
                Ok(parsed) => parsed.some_jobs(MOST_PERMUTATIONS),
                Err(fault) => vec![Err(fault)],
            };
            for job in jobs {
                match job {
                    Ok(job) if job.language(self.files()) != Language::Hlsl => {}
                    Ok(job) => self.jobs.push(for_editor(job)),
                    Err(fault) => _ = self.fault.get_or_insert(*fault),
                }
            }
        }
        self.manifest = manifest;
        true
    }

    /// The one name of the file that its jobs call `name`.
    pub fn path_of(&self, name: impl AsRef<Path>) -> PathBuf {
        Disk.canonical(&self.folder.join(name))
    }

    /// The first job that compiles the file at `path`. For a header it is one that includes it:
    /// that of an open shader, or else the one in which `#if` leaves the most of it.
    pub fn context_of(&self, path: &Path, open: &[&Path]) -> Option<Context> {
        for source in std::iter::once(&path).chain(open) {
            let is_of_source = |job: &&Job| {
                job.file().file_name() == source.file_name() && self.path_of(job.file()) == *source
            };
            let mut jobs = self.jobs.iter().filter(is_of_source);
            if let Some(found) = jobs.find_map(|job| self.context_in(job, path, false)) {
                return Some(found);
            }
        }
        let includers = self
            .jobs
            .iter()
            .filter_map(|job| self.context_in(job, path, false));
        includers
            .take(MOST_INCLUDERS)
            .min_by_key(|context| Reverse(context.tokens))
    }

    /// `job` as a context, if it reads the file at `path`.
    pub fn context_in(&self, job: &Job, path: &Path, is_guess: bool) -> Option<Context> {
        let mut report = Report::default();
        let options = &job.arguments.options.hlsl;
        let unit = self.with_input(job, |input| Unit::new(input, options, &mut report))?;
        let mut includes = self.files();
        let mut is_it = |name: &str| includes.canonical(name.as_ref()) == path;
        let file = report.sources.files().find(|file| is_it(&file.name))?;
        let positions = report.sources.positions_of(&file.name)?;
        Some(Context {
            tokens: unit.map_or(0, |unit| unit.tokens_in(positions)),
            job: job.clone(),
            name: file.name.clone(),
            is_guess,
        })
    }

    /// A job for a file that no shader reads. It has the flags of the nearest shader, or else
    /// those of `plain`, and is a library, which needs no entry point.
    pub fn guess_job(&self, path: &Path, plain: &Job) -> Job {
        let closeness = |job: &&Job| {
            let source = self.path_of(job.file());
            let pairs = source.components().zip(path.components());
            pairs.take_while(|(a, b)| a == b).count()
        };
        let nearest = self.jobs.iter().rev().max_by_key(closeness);
        let mut job = for_editor(nearest.unwrap_or(plain).clone());
        job.arguments.source = path.to_owned();
        let options = &mut job.arguments.options;
        options.language = Some(Language::Hlsl);
        options.hlsl.entry = None;
        options.hlsl.profile.stage = Stage::Library;
        options.hlsl.profile.model = options.hlsl.profile.model.max(FIRST_MODEL_WITH_ALL_STAGES);
        job
    }

    /// Answers a question about the source of `job`, unless that cannot be read.
    pub fn analyse<T>(&self, job: &Job, ask: impl FnOnce(&Analysis) -> T) -> Option<T> {
        let options = &job.arguments.options.hlsl;
        self.with_input(job, |input| editor::analyse(input, options, ask))
    }

    pub fn with_session<T>(&self, job: &Job, work: impl FnOnce(&mut Session) -> T) -> T {
        let mut includes = self.files();
        let request = job.request(&mut includes);
        work(&mut Session::new(request, &self.files().contents))
    }

    fn with_input<'a, T>(&'a self, job: &Job, work: impl FnOnce(Input<'_, 'a>) -> T) -> Option<T> {
        let mut includes = self.files();
        Some(work(Input {
            main: &includes.file(job.file()).ok()?,
            cache: &self.files().contents.sources,
            includes: &mut includes,
        }))
    }

    /// A job for each entry point in the source of `context`, with the flags that come first.
    pub fn entry_jobs(&self, context: &Context) -> Vec<Job> {
        let own = &context.job;
        if context.is_guess {
            return self.guess_entry_jobs(own);
        }
        let mut seen = HashSet::new();
        let is_new = |job: &&Job| {
            let options = &job.arguments.options.hlsl;
            job.file() == own.file() && seen.insert((options.entry.clone(), options.profile.stage))
        };
        let all = std::iter::once(own).chain(&self.jobs);
        all.filter(is_new).take(MOST_ENTRIES).cloned().collect()
    }

    fn guess_entry_jobs(&self, library: &Job) -> Vec<Job> {
        let entries = self.analyse(library, |analysis| analysis.entry_points());
        let mut jobs = Vec::new();
        for (name, stage) in entries.into_iter().flatten().take(MOST_ENTRIES) {
            let mut job = library.clone();
            let options = &mut job.arguments.options.hlsl;
            options.entry = Some(name);
            options.profile.stage = stage;
            jobs.push(job);
        }
        if jobs.is_empty() {
            jobs.push(library.clone());
        }
        jobs
    }
}

/// Places are wanted as they are in the files, and nothing is written or validated.
fn for_editor(mut job: Job) -> Job {
    let arguments = &mut job.arguments;
    arguments.validates = false;
    arguments.options.goal = Goal::Shader;
    arguments.options.hlsl.ignore_line_directives = true;
    arguments.options.argument_warnings.clear();
    job
}
