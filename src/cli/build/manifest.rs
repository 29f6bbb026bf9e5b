//! The TOML file that lists shaders, and the jobs that it stands for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use frontend::vulkan::Origin;
use midend::source::{SourceFile, SourceMap, Span};
use serde::Deserialize;
use shaderc_core::diagnostic;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use crate::batch::idle_axes::IdleAxes;
use crate::batch::permutations::{Axes, Axis, Choice};
use crate::batch::targets::Targets;
use crate::failure::Result;
use crate::path_cache::PathCache;
use crate::protect::{self, OutputFolders, Protected};
use crate::{Diagnostic, Job, Location, Target};

const VERSION: u32 = 1;

/// Stands for the extension of a job's target.
const EXTENSION: &str = "{ext}";

/// What every version has in common.
#[derive(Deserialize)]
struct Heading {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    args: Vec<String>,
    targets: Option<Vec<Target>>,
    #[serde(default)]
    dxil_args: Vec<String>,
    #[serde(default)]
    spirv_args: Vec<String>,
    #[serde(default)]
    shader: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    file: Spanned<String>,
    #[serde(default)]
    args: Vec<String>,
    targets: Option<Vec<Target>>,
    #[serde(default)]
    dxil_args: Vec<String>,
    #[serde(default)]
    spirv_args: Vec<String>,
    output: Option<String>,
    #[serde(default)]
    permutations: BTreeMap<String, Vec<Setting>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
enum Setting {
    Switch(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => write!(f, "{}", u8::from(*on)),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

struct Shader {
    file: Spanned<String>,
    args: Vec<String>,
    targets: Targets,
    output: Option<String>,
    axes: Axes<Setting>,
    /// The axes that stand in `file` or `args`, and so need no macro or constant to have an effect.
    placeholders: Vec<String>,
    idle_axes: IdleAxes,
    /// The number of its first job. Each permutation has one for each target.
    first: usize,
}

impl Shader {
    fn permutation(&self, job: usize) -> usize {
        (job - self.first) / self.targets.list().len()
    }

    fn target(&self, job: usize) -> Target {
        let targets = self.targets.list();
        targets[(job - self.first) % targets.len()]
    }
}

/// `outer`, with what the three keys about targets say.
fn refine(
    mut outer: Targets,
    chosen: Option<Vec<Target>>,
    dxil_args: Vec<String>,
    spirv_args: Vec<String>,
) -> Targets {
    if let Some(chosen) = chosen {
        outer.choose(chosen);
    }
    outer.add_flags(Target::Dxil, dxil_args);
    outer.add_flags(Target::Spirv, spirv_args);
    outer
}

/// Jobs are numbered through all shaders, and made only when asked for.
pub struct Manifest<'a> {
    /// Response files are read through this, and so once, and are watched.
    files: &'a PathCache,
    source: Arc<SourceFile>,
    shaders: Vec<Shader>,
    pub job_count: usize,
    pub output_folders: OutputFolders,
}

impl<'a> Manifest<'a> {
    pub fn parse(source: Arc<SourceFile>, files: &'a PathCache) -> Result<Self> {
        let mut manifest = Self {
            files,
            source,
            shaders: Vec::new(),
            job_count: 0,
            output_folders: OutputFolders::default(),
        };
        let contents = manifest.contents()?;
        let targets = refine(
            Targets::default(),
            contents.targets,
            contents.dxil_args,
            contents.spirv_args,
        );
        for table in contents.shader {
            manifest.add_shader(table, &contents.args, targets.clone())?;
        }
        if manifest.shaders.is_empty() {
            return Err(manifest.error(0..0, "the manifest has no [[shader]]"));
        }
        manifest.check_outputs()?;
        Ok(manifest)
    }

