//! What to compile and how, read from dxc's arguments.

pub(crate) mod flags;
pub(crate) mod outputs;
mod warnings;

use std::fmt;
use std::path::{Path, PathBuf};

use backend::dxil::{self, DebugOptions};
use frontend::hlsl::{self, SourceCache};
use frontend::spirv;
use midend::pipeline;

use self::flags::Arity;
pub(crate) use self::outputs::Outputs;
use self::warnings::Warnings;
use crate::language::Language;

/// How deeply response files may name each other.
const MAX_RESPONSE_DEPTH: usize = 8;

/// One source file with the options to compile it with.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) file: PathBuf,
    pub(crate) product: Product,
    /// `None` if only the file's text can tell.
    pub(crate) language: Option<Language>,
    pub(crate) source: hlsl::Options,
    /// What only the languages that go through SPIR-V need. The rest is taken from `source`.
    pub(crate) spirv: spirv::Options,
    pub(crate) passes: pipeline::Options,
    pub(crate) target: dxil::Options,
    pub(crate) warnings: Warnings,
    pub(crate) outputs: Outputs,
    pub(crate) validates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Shader,
    RootSignature,
    Preprocessed,
}

/// Arguments that make no [`Job`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentError {
    message: String,
    /// The format that the arguments ask errors to be in.
    pub(crate) format: outputs::DiagnosticFormat,
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ArgumentError {}

impl Job {
    /// A job for `file`, with dxc's flags, such as `["-T", "ps_6_0", "-E", "PSMain", "-DSHADOWS=1"]`.
    pub fn new(
        file: impl Into<PathBuf>,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ArgumentError> {
        Self::parse(Some(file.into()), flags, &SourceCache::default())
    }

    /// A job from a whole dxc command line, less the program's name.
    pub fn from_args(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, ArgumentError> {
        Self::parse(None, arguments, &SourceCache::default())
    }

    /// Response files come from `files`.
    pub(crate) fn parse(
        file: Option<PathBuf>,
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
        files: &SourceCache,
    ) -> Result<Self, ArgumentError> {
        let mut draft = Draft::new(file);
        let mut arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned()).fuse();
        let outcome = draft.read(&mut arguments, files, 0);
        // The flag that chooses the error's format may come after the faulty one.
        while draft.read(&mut arguments, files, 0).is_err() {}
        let format = draft.job.outputs.format;
        outcome.and_then(|()| draft.finish()).map_err(|message| ArgumentError { message, format })
    }

    /// The same job with one more macro defined.
    #[must_use]
    pub fn with_define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        let (name, value) = (name.into(), value.to_string());
        if let Some(debug) = &mut self.target.debug {
            debug.defines.push(format!("{name}={value}"));
        }
        self.source.defines.push((name, value));
        self
    }

    /// The same job with a value for a specialization constant of SPIR-V or an override of WGSL,
    /// which `key` names by its number or its name. This is `--constant key=value`.
    #[must_use]
    pub fn with_constant(mut self, key: impl ToString, value: impl ToString) -> Self {
        self.spirv.constants.push((key.to_string(), value.to_string()));
        self
    }

    /// The same job, also making [`Shader::text`](crate::Shader::text).
    #[must_use]
    pub fn with_listing(mut self) -> Self {
        self.target.listing = true;
        self
    }

    /// The source file.
    pub fn file(&self) -> &Path {
        &self.file
    }
}

/// A job, and the flags that mean something only once all are known.
pub(crate) struct Draft {
    job: Job,
    files: Vec<PathBuf>,
    has_profile: bool,
    has_language_version: bool,
    /// A flag that has been given and that HLSL has no use for.
    spirv_flag: Option<&'static str>,
    preprocess: bool,
    /// The number of files that came before `-P`, which may be followed by its output.
    files_before_preprocess: usize,
    debug: Debug,
    /// The arguments that a debugger needs to compile the shader again.
    recorded: Vec<String>,
}

#[derive(Default)]
struct Debug {
    full: bool,
    slim: bool,
    embed: bool,
    strip: bool,
    hash_source: bool,
}

impl Draft {
    fn new(file: Option<PathBuf>) -> Self {
        let (passes, target, warnings, outputs) = Default::default();
        let source = hlsl::Options::new(Default::default());
        let job = Job {
            file: PathBuf::new(),
            product: Product::Shader,
            language: None,
            source,
            spirv: spirv::Options::default(),
            passes,
            target,
            warnings,
            outputs,
            validates: false,
        };
        let (has_profile, preprocess, files_before_preprocess, debug, recorded) = Default::default();
        Self {
            job,
            files: Vec::from_iter(file),
            has_profile,
            has_language_version: false,
            spirv_flag: None,
            preprocess,
            files_before_preprocess,
            debug,
            recorded,
        }
    }

