//! One [`Build::emit`]: compiling the permutations, and writing what they made.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use frontend::vulkan::Origin;
use midend::diagnostic::Reported;
use shaderc_core::Language;
use shaderc_core::diagnostic::is_error;
use xxhash_rust::xxh3::xxh3_128;

use super::module::{self, Compiled};
use super::wgpu::Pipelines;
use super::{Build, Summary, cargo};
use crate::batch::idle_axes::IdleAxes;
use crate::batch::targets::Targets;
use crate::batch::{Batch, Made, threads};
use crate::failure::{self, error};
use crate::ledger::Ledger;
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

/// What a task's job has made.
struct Products {
    container: Vec<u8>,
    reflection: Vec<u8>,
    /// What output flags ask for.
    files: Vec<OutputFile>,
    was_cached: bool,
}

/// The state that the threads share.
pub struct Run<'a> {
    build: &'a Build,
    module: &'a Path,
    batch: Batch,
    /// For each shader.
    idle_axes: Vec<IdleAxes>,
    /// In a build for wgpu, once they are planned.
    pipelines: Option<Pipelines>,
    /// An error that is no task's.
    failure: Option<Box<Diagnostic>>,
    gathered: Mutex<Gathered>,
}

/// Ordered, so that nothing depends on which thread came first.
#[derive(Default)]
struct Gathered {
    /// For each shader.
    compiled: Vec<Compiled>,
    ledger: Ledger<Task>,
    read: BTreeSet<PathBuf>,
    missed: BTreeSet<PathBuf>,
    /// What output flags ask for. It is written last, when all sources are known.
    files: Vec<OutputFile>,
    named_outputs: Vec<PathBuf>,
    has_glsl: bool,
    summary: Summary,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn share(tasks: &[Task], work: impl Fn(Task) + Sync) {
    let server = cargo::job_server();
    threads::share(tasks.len(), cargo::job_count(), server, |position| {
        work(tasks[position]);
    });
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
            pipelines: None,
            failure: None,
            gathered: gathered.into(),
        }
    }

    pub fn perform(&mut self, tasks: &[Task]) {
        if self.build.is_for_wgpu && self.plan_pipelines(tasks).is_err() {
            return;
        }
        share(tasks, |task| {
            let pipelines = self.pipelines.as_ref();
            let layout = pipelines.map(|pipelines| pipelines.flag(task.shader));
            let (mut diagnostics, made) = self.make(task, layout.as_deref());
            if let Ok((job, products)) = made
                && let Err(cause) = self.keep(task, &job, products)
            {
                diagnostics.push(*cause);
            }
            lock(&self.gathered).ledger.add(task, diagnostics);
        });
    }

    /// Compiles each task for a layout of its own, to learn which resources it uses.
    fn plan_pipelines(&mut self, tasks: &[Task]) -> Result<(), Reported> {
        // The first task with each reflection of each shader.
        let surveys = Mutex::new(HashMap::new());
        share(tasks, |task| match self.make(task, Some("auto")) {
            // Its warnings will come again.
            (_, Ok((_, products))) => {
                let mut surveys = lock(&surveys);
                let key = (task.shader, products.reflection);
                let first = surveys.entry(key).or_insert(task);
                *first = task.min(*first);
            }
            (diagnostics, Err(Reported)) => lock(&self.gathered).ledger.add(task, diagnostics),
        });
        if lock(&self.gathered).ledger.has_errors() {
            return Err(Reported);
        }
        let mut surveys = Vec::from_iter(std::mem::take(&mut *lock(&surveys)));
        surveys.sort_by_key(|&(_, first)| first);
        let planned = surveys
            .iter()
            .map(|((shader, json), _)| Ok((*shader, module::read_reflection(json)?)))
            .collect::<failure::Result<Vec<_>>>()
            .and_then(|surveys| Pipelines::plan(self.build, &surveys));
        match planned {
            Ok(pipelines) => self.pipelines = Some(pipelines),
            Err(cause) => {
                self.failure = Some(cause);
                return Err(Reported);
            }
        }
        Ok(())
    }

    /// Compiles a task, or finds it in the cache. A failure is among the diagnostics.
    fn make(
        &self,
        task: Task,
        wgpu_layout: Option<&str>,
    ) -> (Vec<Diagnostic>, Result<(Job, Products), Reported>) {
        let job = match self.job(task, wgpu_layout) {
            Ok(job) => job,
            Err(cause) => return (vec![*cause], Err(Reported)),
        };
        let made = self.batch.make(&job);
        self.note_inputs(task, &job, &made);
        let mut diagnostics = made.diagnostics;
        let products = made.files.and_then(|mut files| {
            let mut take = |name: &str| {
                let index = files.iter().position(|file| file.path == Path::new(name))?;
                Some(files.remove(index).contents)
            };
            let (Some(container), Some(reflection)) = (take(CONTAINER), take(REFLECTION)) else {
                diagnostics.push(*error("there is no container"));
                return Err(Reported);
            };
            Ok(Products {
                container,
                reflection,
                files,
                was_cached: made.was_cached,
            })
        });
        (diagnostics, products.map(|products| (job, products)))
    }

    fn job(&self, task: Task, wgpu_layout: Option<&str>) -> failure::Result<Job> {
        let recipe = &self.build.shaders[task.shader];
        let outputs = ["-Fo", CONTAINER, "--reflect", REFLECTION];
        let shared = recipe.arguments.iter().map(String::as_str);
        let layout = wgpu_layout.map(|layout| ["--wgpu-layout", layout]);
        let flags = shared
            .chain(recipe.targets.flags(task.target))
            .chain(layout.into_iter().flatten())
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

    /// Gathers what a job read, whether or not it succeeded.
    fn note_inputs(&self, task: Task, job: &Job, made: &Made) {
        self.idle_axes[task.shader].note(job, made, self.batch.files());
        let mut gathered = lock(&self.gathered);
        gathered.has_glsl |= job.language(self.batch.files()) == Language::Glsl;
        gathered.read.extend(made.inputs.read.iter().cloned());
        gathered
            .read
            .extend(job.arguments.response_files.iter().cloned());
        gathered.missed.extend(made.inputs.missed.iter().cloned());
    }

    /// Writes the code beside the module, and gathers the other outputs.
    fn keep(&self, task: Task, job: &Job, products: Products) -> failure::Result {
        // Equal containers share a file.
        let folder = self.module.with_extension("blobs");
        let hash = xxh3_128(&products.container);
        let name = format!("{hash:032x}.{}", task.target.extension());
        let blob = format!(
            "{}/{name}",
            folder.file_name().unwrap_or_default().display()
        );
        store::update(vec![OutputFile::new(folder.join(name), products.container)])?;

        let named = job.arguments.named_outputs();
        let mut gathered = lock(&self.gathered);
        let compiled = &mut gathered.compiled[task.shader];
        compiled.add(task.permutation, task.target, blob, products.reflection);
        for file in products.files {
            if named.contains(&file.path) {
                gathered.named_outputs.push(file.path.clone());
            }
            gathered.files.push(file);
        }
        if products.was_cached {
            gathered.summary.cached += 1;
        } else {
            gathered.summary.compiled += 1;
        }
        Ok(())
    }

    fn describe(&self, task: Task) -> String {
        let recipe = &self.build.shaders[task.shader];
        let mut job = recipe.describe(task.permutation);
        let shaders = self.build.shaders.iter();
        if shaders.filter(|other| other.file == recipe.file).count() > 1 {
            job += &format!(" as {}", recipe.name);
        }
        recipe.targets.describe(job, task.target)
    }

    /// Tells cargo what has happened and, unless a task has failed, writes the module.
    pub fn finish(mut self) -> Result<Summary, Error> {
        let mut gathered = std::mem::take(&mut *lock(&self.gathered));
        let lines =
            std::mem::take(&mut gathered.ledger).close(|task| self.describe(task), |_| None);
        let mut diagnostics = Vec::from_iter(lines.into_iter().map(|(_, diagnostic)| diagnostic));
        for (recipe, idle_axes) in self.build.shaders.iter().zip(&self.idle_axes) {
            for warning in idle_axes.warnings(&recipe.file.to_string_lossy()) {
                if !diagnostics.contains(&warning) {
                    diagnostics.push(warning);
                }
            }
        }
        diagnostics.extend(self.failure.take().map(|cause| *cause));
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(is_error);
        let inputs = Inputs {
            read: gathered.read.iter().cloned().collect(),
            missed: gathered.missed.iter().cloned().collect(),
        };
        cargo::tell(&inputs, gathered.has_glsl, &warnings, self.module);
        if !errors.is_empty() {
            return Err(Error::of_build(errors, inputs));
        }
        let summary = gathered.summary;
        self.write(gathered).map_err(|error| Error::new(*error))?;
        Ok(summary)
    }

    fn write(&self, mut gathered: Gathered) -> failure::Result {
        let text = module::text(self.build, &gathered.compiled, self.pipelines.as_ref())?;
        gathered.named_outputs.push(self.module.to_owned());
        protect::check_distinct(&gathered.named_outputs)?;
        gathered.files.push(OutputFile::new(self.module, text));
        let outputs = gathered.files.iter().map(|file| &file.path);
        Protected::new(&gathered.read).check(outputs, "this build")?;
        store::update(gathered.files)
    }
}
