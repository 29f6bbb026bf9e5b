//! Compiling shaders in a build script, into a Rust module.
//!
//! ```no_run
//! # fn main() -> Result<(), shaderc_rs::Error> {
//! shaderc_rs::Build::new()
//!     .include("shaders/inc")
//!     .shader("shaders/light.hlsl", "CSMain", "cs_6_6")
//!     .axis("SHADOWS", [0, 1])
//!     .axis("QUALITY", [0, 1, 2])
//!     .skip(|p| p["SHADOWS"] == 0 && p["QUALITY"] == 2)
//!     .emit("shaders.rs")?;
//! # Ok(()) }
//! ```
//!
//! Cargo does not optimise build dependencies unless asked to. `docs/library.md` has the lines that ask.

mod cargo;
mod layouts;
mod module;
mod names;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use frontend::spirv::Origin;
use xxhash_rust::xxh3::xxh3_128;

use self::module::Compiled;
use crate::batch::idle_axes::IdleAxes;
use crate::batch::permutations::Axes;
use crate::batch::{Batch, Made, threads};
use crate::language::Language;
use crate::protect::{self, Protected};
use crate::{Diagnostic, Error, Inputs, Job, Severity, store};

/// Shaders to compile, with their flags and permutations.
///
/// A setting made before the first [`shader`](Self::shader) holds for all of them; a later one, for the last.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    common: Recipe,
    shaders: Vec<Recipe>,
    derives: Vec<String>,
}

type Filter = Arc<dyn Fn(&Permutation) -> bool + Send + Sync>;

#[derive(Clone, Default)]
struct Recipe {
    name: String,
    file: PathBuf,
    arguments: Vec<String>,
    axes: Axes<i64>,
    skips: Vec<Filter>,
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} {:?}", self.file, self.arguments, self.axes)
    }
}

/// One value for each axis. Index it by the axis's name, which must exist.
#[derive(Debug)]
pub struct Permutation<'a>(Vec<(&'a str, &'a i64)>);

impl std::ops::Index<&str> for Permutation<'_> {
    type Output = i64;

    fn index(&self, axis: &str) -> &i64 {
        self.0
            .iter()
            .find(|chosen| chosen.0 == axis)
            .unwrap_or_else(|| panic!("there is no axis '{axis}'"))
            .1
    }
}

/// How much work [`Build::emit`] did, in permutations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Those that were compiled.
    pub compiled: usize,
    /// Those that an earlier run had compiled from the same sources.
    pub cached: usize,
}

impl Build {
    /// A build without shaders.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a shader, whose module is named after the file and the entry point: `light_cs_main`.
    /// For a library, `entry` is empty.
    pub fn shader(mut self, file: impl Into<PathBuf>, entry: &str, profile: &str) -> Self {
        let file = file.into();
        let name = names::snake_case(&format!(
            "{} {entry}",
            file.file_stem().unwrap_or_default().display()
        ));
        self.shaders.push(Recipe {
            name,
            file,
            ..self.common.clone()
        });
        self.args(["-T", profile])
            .args(["-E", entry].into_iter().filter(|_| !entry.is_empty()))
    }

    /// Gives the last shader's module another name.
    pub fn name(self, name: &str) -> Self {
        self.edit(|recipe| recipe.name = names::identifier(name))
    }