    fn read(
        &mut self,
        arguments: &mut dyn Iterator<Item = String>,
        files: &SourceCache,
        depth: usize,
    ) -> Result<(), String> {
        while let Some(argument) = arguments.next() {
            if let Some(name) = argument.strip_prefix('@') {
                self.read_response_file(name, files, depth)?;
                continue;
            }
            // A slash starts a flag, unless the argument is a file.
            let slashed = || argument.strip_prefix('/').filter(|_| !Path::new(&argument).is_file());
            let name = argument.strip_prefix("--").or_else(|| argument.strip_prefix('-')).or_else(slashed);
            let Some((flag, joined)) = name.and_then(flags::find) else {
                if argument.starts_with('-') {
                    return Err(flags::refusal(&argument));
                }
                self.files.extend((!argument.is_empty()).then(|| PathBuf::from(&argument)));
                continue;
            };
            let value = match (flag.arity, joined) {
                (Arity::Switch, _) => String::new(),
                (_, Some(joined)) => joined.to_owned(),
                (Arity::Value(what) | Arity::Joinable(what), None) => {
                    arguments.next().ok_or_else(|| format!("'{argument}' must be followed by {what}"))?
                }
            };
            (flag.apply)(self, &value).map_err(|problem| format!("-{}: {problem}", flag.name()))?;
            self.spirv_flag = self.spirv_flag.or((flag.section == flags::SPIRV_SECTION).then(|| flag.name()));
            if flag.shapes_code() && flag.name() != "D" {
                self.recorded.push(format!("-{}", flag.name()));
                self.recorded.extend((flag.arity != Arity::Switch).then_some(value));
            }
        }
        Ok(())
    }

    fn read_response_file(&mut self, name: &str, files: &SourceCache, depth: usize) -> Result<(), String> {
        if depth == MAX_RESPONSE_DEPTH {
            return Err(format!("response files nest more than {MAX_RESPONSE_DEPTH} deep at '{name}'"));
        }
        let path = PathBuf::from(name);
        let file = files
            .source(&path)
            .map_err(|error| format!("cannot read the response file '{name}': {error}"))?;
        self.job.outputs.response_files.push(path);
        self.read(&mut split_words(&file.text).into_iter(), files, depth + 1)
    }

    fn finish(mut self) -> Result<Job, String> {
        let job = &mut self.job;
        if job.source.backward_compatible && !self.has_language_version {
            job.source.language_version = 2016;
        }
        if self.preprocess {
            job.product = Product::Preprocessed;
            if self.files.len() == 2 && job.outputs.preprocessed.is_none() {
                job.outputs.preprocessed = Some(self.files.remove(self.files_before_preprocess.min(1)));
            }
        } else if !self.has_profile {
            return Err("no profile is given; add one, such as -T cs_6_6".into());
        }
        job.file = match &self.files[..] {
            [file] => file.clone(),
            [] => return Err("no source file is given".into()),
            [first, second, ..] => {
                return Err(format!(
                    "one source file is compiled at a time, but '{}' follows '{}'",
                    second.display(),
                    first.display()
                ));
            }
        };
        let is_preprocessed = job.product != Product::Shader || job.source.root_signature_macro.is_some();
        job.language = (job.language.or_else(|| Language::by_extension(&job.file)))
            .or(is_preprocessed.then_some(Language::Hlsl))
            .or(self.spirv_flag.map(|_| Language::Glsl));
        match (job.language, self.spirv_flag) {
            (Some(Language::Hlsl), Some(flag)) => {
                return Err(format!("--{flag} is for SPIR-V, WGSL and GLSL, not for HLSL"));
            }
            (Some(Language::Hlsl), None) => {}
            (Some(other), _) if is_preprocessed => {
                return Err(format!("-P and root signatures are for HLSL, not for {}", other.name()));
            }
            _ => {}
        }
        if job.product == Product::RootSignature {
            let name = job.source.root_signature_macro.take().or(job.source.entry.take());
            job.source.root_signature_macro =
                Some(name.ok_or("name the macro that holds the root signature with -E")?);
        }

        let Debug { full, slim, embed, strip, hash_source } = self.debug;
        let pdb = job.outputs.debug.as_deref();
        if full || slim {
            job.target.debug = Some(DebugOptions {
                embed: !strip && (embed || full && pdb.is_none()),
                hash_source,
                file_name: pdb
                    .filter(|path| !outputs::is_folder(path))
                    .map(|path| path.display().to_string()),
                main_file: job.file.display().to_string(),
                defines: job.source.defines.iter().map(|(name, value)| format!("{name}={value}")).collect(),
                arguments: self.recorded,
            });
        } else if embed || hash_source || pdb.is_some() {
            return Err("-Fd, -Qembed_debug and -Zss need debug information; add -Zi".into());
        }
        Ok(self.job)
    }
}

pub(crate) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Splits at white space outside double quotes. As on Windows, a backslash escapes only a quote.
fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.chars().chain(['\n']))
        .peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '\\' => word.get_or_insert_default().push(characters.next_if_eq(&'"').unwrap_or('\\')),
            _ if character == '\n' || character.is_whitespace() && !quoted => {
                words.extend(word.take());
                quoted = false;
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words
}
