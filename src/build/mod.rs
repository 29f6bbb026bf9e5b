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
//! Cargo does not optimise build dependencies unless asked to. `docs/build-script.md` has the lines
//! that ask.

mod agreement;
mod cargo;
mod entry;
mod interface;
mod keys;
mod layouts;
mod module;
mod names;
mod run;
mod structs;
mod wgpu;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use self::run::{Run, Task};
use crate::batch::permutations::{Axes, Axis, Choice};
use crate::batch::targets::Targets;
use crate::failure::{self, error};
use crate::{Diagnostic, Error, Target};

/// Shaders to compile, with their flags and permutations.
///
/// A setting that comes before the first [`shader`](Self::shader) applies to every shader. One that
/// comes after a `shader` applies only to that shader.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    common: Recipe,
    shaders: Vec<Recipe>,
    derives: Vec<String>,
    is_for_wgpu: bool,
}

type Filter = Arc<dyn Fn(&Permutation) -> bool + Send + Sync>;

#[derive(Clone, Default)]
struct Recipe {
    name: String,
    file: PathBuf,
    arguments: Vec<String>,
    targets: Targets,
    axes: Axes<i64>,
    /// For each axis whose values have names.
    value_names: BTreeMap<String, Vec<String>>,
    skips: Vec<Filter>,
    pipeline: Option<String>,
    dynamic_buffers: BTreeSet<String>,
}

impl Recipe {
    fn describe(&self, permutation: usize) -> String {
        self.axes
            .describe(&self.file.to_string_lossy(), permutation)
    }

    /// `cause`, as an error of this shader.
    fn blame(&self, cause: &Diagnostic) -> Box<Diagnostic> {
        error(format!("{}: {}", self.file.display(), cause.message))
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            file,
            arguments,
            targets,
            axes,
            ..
        } = self;
        write!(f, "{file:?} {arguments:?} {targets:?} {axes:?}")
    }
}

/// One value for each axis. Index it by the axis's name, which must exist.
#[derive(Debug)]
pub struct Permutation<'a>(Vec<Choice<'a, i64>>);

impl std::ops::Index<&str> for Permutation<'_> {
    type Output = i64;

    fn index(&self, axis: &str) -> &i64 {
        match self.0.iter().find(|choice| choice.name == axis) {
            Some(choice) => choice.value,
            None => panic!("there is no axis '{axis}'"),
        }
    }
}