    /// Adds dxc's flags.
    pub fn args(self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.edit(|recipe| {
            recipe
                .arguments
                .extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()))
        })
    }

    /// Looks for includes in `folder`.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.args(["-I", &folder.as_ref().to_string_lossy()])
    }

    /// Compiles once for each of `values`, with the macro `name` defined as it.
    /// In WGSL and SPIR-V it sets the override or specialization constant `name`, which must exist.
    pub fn axis(self, name: &str, values: impl IntoIterator<Item = impl Into<i64>>) -> Self {
        self.edit(|recipe| {
            recipe
                .axes
                .0
                .push((name.into(), values.into_iter().map(Into::into).collect()))
        })
    }

    /// Leaves out the permutations for which `unwanted` holds.
    pub fn skip(self, unwanted: impl Fn(&Permutation) -> bool + Send + Sync + 'static) -> Self {
        self.edit(|recipe| recipe.skips.push(Arc::new(unwanted)))
    }

    /// Has every struct of buffer contents derive more traits, such as `bytemuck::Pod` and `bytemuck::Zeroable`.
    pub fn derive(mut self, traits: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.derives.extend(traits.into_iter().map(Into::into));
        self
    }

    fn edit(mut self, change: impl FnOnce(&mut Recipe)) -> Self {
        change(self.shaders.last_mut().unwrap_or(&mut self.common));
        self
    }

    /// Compiles what has changed, and writes the module to `path`, which is relative to `OUT_DIR`.
    ///
    /// Cargo is told of every warning and of every file that was read. The error holds all failures.
    pub fn emit(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        let path = cargo::out_dir().join(path);
        let permutations = self.permutations()?;
        let run = Run::new(&path, &self.shaders);
        threads::for_each(
            permutations.len(),
            cargo::job_count(),
            cargo::job_server(),
            |position| {
                let (shader, index) = permutations[position];
                run.permutation(&self.shaders[shader], shader, index);
            },
        );

        let Gathered {
            compiled,
            mut diagnostics,
            read,
            missed,
            mut files,
            named_outputs,
            has_glsl,
            summary,
        } = run
            .gathered
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        for (shader, (recipe, idle)) in self.shaders.iter().zip(&run.idle_axes).enumerate() {
            diagnostics.insert(
                (shader, usize::MAX),
                idle.warnings(&recipe.file.to_string_lossy()),
            );
        }
        let inputs = Inputs {
            read: read.into_iter().collect(),
            missed: missed.into_iter().collect(),
        };
        let mut seen = HashSet::new();
        let diagnostics = diagnostics
            .into_values()
            .flatten()
            .filter(|diagnostic| seen.insert(diagnostic.to_string()));
        let (errors, warnings): (Vec<_>, Vec<_>) =
            diagnostics.partition(|diagnostic| diagnostic.severity == Severity::Error);
        cargo::tell(&inputs, has_glsl, &warnings, &path);
        if !errors.is_empty() {
            return Err(Error {
                diagnostics: errors,
                inputs,
                log: String::new(),
            });
        }

        let text =
            module::write(self.shaders.iter().zip(&compiled), &self.derives).map_err(Error::new)?;
        protect::check_distinct(&[named_outputs, vec![path.clone()]].concat())
            .map_err(Error::new)?;
        files.push((path, text.into_bytes()));
        let outputs = files.iter().map(|(path, _)| path);
        Protected::new(&inputs.read)
            .check(outputs, "this build")
            .map_err(Error::new)?;
        store::update(files).map_err(Error::new)?;
        Ok(summary)
    }

    /// Those that are not skipped, each as the number of its shader and its number within that.
    fn permutations(&self) -> Result<Vec<(usize, usize)>, Error> {
        let mut all = Vec::new();
        for (
            shader,
            Recipe {
                name,
                file,
                axes,
                skips,
                ..
            },
        ) in self.shaders.iter().enumerate()
        {
            if self.shaders[..shader]
                .iter()
                .any(|earlier| earlier.name == *name)
            {
                return Err(Error::new(format!(
                    "two shaders are called '{name}'; rename one with Build::name"
                )));
            }
            let count = axes
                .count()
                .map_err(|problem| Error::new(format!("{}: {problem}", file.display())))?;
            let wanted =
                |&index: &usize| !skips.iter().any(|skip| skip(&Permutation(axes.nth(index))));
            all.extend((0..count).filter(wanted).map(|index| (shader, index)));
        }
        Ok(all)
    }
}

/// The state that the threads of one [`Build::emit`] share.
struct Run<'a> {
    module: &'a Path,
    batch: Batch,
    idle_axes: Vec<IdleAxes>,
    gathered: Mutex<Gathered>,
}

