//! One [`Build::emit`]: compiling the permutations, and writing what they made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use frontend::vulkan::Origin;
use shaderc_core::Language;
use shaderc_core::diagnostic::is_error;
use xxhash_rust::xxh3::xxh3_128;

use super::module::{self, Compiled};
use super::{Build, Summary, cargo};
use crate::batch::idle_axes::IdleAxes;
use crate::batch::targets::Targets;
use crate::batch::{Batch, Made};
use crate::failure::{self, error};
use crate::protect::{self, Protected};
use crate::store::{self, OutputFile};
use crate::{Diagnostic, Error, Inputs, Job, Target};

/// Outputs that go into the module, not into files of these names.
const CONTAINER: &str = "<container>";
const REFLECTION: &str = "<reflection>";

/// One permutation of one shader, by their numbers, for one target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    pub shader: usize,
    pub permutation: usize,
    pub target: Target,
}

/// The state that the threads share.
pub struct Run<'a> {
    build: &'a Build,
    module: &'a Path,
    batch: Batch,
    /// For each shader.
    idle_axes: Vec<IdleAxes>,
    gathered: Mutex<Gathered>,
}

/// Ordered, so that nothing depends on which thread came first.
#[derive(Default)]
struct Gathered {
    /// For each shader.
    compiled: Vec<Compiled>,
    diagnostics: BTreeMap<Task, Vec<Diagnostic>>,
    read: BTreeSet<PathBuf>,
    missed: BTreeSet<PathBuf>,
    /// What output flags ask for. It is written last, when all sources are known.
    files: Vec<OutputFile>,
    named_outputs: Vec<PathBuf>,
    has_glsl: bool,
    summary: Summary,
}

impl<'a> Run<'a> {
    pub fn new(build: &'a Build, module: &'a Path) -> Self {
        let gathered = Gathered {
            compiled: vec![Compiled::default(); build.shaders.len()],
            ..Gathered::default()
        };
        let axes = build.shaders.iter().map(|recipe| &recipe.axes);
        Self {
            build,
            module,
            batch: Batch::new(Some(module.with_extension("cache")), false),
            idle_axes: axes
                .map(|axes| IdleAxes::new(axes.names().cloned().collect()))
                .collect(),
            gathered: gathered.into(),
        }
    }

    pub fn perform(&self, task: Task) {
        let job = match self.job(task) {
            Ok(job) => job,
            Err(cause) => return self.fail(task, Some(&cause)),
        };
        let made = self.batch.make(&job);
        self.note(task, &job, &made);
        let Ok(files) = made.files else {
            return self.fail(task, None);
        };
        if let Err(cause) = self.keep(task, &job, files) {
            self.fail(task, Some(&cause));
        }
    }

    fn job(&self, task: Task) -> failure::Result<Job> {
        let recipe = &self.build.shaders[task.shader];
        let outputs = ["-Fo", CONTAINER, "--reflect", REFLECTION];
        let shared = recipe.arguments.iter().map(String::as_str);
        let flags = shared
            .chain(recipe.targets.flags(task.target))
            .chain(outputs);
        let mut job = Job::new(&recipe.file, flags).map_err(|cause| error(cause.to_string()))?;
        Targets::check(&job, task.target).map_err(error)?;
        for choice in recipe.axes.nth(task.permutation) {
            let options = &mut job.arguments.options;
            options.define(
                choice.name.to_owned(),
                choice.value.to_string(),
                Origin::Axis,
            );
        }
        Ok(job)
    }

    /// Gathers what a job read and said, whether or not it succeeded.
    fn note(&self, task: Task, job: &Job, made: &Made) {
        self.idle_axes[task.shader].note(job, made, self.batch.files());
        let mut gathered = self.gathered();
        gathered.diagnostics.insert(task, made.diagnostics.clone());
        gathered.has_glsl |= job.language(self.batch.files()) == Language::Glsl;
        gathered.read.extend(made.inputs.read.iter().cloned());
        gathered
            .read
            .extend(job.arguments.response_files.iter().cloned());
        gathered.missed.extend(made.inputs.missed.iter().cloned());
        if made.was_cached {
            gathered.summary.cached += 1;
        } else {
            gathered.summary.compiled += 1;
        }
    }

    /// Writes the code beside the module, and gathers the other outputs.
    fn keep(&self, task: Task, job: &Job, mut files: Vec<OutputFile>) -> failure::Result {
        let mut take = |name: &str| match files.iter().position(|file| file.path == Path::new(name))
        {
            Some(index) => Ok(files.remove(index).contents),
            None => Err(error("there is no container")),
        };
        let container = take(CONTAINER)?;
        let reflection = take(REFLECTION)?;
        // Equal containers share a file.
        let folder = self.module.with_extension("blobs");
        let name = format!("{:032x}.{}", xxh3_128(&container), task.target.extension());
        let blob = format!(
            "{}/{name}",
            folder.file_name().unwrap_or_default().display()
        );
        store::update(vec![OutputFile::new(folder.join(name), container)])?;

        let named = job.arguments.named_outputs();
        let mut gathered = self.gathered();
        gathered.compiled[task.shader].add(task.permutation, task.target, blob, reflection);
        for file in files {
            if named.contains(&file.path) {
                gathered.named_outputs.push(file.path.clone());
            }
            gathered.files.push(file);
        }
        Ok(())
    }

    /// Without a `cause`, the task's earlier diagnostics have it.
    fn fail(&self, task: Task, cause: Option<&Diagnostic>) {
        let recipe = &self.build.shaders[task.shader];
        let job = recipe
            .targets
            .describe(recipe.describe(task.permutation), task.target);
        let failure = match cause {
            Some(cause) => error(format!("cannot build {job}: {}", cause.message)),
            None => error(format!("cannot build {job}")),
        };
        self.gathered()
            .diagnostics
            .entry(task)
            .or_default()
            .push(*failure);
    }

    /// Tells cargo what has happened and, unless a task has failed, writes the module.
    pub fn finish(self) -> Result<Summary, Error> {
        let mut gathered = std::mem::take(&mut *self.gathered());
        for (shader, recipe) in self.build.shaders.iter().enumerate() {
            let after_all = Task {
                shader,
                permutation: usize::MAX,
                target: Target::default(),
            };
            let warnings = self.idle_axes[shader].warnings(&recipe.file.to_string_lossy());
            gathered.diagnostics.insert(after_all, warnings);
        }
        let mut seen = HashSet::new();
        let all = gathered.diagnostics.values().flatten();
        let distinct = all.filter(|diagnostic| seen.insert(diagnostic.to_string()));
        let (errors, warnings): (Vec<_>, Vec<_>) = distinct.cloned().partition(is_error);
        let inputs = Inputs {
            read: gathered.read.iter().cloned().collect(),
            missed: gathered.missed.iter().cloned().collect(),
        };
        cargo::tell(&inputs, gathered.has_glsl, &warnings, self.module);
        if !errors.is_empty() {
            return Err(Error {
                diagnostics: errors,
                inputs,
                log: String::new(),
            });
        }
        let summary = gathered.summary;
        self.write(gathered).map_err(|error| Error::new(*error))?;
        Ok(summary)
    }

    fn write(&self, mut gathered: Gathered) -> failure::Result {
        let text = module::text(self.build, &gathered.compiled)?;
        gathered.named_outputs.push(self.module.to_owned());
        protect::check_distinct(&gathered.named_outputs)?;
        gathered.files.push(OutputFile::new(self.module, text));
        let outputs = gathered.files.iter().map(|file| &file.path);
        Protected::new(&gathered.read).check(outputs, "this build")?;
        store::update(gathered.files)
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
