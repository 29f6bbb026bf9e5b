//! The TOML file that lists shaders, and the jobs that it stands for.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use frontend::hlsl::{SourceCache, normalize};
use midend::source::{SourceFile, SourceMap, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::batch::permutations::Axes;
use crate::job::outputs::is_folder;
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
        let mut manifest = Self { files, source, shaders: Vec::new(), job_count: 0 };
        let refusal =
            |error: toml::de::Error| manifest.error(error.span().unwrap_or_default(), error.message());
        let document = toml::de::DeTable::parse(&manifest.source.text).map_err(refusal)?;
        if document.get_ref().contains_key("version") {
            let Heading { version } =
                Heading::deserialize(toml::de::Deserializer::from(document.clone())).map_err(refusal)?;
            if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
                let message = format!("this shaderc-rs reads manifests of version {VERSION}, not {version}");
                return Err(manifest.error(version.span(), &message));
            }
        }
        let contents = Contents::deserialize(toml::de::Deserializer::from(document)).map_err(refusal)?;

        for Table { file, args, output, permutations } in contents.shader {
            let axes = Axes(permutations.into_iter().collect());
            let count = axes.count().map_err(|problem| manifest.error(file.span(), &problem))?;
            let args = contents.args.iter().cloned().chain(args).collect();
            manifest.shaders.push(Shader { file, args, output, axes, first: manifest.job_count });
            manifest.job_count += count;
        }
        if manifest.shaders.is_empty() {
            return Err(manifest.error(0..0, "the manifest has no [[shader]]"));
        }
        manifest.check_outputs().map(|()| manifest)
    }

    pub fn job(&self, index: usize) -> Result<Job, Box<Diagnostic>> {
        let shader = self.shader(index);
        let values = shader.axes.nth(index - shader.first);
        let fill = |text: &str| {
            let replace = |text: String, (name, value): &(&str, &Setting)| {
                text.replace(&format!("{{{name}}}"), &value.to_string())
            };
            if text.contains('{') { values.iter().fold(text.to_owned(), replace) } else { text.to_owned() }
        };
        // A manifest must mean the same on every host.
        let path = |text: &str| fill(text).replace('\\', "/");

        let refusal = |message: &str| self.error(shader.file.span(), message);
        let output = shader.output.as_deref().map(path);
        if let Some((name, _)) =
            output.as_deref().and_then(|output| output.split_once('{')?.1.split_once('}'))
        {
            return Err(refusal(&format!("the output has {{{name}}}, which is not among the permutations")));
        }
        let arguments = shader.args.iter().map(|argument| fill(argument));
        let arguments = arguments.chain(output.into_iter().flat_map(|output| ["-Fo".into(), output]));
        let job = Job::parse(Some(path(shader.file.get_ref()).into()), arguments, self.files)
            .map_err(|error| refusal(&error.to_string()))?;
        if job.outputs.products().next().is_none() {
            return Err(refusal("the shader has no output"));
        }
        Ok(values.iter().fold(job, |job, (name, value)| job.with_define(*name, value)))
    }

    /// The error that follows the diagnostics of a job that failed.
    pub fn failure(&self, index: usize) -> Diagnostic {
        *self.error(self.shader(index).file.span(), &format!("cannot build {}", self.describe(index)))
    }

    fn describe(&self, index: usize) -> String {
        let shader = self.shader(index);
        shader.axes.describe(shader.file.get_ref(), index - shader.first)
    }

    fn shader(&self, index: usize) -> &Shader {
        &self.shaders[self.shaders.partition_point(|shader| shader.first <= index) - 1]
    }

    fn check_outputs(&self) -> Result<(), Box<Diagnostic>> {
        let here = std::env::current_dir().unwrap_or_default();
        let identity = |path: &Path| -> PathBuf {
            let path = normalize(&here.join(path));
            if cfg!(any(windows, target_os = "macos")) {
                path.as_os_str().to_ascii_lowercase().into()
            } else {
                path
            }
        };
        let mut writers = HashMap::new();
        for (index, job) in (0..self.job_count).filter_map(|index| Some((index, self.job(index).ok()?))) {
            let rule = job.outputs.rule_file(&job.file);
            for path in job
                .outputs
                .products()
                .chain(&rule)
                .chain(&job.outputs.diagnostics)
                .filter(|path| !is_folder(path))
            {
                if let Some(earlier) =
                    writers.insert(identity(path), index).filter(|&earlier| earlier != index)
                {
                    let [first, second] = [earlier, index].map(|index| self.describe(index));
                    let message = format!("two jobs write '{}': {first} and {second}", path.display());
                    return Err(self.error(self.shader(index).file.span(), &message));
                }
            }
        }
        Ok(())
    }

    fn error(&self, bytes: std::ops::Range<usize>, message: &str) -> Box<Diagnostic> {
        let mut sources = SourceMap::default();
        let span = |base| Span { start: base + bytes.start as u32, end: base + bytes.end as u32 };
        let span = sources.add_file(self.source.clone(), Span::NONE).map_or(Span::NONE, span);
        Box::new(Diagnostic::new(midend::diagnostic::Diagnostic::error(span, message), &sources))
    }
}