/// Ordered, so that nothing depends on which thread came first.
#[derive(Default)]
struct Gathered {
    compiled: Vec<Compiled>,
    diagnostics: BTreeMap<(usize, usize), Vec<Diagnostic>>,
    read: BTreeSet<PathBuf>,
    missed: BTreeSet<PathBuf>,
    /// What output flags ask for. It is written last, when all sources are known.
    files: Vec<store::File>,
    named_outputs: Vec<PathBuf>,
    has_glsl: bool,
    summary: Summary,
}

/// Outputs that go into the module, not into files of these names.
const CONTAINER: &str = "<container>";
const REFLECTION: &str = "<reflection>";

impl<'a> Run<'a> {
    fn new(module: &'a Path, shaders: &[Recipe]) -> Self {
        let gathered = Gathered {
            compiled: vec![Compiled::default(); shaders.len()],
            ..Gathered::default()
        };
        Self {
            module,
            batch: Batch::new(Some(module.with_extension("cache")), false),
            idle_axes: shaders
                .iter()
                .map(|recipe| IdleAxes::new(recipe.axes.0.iter().map(|axis| &axis.0)))
                .collect(),
            gathered: gathered.into(),
        }
    }

    fn permutation(&self, recipe: &Recipe, shader: usize, index: usize) {
        let mut diagnostics = Vec::new();
        if let Err(problem) = self.compile(recipe, shader, index, &mut diagnostics) {
            let job = recipe.axes.describe(&recipe.file.to_string_lossy(), index);
            let reason = problem.map_or(String::new(), |problem| format!(": {problem}"));
            diagnostics.push(Diagnostic::error(format!("cannot build {job}{reason}")));
        }
        self.gathered()
            .diagnostics
            .insert((shader, index), diagnostics);
    }

    /// The error is `None` if `diagnostics` has the reason.
    fn compile(
        &self,
        recipe: &Recipe,
        shader: usize,
        index: usize,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Option<String>> {
        let outputs = ["-Fo", CONTAINER, "--reflect", REFLECTION];
        let job = Job::new(
            &recipe.file,
            recipe.arguments.iter().map(String::as_str).chain(outputs),
        );
        let mut job = job.map_err(|error| error.to_string())?;
        for (name, value) in recipe.axes.nth(index) {
            job.define(name.to_owned(), value.to_string(), Origin::Axis);
        }

        let made = self.batch.make(&job);
        let sources = &self.batch.compiler.sources;
        self.idle_axes[shader].note(&job, &made, sources);
        let Made {
            files,
            diagnostics: found,
            inputs,
            was_cached,
            ..
        } = made;
        *diagnostics = found;
        let mut gathered = self.gathered();
        gathered.has_glsl |= Language::of(&job, sources) == Language::Glsl;
        gathered.read.extend(
            inputs
                .read
                .into_iter()
                .chain(job.outputs.response_files.iter().cloned()),
        );
        gathered.missed.extend(inputs.missed);
        *(if was_cached {
            &mut gathered.summary.cached
        } else {
            &mut gathered.summary.compiled
        }) += 1;

        let mut files = files.ok_or(None)?;
        let mut take = |name: &str| {
            files
                .extract_if(.., |file| file.0 == Path::new(name))
                .next()
                .map(|file| file.1)
        };
        let (container, reflection) = take(CONTAINER)
            .zip(take(REFLECTION))
            .ok_or("there is no container".to_owned())?;
        // Equal containers share a file.
        let folder = self.module.with_extension("blobs");
        let name = format!("{:032x}.dxil", xxh3_128(&container));
        let blob = format!(
            "{}/{name}",
            folder.file_name().unwrap_or_default().display()
        );
        gathered.compiled[shader].add(index, blob, reflection);
        let named = job.named_outputs();
        gathered.named_outputs.extend(
            files
                .iter()
                .map(|(path, _)| path.clone())
                .filter(|path| named.contains(path)),
        );
        gathered.files.extend(files);
        drop(gathered);
        Ok(store::update(vec![(folder.join(name), container)])?)
    }

    fn gathered(&self) -> std::sync::MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
