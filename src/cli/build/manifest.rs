//! The TOML file that lists shaders, and the jobs that it stands for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use frontend::hlsl::SourceCache;
use frontend::spirv::Origin;
use midend::source::{SourceFile, SourceMap, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::batch::idle_axes::IdleAxes;
use crate::batch::permutations::Axes;
use crate::protect::{self, Identity, Protected};
use crate::{Diagnostic, Job};

const VERSION: u32 = 1;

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
    #[serde(default)]
    shader: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    file: Spanned<String>,
    #[serde(default)]
    args: Vec<String>,
    output: Option<String>,
    #[serde(default)]
    permutations: BTreeMap<String, Vec<Setting>>,
}

#[derive(Deserialize, PartialEq)]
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
    output: Option<String>,
    axes: Axes<Setting>,
    /// The axes that stand in `file` or `args`, and so need no macro or constant to have an effect.
    placeholders: Vec<String>,
    idle_axes: IdleAxes,
    /// The number of its first job.
    first: usize,
}

/// Jobs are numbered through all shaders, and made only when asked for.
pub struct Manifest<'a> {
    /// Response files are read through this, and so once, and are watched.
    files: &'a SourceCache,
    source: Arc<SourceFile>,
    shaders: Vec<Shader>,
    pub job_count: usize,
}

impl<'a> Manifest<'a> {
    pub fn parse(source: Arc<SourceFile>, files: &'a SourceCache) -> Result<Self, Box<Diagnostic>> {
        let mut manifest = Self {
            files,
            source,
            shaders: Vec::new(),
            job_count: 0,
        };
        let refusal = |error: toml::de::Error| {
            manifest.error(error.span().unwrap_or_default(), error.message())
        };
        let document = toml::de::DeTable::parse(&manifest.source.text).map_err(refusal)?;
        if document.get_ref().contains_key("version") {
            let Heading { version } =
                Heading::deserialize(toml::de::Deserializer::from(document.clone()))
                    .map_err(refusal)?;
            if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
                let message =
                    format!("this shaderc-rs reads manifests of version {VERSION}, not {version}");
                return Err(manifest.error(version.span(), &message));
            }
        }
        let contents =
            Contents::deserialize(toml::de::Deserializer::from(document)).map_err(refusal)?;