    fn contents(&self) -> Result<Contents> {
        let refusal =
            |error: toml::de::Error| self.error(error.span().unwrap_or_default(), error.message());
        let document = DeTable::parse(&self.source.text).map_err(refusal)?;
        // A later version may have keys that this one would complain of first.
        if document.get_ref().contains_key("version") {
            let heading =
                Heading::deserialize(Deserializer::from(document.clone())).map_err(refusal)?;
            if let Some(version) = heading.version
                && *version.get_ref() != VERSION
            {
                let message =
                    format!("this shaderc-rs reads manifests of version {VERSION}, not {version}");
                return Err(self.error(version.span(), &message));
            }
        }
        Contents::deserialize(Deserializer::from(document)).map_err(refusal)
    }

    fn add_shader(&mut self, table: Table, common_args: &[String], targets: Targets) -> Result {
        let file = table.file;
        let targets = refine(targets, table.targets, table.dxil_args, table.spirv_args);
        if targets.list().is_empty() {
            return Err(self.error(file.span(), "the shader has no target"));
        }
        let permutations = table.permutations.into_iter();
        let axes = Axes(
            permutations
                .map(|(name, values)| Axis { name, values })
                .collect(),
        );
        let count = axes
            .count()
            .map_err(|cause| self.error(file.span(), &cause.message))?;
        let args = [common_args, &table.args].concat();
        let is_placeholder = |name: &String| {
            let own = targets
                .list()
                .iter()
                .flat_map(|&target| targets.flags(target));
            let mut texts = args
                .iter()
                .chain([file.get_ref()])
                .map(String::as_str)
                .chain(own);
            texts.any(|text| text.contains(&format!("{{{name}}}")))
        };
        let (placeholders, plain) = axes.names().cloned().partition(is_placeholder);
        let job_count = count * targets.list().len();
        self.shaders.push(Shader {
            file,
            args,
            targets,
            output: table.output,
            axes,
            placeholders,
            idle_axes: IdleAxes::new(plain),
            first: self.job_count,
        });
        self.job_count += job_count;
        Ok(())
    }

    pub fn job(&self, index: usize) -> Result<Job> {
        let shader = self.shader(index);
        let refusal = |message: &str| self.error(shader.file.span(), message);
        let mut words = self.words(index);
        if let Some(output) = &shader.output {
            let output = self.path(output, index);
            if let Some((_, rest)) = output.split_once('{')
                && let Some((name, _)) = rest.split_once('}')
            {
                let message =
                    format!("the output has {{{name}}}, which is not among the permutations");
                return Err(refusal(&message));
            }
            words.extend(["-Fo".into(), output]);
        }
        let mut job = Job::parse(Some(self.source_file(index)), words, self.files)
            .map_err(|error| refusal(&error.to_string()))?;
        // Where nothing speaks of targets, `args` alone choose one.
        if !shader.targets.is_unset() {
            Targets::check(&job, shader.target(index)).map_err(refusal)?;
        }
        if job.arguments.outputs.products().next().is_none() {
            return Err(refusal("the shader has no output"));
        }
        for Choice { name, value } in shader.axes.nth(shader.permutation(index)) {
            let is_placeholder = shader.placeholders.iter().any(|other| other == name);
            let origin = if is_placeholder {
                Origin::Placeholder
            } else {
                Origin::Axis
            };
            job.arguments
                .options
                .define(name.to_owned(), value.to_string(), origin);
        }
        Ok(job)
    }

    /// The first job of each shader, and then others from all over, up to `most` for a shader.
    pub fn some_jobs(&self, most: usize) -> Vec<Result<Job>> {
        let mut indices: Vec<_> = self.shaders.iter().map(|shader| shader.first).collect();
        let ends = indices[1..].iter().copied().chain([self.job_count]);
        let mut others = Vec::new();
        for (shader, end) in self.shaders.iter().zip(ends) {
            // The last permutation has every switch on.
            let step = (end - shader.first).div_ceil(most).max(1);
            others.extend((shader.first + 1..end).rev().step_by(step));
        }
        indices.append(&mut others);
        indices.into_iter().map(|index| self.job(index)).collect()
    }

