//! What to compile and how, read from dxc's arguments.

mod conflicts;
mod draft;
pub(crate) mod flags;
pub(crate) mod outputs;
mod refusals;
mod response;
mod warnings;

use std::fmt;
use std::path::{Path, PathBuf};

use backend::dxil;
use frontend::hlsl::{self, SourceCache};
use frontend::spirv::{self, Origin, Setting};
use midend::pipeline;

use self::draft::Draft;
pub(crate) use self::outputs::Outputs;
pub(crate) use self::warnings::Warnings;
use crate::language::Language;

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
    /// Warnings about the arguments themselves.
    pub(crate) notices: Vec<midend::diagnostic::Diagnostic>,
    pub(crate) outputs: Outputs,
    /// What takes the place of the branch marks in the `PRIV` part.
    pub(crate) private: Option<Private>,
    pub(crate) validates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Shader,
    RootSignature,
    Preprocessed,
}

#[derive(Clone, Debug)]
pub(crate) enum Private {
    File(PathBuf),
    DebugInformation,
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
    pub fn from_args(
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ArgumentError> {
        Self::parse(None, arguments, &SourceCache::default())
    }

    /// Response files come from `files`.
    pub(crate) fn parse(
        file: Option<PathBuf>,
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
        files: &SourceCache,
    ) -> Result<Self, ArgumentError> {
        let mut draft = Draft::new(file);
        let mut arguments = arguments
            .into_iter()
            .map(|argument| argument.as_ref().to_owned())
            .fuse();
        let outcome = draft.read(&mut arguments, files, 0);
        // The flag that chooses the error's format may come after the faulty one.
        while draft.read(&mut arguments, files, 0).is_err() {}
        let format = draft.job.outputs.format;
        outcome
            .and_then(|()| draft.finish(files))
            .map_err(|message| ArgumentError { message, format })
    }

    /// The same job with one more macro defined. In WGSL and SPIR-V this sets the constant of that name.
    #[must_use]
    pub fn with_define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.define(name.into(), value.to_string(), Origin::Define);
        self
    }

    pub(crate) fn define(&mut self, name: String, value: String, origin: Origin) {
        if let Some(debug) = &mut self.target.debug {
            debug.defines.push(format!("{name}={value}"));
        }
        self.source.defines.push((name.clone(), value.clone()));
        self.spirv.constants.push(Setting {
            key: name,
            value,
            origin,
        });
    }

    /// The same job with a value for a specialization constant of SPIR-V or an override of WGSL,
    /// which `key` names by its number or its name. This is `--constant key=value`.
    #[must_use]
    pub fn with_constant(mut self, key: impl ToString, value: impl ToString) -> Self {
        let setting = Setting {
            key: key.to_string(),
            value: value.to_string(),
            origin: Origin::Constant,
        };
        self.spirv.constants.push(setting);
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

    /// The files that the arguments name as inputs.
    #[cfg(feature = "cli")]
    pub(crate) fn named_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let private = match &self.private {
            Some(Private::File(path)) => Some(path),
            _ => None,
        };
        std::iter::once(&self.file)
            .chain(&self.outputs.response_files)
            .chain(private)
    }

    /// The files that the arguments name as outputs. A PDB file that is named by its hash is not among them.
    pub(crate) fn named_outputs(&self) -> Vec<PathBuf> {
        let products = self
            .outputs
            .products()
            .chain(&self.outputs.diagnostics)
            .cloned();
        products
            .chain(self.outputs.rule_file(&self.file))
            .filter(|path| !outputs::is_folder(path))
            .collect()
    }
}

pub(crate) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
