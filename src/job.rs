//! What to compile and how, read from dxc's arguments.

use std::fmt;
use std::path::{Path, PathBuf};

use frontend::vulkan::Origin;
use shaderc_core::{Arguments, Includes, Language, Request, Source, arguments};

use crate::path_cache::PathCache;
use crate::{Target, glslang};

/// One source file with the options to compile it with.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) arguments: Arguments,
}

/// Arguments that make no [`Job`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentError(pub(crate) arguments::ArgumentError);

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ArgumentError {}

impl Job {
    /// A job for `file`, with dxc's flags, such as `["-T", "ps_6_0", "-E", "PSMain", "-DFOG=1"]`.
    pub fn new(
        file: impl Into<PathBuf>,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ArgumentError> {
        Self::parse(Some(file.into()), flags, &PathCache::default())
    }

    /// A job from a whole dxc command line, less the program's name.
    pub fn from_args(
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ArgumentError> {
        Self::parse(None, arguments, &PathCache::default())
    }

    /// Response files come from `files`.
    pub(crate) fn parse(
        file: Option<PathBuf>,
        words: impl IntoIterator<Item = impl AsRef<str>>,
        files: &PathCache,
    ) -> Result<Self, ArgumentError> {
        let arguments = Arguments::parse(file, words, files).map_err(ArgumentError)?;
        if arguments.dump.is_some() {
            return Err(ArgumentError(arguments::ArgumentError::not_a_compilation()));
        }
        Ok(Self { arguments })
    }

    /// The same job with one more macro defined. In WGSL and SPIR-V this sets the constant of that
    /// name.
    #[must_use]
    pub fn with_define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.arguments
            .options
            .define(name.into(), value.to_string(), Origin::Define);
        self
    }

    /// The same job with a value for a specialization constant of SPIR-V or an override of WGSL,
    /// which `key` names by its number or its name. This is `--constant key=value`.
    #[must_use]
    pub fn with_constant(mut self, key: impl ToString, value: impl ToString) -> Self {
        self.arguments
            .options
            .set_constant(key.to_string(), value.to_string());
        self
    }

    /// The same job, also making [`Shader::text`](crate::Shader::text).
    #[must_use]
    pub fn with_listing(mut self) -> Self {
        self.arguments.options.dxil.listing = true;
        self
    }

    /// The source file.
    pub fn file(&self) -> &Path {
        &self.arguments.source
    }

    /// What it compiles to.
    pub fn target(&self) -> Target {
        match self.arguments.options.spirv_output {
            Some(_) => Target::Spirv,
            None => Target::Dxil,
        }
    }

    /// The language of its source. One that cannot be read counts as HLSL.
    pub(crate) fn language(&self, files: &PathCache) -> Language {
        if let Some(language) = self.arguments.options.language {
            return language;
        }
        match files.file(self.file()) {
            Ok(file) => Language::by_text(&file.source.text),
            Err(_) => Language::Hlsl,
        }
    }

    /// What to ask of the core.
    pub(crate) fn request<'a>(&'a self, includes: &'a mut dyn Includes) -> Request<'a> {
        let source = Source {
            name: self.file(),
            bytes: None,
        };
        Request {
            glslang: glslang::runner(),
            ..Request::new(source, &self.arguments.options, includes)
        }
    }
}