/// How much work [`Build::emit`] did, in permutations. One counts once for each of its targets.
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
        let mut recipe = self.common.clone();
        recipe.file = file.into();
        let stem = recipe.file.file_stem().unwrap_or_default().display();
        recipe.name = names::snake_case(&format!("{stem} {entry}"));
        recipe.arguments.extend(["-T".into(), profile.into()]);
        if !entry.is_empty() {
            recipe.arguments.extend(["-E".into(), entry.into()]);
        }
        self.shaders.push(recipe);
        self
    }

    /// Gives the last shader's module another name.
    pub fn name(self, name: &str) -> Self {
        self.edit(|recipe| recipe.name = names::identifier(name))
    }

    /// Adds dxc's flags.
    pub fn args(self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let flags = flags.into_iter().map(|flag| flag.as_ref().to_owned());
        self.edit(|recipe| recipe.arguments.extend(flags))
    }

    /// Compiles for each of `targets`, instead of for DXIL alone.
    ///
    /// A buffer has one struct, so it is an error if the targets lay it out differently.
    pub fn targets(self, targets: impl IntoIterator<Item = Target>) -> Self {
        self.edit(|recipe| recipe.targets.choose(targets))
    }

    /// Adds flags that only `target` gets, such as `-fvk-t-shift`. They follow all the others.
    pub fn args_for(
        self,
        target: Target,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let flags = flags.into_iter().map(|flag| flag.as_ref().to_owned());
        self.edit(|recipe| recipe.targets.add_flags(target, flags))
    }

    /// Looks for includes in `folder`.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.args(["-I", &folder.as_ref().to_string_lossy()])
    }

    /// Compiles once for each of `values`, with the macro `name` defined as it.
    /// In WGSL and SPIR-V it sets the override or specialization constant `name`, which must exist.
    pub fn axis(self, name: &str, values: impl IntoIterator<Item = impl Into<i64>>) -> Self {
        let axis = Axis {
            name: name.into(),
            values: values.into_iter().map(Into::into).collect(),
        };
        self.edit(|recipe| recipe.axes.0.push(axis))
    }

    /// Like [`axis`](Self::axis), with a name for each value: `[("Low", 0), ("High", 2)]` gives
    /// `Quality::Low` and `Quality::High`. The shader still sees the numbers.
    pub fn named_axis<'a>(
        self,
        name: &str,
        values: impl IntoIterator<Item = (&'a str, impl Into<i64>)>,
    ) -> Self {
        let owned = values
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()));
        let (names, values): (_, Vec<i64>) = owned.unzip();
        self.axis(name, values)
            .edit(|recipe| _ = recipe.value_names.insert(name.into(), names))
    }

    /// Leaves out the permutations for which `unwanted` holds.
    pub fn skip(self, unwanted: impl Fn(&Permutation) -> bool + Send + Sync + 'static) -> Self {
        self.edit(|recipe| recipe.skips.push(Arc::new(unwanted)))
    }

    /// Has every struct of buffer contents derive more traits, such as `bytemuck::Pod` and
    /// `bytemuck::Zeroable`.
    pub fn derive(mut self, traits: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.derives.extend(traits.into_iter().map(Into::into));
        self
    }

    /// Compiles every shader for wgpu 31, and generates what that needs to load and bind it. The
    /// shaders must be HLSL, and the crate must depend on `wgpu`.
    ///
    /// This chooses both targets. To build only one, call [`targets`](Self::targets) afterwards.
    pub fn wgpu(mut self) -> Self {
        self.is_for_wgpu = true;
        for recipe in self.shaders.iter_mut().chain([&mut self.common]) {
            recipe.targets.choose([Target::Dxil, Target::Spirv]);
        }
        self
    }

    /// Under [`wgpu`](Self::wgpu), gives one pipeline layout to all shaders with this `name`.
    ///
    /// Otherwise the graphics stages from one file share a layout, and each compute shader has its
    /// own.
    pub fn pipeline(self, name: &str) -> Self {
        self.edit(|recipe| recipe.pipeline = Some(name.into()))
    }

    /// Under [`wgpu`](Self::wgpu), binds the buffer called `name` with a dynamic offset.
    pub fn dynamic_offset(self, name: &str) -> Self {
        self.edit(|recipe| _ = recipe.dynamic_buffers.insert(name.into()))
    }

    fn edit(mut self, change: impl FnOnce(&mut Recipe)) -> Self {
        change(self.shaders.last_mut().unwrap_or(&mut self.common));
        self
    }

    /// Compiles what has changed, and writes the module to `path`, which is relative to `OUT_DIR`.
    ///
    /// Cargo is told of every warning and of every file that was read. The error holds all
    /// failures.
    pub fn emit(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        let path = cargo::out_dir().join(path);
        let tasks = self.tasks().map_err(|error| Error::new(*error))?;
        let started = Instant::now();
        let mut run = Run::new(self, &path);
        run.perform(&tasks);
        let summary = run.finish()?;
        cargo::advise_optimizing(summary, started.elapsed());
        Ok(summary)
    }

    /// The permutations that are not skipped, for each of their targets.
    fn tasks(&self) -> failure::Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for (shader, recipe) in self.shaders.iter().enumerate() {
            let name = &recipe.name;
            if self.shaders[..shader]
                .iter()
                .any(|earlier| earlier.name == *name)
            {
                let message =
                    format!("two shaders are called '{name}'; rename one with Build::name");
                return Err(error(message));
            }
            if !self.is_for_wgpu
                && (recipe.pipeline.is_some() || !recipe.dynamic_buffers.is_empty())
            {
                let message = "Build::pipeline and Build::dynamic_offset need Build::wgpu";
                return Err(recipe.blame(&error(message)));
            }
            let targets = recipe.targets.list();
            if targets.is_empty() {
                return Err(recipe.blame(&error("the shader has no target")));
            }
            let count = recipe.axes.count().map_err(|cause| recipe.blame(&cause))?;
            for permutation in 0..count {
                let values = Permutation(recipe.axes.nth(permutation));
                if !recipe.skips.iter().any(|is_unwanted| is_unwanted(&values)) {
                    tasks.extend(targets.iter().map(|&target| Task {
                        shader,
                        permutation,
                        target,
                    }));
                }
            }
        }
        Ok(tasks)
    }
}