        for Table {
            file,
            args,
            output,
            permutations,
        } in contents.shader
        {
            let axes = Axes(permutations.into_iter().collect());
            let count = axes
                .count()
                .map_err(|problem| manifest.error(file.span(), &problem))?;
            let args: Vec<_> = contents.args.iter().cloned().chain(args).collect();
            let (placeholders, plain): (Vec<_>, Vec<_>) =
                axes.0.iter().map(|axis| axis.0.clone()).partition(|name| {
                    args.iter()
                        .chain([file.get_ref()])
                        .any(|text| text.contains(&format!("{{{name}}}")))
                });
            let idle_axes = IdleAxes::new(plain.iter());
            let first = manifest.job_count;
            manifest.shaders.push(Shader {
                file,
                args,
                output,
                axes,
                placeholders,
                idle_axes,
                first,
            });
            manifest.job_count += count;
        }
        if manifest.shaders.is_empty() {
            return Err(manifest.error(0..0, "the manifest has no [[shader]]"));
        }
        manifest.check_outputs().map(|()| manifest)
    }

    pub fn job(&self, index: usize) -> Result<Job, Box<Diagnostic>> {
        let shader = self.shader(index);
        let refusal = |message: &str| self.error(shader.file.span(), message);
        let output = shader
            .output
            .as_deref()
            .map(|output| self.path(output, index));
        if let Some((name, _)) = output
            .as_deref()
            .and_then(|output| output.split_once('{')?.1.split_once('}'))
        {
            return Err(refusal(&format!(
                "the output has {{{name}}}, which is not among the permutations"
            )));
        }
        let arguments = shader
            .args
            .iter()
            .map(|argument| self.fill(argument, index));
        let arguments =
            arguments.chain(output.into_iter().flat_map(|output| ["-Fo".into(), output]));
        let mut job = Job::parse(Some(self.source_file(index)), arguments, self.files)
            .map_err(|error| refusal(&error.to_string()))?;
        if job.outputs.products().next().is_none() {
            return Err(refusal("the shader has no output"));
        }
        for (name, value) in shader.axes.nth(index - shader.first) {
            let is_placeholder = shader.placeholders.iter().any(|other| other == name);
            let origin = if is_placeholder {
                Origin::Placeholder
            } else {
                Origin::Axis
            };
            job.define(name.to_owned(), value.to_string(), origin);
        }
        Ok(job)
    }

    pub fn source_file(&self, index: usize) -> PathBuf {
        self.path(self.shader(index).file.get_ref(), index).into()
    }

    /// `text` with the values of job `index` for each `{KEY}`.
    fn fill(&self, text: &str, index: usize) -> String {
        let shader = self.shader(index);
        let mut text = text.to_owned();
        if text.contains('{') {
            for (name, value) in shader.axes.nth(index - shader.first) {
                text = text.replace(&format!("{{{name}}}"), &value.to_string());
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
        for Shader {
            file, idle_axes, ..
        } in &self.shaders
        {
            for warning in idle_axes.warnings(file.get_ref()) {
                warnings.push(Diagnostic {
                    location: self.error(file.span(), "").location,
                    ..warning
                });
            }
        }
        warnings
    }

    /// The error that follows the diagnostics of a job that failed.
    pub fn failure(&self, index: usize) -> Diagnostic {
        *self.error(
            self.shader(index).file.span(),
            &format!("cannot build {}", self.describe(index)),
        )
    }

    fn describe(&self, index: usize) -> String {
        let shader = self.shader(index);
        shader
            .axes
            .describe(shader.file.get_ref(), index - shader.first)
    }

    fn shader(&self, index: usize) -> &Shader {
        &self.shaders[self.shaders.partition_point(|shader| shader.first <= index) - 1]
    }

    /// Refuses a file that is written twice, or is named as an input too. Includes are not known yet.
    fn check_outputs(&self) -> Result<(), Box<Diagnostic>> {
        let mut inputs = HashSet::from([PathBuf::from(&self.source.name)]);
        let mut writers = HashMap::new();
        for index in 0..self.job_count {
            let Ok(job) = self.job(index) else {
                let responses = self
                    .shader(index)
                    .args
                    .iter()
                    .filter_map(|argument| argument.strip_prefix('@'));
                inputs.extend(responses.map(|name| self.fill(name, index).into()));
                inputs.insert(self.source_file(index));
                continue;
            };
            inputs.extend(job.named_inputs().cloned());
            for path in job.named_outputs() {
                let Some(identity) = Identity::of(&path) else {
                    continue;
                };
                let Some((earlier, path)) = writers.insert(identity, (index, path)) else {
                    continue;
                };
                let message = if earlier == index {
                    format!("'{}' is named for two outputs", path.display())
                } else {
                    let [first, second] = [earlier, index].map(|index| self.describe(index));
                    format!("two jobs write '{}': {first} and {second}", path.display())
                };
                return Err(self.error(self.shader(index).file.span(), &message));
            }
        }
        match Protected::new(inputs)
            .identities()
            .filter_map(|input| writers.get(input))
            .min()
        {
            Some((index, path)) => Err(self.error(
                self.shader(*index).file.span(),
                &protect::overwrite_error(path, "this build"),
            )),
            None => Ok(()),
        }
    }

    fn error(&self, bytes: std::ops::Range<usize>, message: &str) -> Box<Diagnostic> {
        let mut sources = SourceMap::default();
        let span = |base| Span {
            start: base + bytes.start as u32,
            end: base + bytes.end as u32,
        };
        let span = sources
            .add_file(self.source.clone(), Span::NONE)
            .map_or(Span::NONE, span);
        Box::new(Diagnostic::new(
            midend::diagnostic::Diagnostic::error(span, message),
            &sources,
        ))
    }
}