    /// The flags of job `index`, but for its output.
    fn words(&self, index: usize) -> Vec<String> {
        let shader = self.shader(index);
        let shared = shader.args.iter().map(String::as_str);
        let all = shared.chain(shader.targets.flags(shader.target(index)));
        all.map(|word| self.fill(word, index)).collect()
    }

    pub fn source_file(&self, index: usize) -> PathBuf {
        self.path(self.shader(index).file.get_ref(), index).into()
    }

    /// `text` with the values of job `index` for each `{KEY}` and for `{ext}`.
    fn fill(&self, text: &str, index: usize) -> String {
        let shader = self.shader(index);
        let mut text = text.to_owned();
        if text.contains('{') {
            for Choice { name, value } in shader.axes.nth(shader.permutation(index)) {
                text = text.replace(&format!("{{{name}}}"), &value.to_string());
            }
            if !shader.targets.is_unset() {
                text = text.replace(EXTENSION, shader.target(index).extension());
            }
        }
        text
    }

    /// A manifest must mean the same on every host.
    fn path(&self, text: &str, index: usize) -> String {
        self.fill(text, index).replace('\\', "/")
    }

    pub fn idle_axes(&self, index: usize) -> &IdleAxes {
        &self.shader(index).idle_axes
    }

    /// What there is to say of the axes, once all jobs are done.
    pub fn axis_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for shader in &self.shaders {
            for mut warning in shader.idle_axes.warnings(shader.file.get_ref()) {
                warning.location = self.error(shader.file.span(), "").location;
                warnings.push(warning);
            }
        }
        warnings
    }

    /// Where the manifest lists the shader of a job.
    pub fn location(&self, index: usize) -> Option<Location> {
        self.error(self.shader(index).file.span(), "").location
    }

    pub fn describe(&self, index: usize) -> String {
        let shader = self.shader(index);
        let job = shader
            .axes
            .describe(shader.file.get_ref(), shader.permutation(index));
        shader.targets.describe(job, shader.target(index))
    }

    fn shader(&self, index: usize) -> &Shader {
        &self.shaders[self.shaders.partition_point(|shader| shader.first <= index) - 1]
    }

    /// Refuses a file that is written twice, or is named as an input too. Includes are not known
    /// yet.
    fn check_outputs(&self) -> Result {
        let mut inputs = HashSet::from([PathBuf::from(&self.source.name)]);
        let mut writers = HashMap::new();
        for index in 0..self.job_count {
            let Ok(job) = self.job(index) else {
                let words = self.words(index);
                let responses = words.iter().filter_map(|word| word.strip_prefix('@'));
                inputs.extend(responses.map(PathBuf::from));
                inputs.insert(self.source_file(index));
                continue;
            };
            inputs.extend(job.arguments.named_inputs().cloned());
            for path in job.arguments.named_outputs() {
                let Some(identity) = self.output_folders.identity(&path) else {
                    continue;
                };
                let Some((earlier, path)) = writers.insert(identity, (index, path)) else {
                    continue;
                };
                let message = if earlier == index {
                    protect::named_twice_error(&path).message
                } else {
                    let [first, second] = [earlier, index].map(|index| self.describe(index));
                    format!("two jobs write '{}': {first} and {second}", path.display())
                };
                return Err(self.error(self.shader(index).file.span(), &message));
            }
        }
        let protected = Protected::new(inputs);
        let overwriters = protected
            .identities()
            .filter_map(|input| writers.get(input));
        if let Some((index, path)) = overwriters.min() {
            let refusal = protect::overwrite_error(path, "this build");
            return Err(self.error(self.shader(*index).file.span(), &refusal.message));
        }
        Ok(())
    }

    fn error(&self, bytes: Range<usize>, message: &str) -> Box<Diagnostic> {
        let mut sources = SourceMap::default();
        let span = |base| Span {
            start: base + bytes.start as u32,
            end: base + bytes.end as u32,
        };
        let span = sources
            .add_file(self.source.clone(), Span::NONE)
            .map_or(Span::NONE, span);
        Box::new(diagnostic::locate(
            midend::diagnostic::Diagnostic::error(span, message),
            &sources,
        ))
    }
}
