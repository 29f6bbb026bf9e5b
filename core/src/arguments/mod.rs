//! dxc's arguments: what to compile, how, and where the outputs are to go.

mod conflicts;
mod draft;
mod finish;
pub mod flags;
mod paths;
mod refusals;
mod response;
mod spirv;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use midend::source::SourceFile;

use self::draft::Draft;
pub use self::paths::{OutputPaths, is_folder};
use crate::{Language, Options};

/// The name of the source that a command line gives as `-`.
pub const STANDARD_INPUT: &str = "<stdin>";

/// A command line that has been read. The core obeys `options`, and its caller all the rest.
#[derive(Clone, Debug)]
pub struct Arguments {
    /// The file to compile.
    pub source: PathBuf,
    /// How to compile it.
    pub options: Options,
    /// The files to write.
    pub outputs: OutputPaths,
    /// How to print diagnostics.
    pub diagnostic_format: DiagnosticFormat,
    /// `-encoding`.
    pub text_encoding: TextEncoding,
    /// `-H`.
    pub lists_includes: bool,
    /// `-setprivate`. [`finish_shader`](crate::edit::finish_shader) obeys this and the next two.
    pub private_file: Option<PathBuf>,
    /// `-setrootsignature`.
    pub root_signature_file: Option<PathBuf>,
    /// `-verifyrootsignature`.
    pub verified_root_signature_file: Option<PathBuf>,
    /// `-dumpbin`: `source` is a container to strip of this, and `options` mean nothing.
    pub dump: Option<crate::edit::Strip>,
    /// `--validate`.
    pub validates: bool,
    /// `--time-passes`.
    pub times_passes: bool,
    /// The response files that were read.
    pub response_files: Vec<PathBuf>,
    /// The arguments as they were given, with each response file's words after its name.
    pub words: Vec<String>,
}

/// `-fdiagnostics-format`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DiagnosticFormat {
    #[default]
    Clang,
    Msvc,
    Vi,
    Json,
}

/// How a caller of the `dxcompiler` library wants its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextEncoding {
    /// What the command line always writes.
    #[default]
    Utf8,
    /// As `wchar_t`.
    Wide,
}

/// A call of the `dxcompiler` library. Its source is at hand, so its name is only a label: it may
/// be missing, and its extension says nothing of the language.
#[derive(Clone, Debug)]
pub struct Call {
    /// The name, if it does not come among the arguments.
    pub source: Option<PathBuf>,
    /// Whether the caller gets the PDB file, so that `-Zi` need not embed it.
    pub takes_pdb: bool,
}

/// The files that reading a command line may look at.
pub trait ArgumentFiles {
    /// The text of a response file, or of the file that `-P` is about to replace.
    fn text(&self, path: &Path) -> io::Result<Arc<SourceFile>>;

    /// Whether an argument that starts with a slash is a file, and so no flag.
    fn is_file(&self, path: &Path) -> bool;
}

/// For arguments that come through an API, where they cannot name a response file.
pub struct NoFiles;

impl ArgumentFiles for NoFiles {
    fn text(&self, _path: &Path) -> io::Result<Arc<SourceFile>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn is_file(&self, _path: &Path) -> bool {
        false
    }
}

/// Why a command line is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentError {
    message: String,
    /// The format that the command line asks errors to be in.
    pub format: DiagnosticFormat,
}

impl ArgumentError {
    /// For those who only compile, and are given [`Arguments::dump`].
    pub fn not_a_compilation() -> Self {
        Self::new("-dumpbin compiles nothing, so it is only for the command line")
    }

    fn new(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            format: DiagnosticFormat::default(),
        }
    }
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ArgumentError {}

type Result<T = ()> = std::result::Result<T, ArgumentError>;

impl Arguments {
    /// Reads `words`, which name the file to compile unless `source` does.
    pub fn parse(
        source: Option<PathBuf>,
        words: impl IntoIterator<Item = impl AsRef<str>>,
        files: &dyn ArgumentFiles,
    ) -> Result<Self> {
        Self::read(Draft::new(source, files), words)
    }

    /// Reads the `words` of a `call`.
    pub fn parse_call(call: Call, words: &[String], files: &dyn ArgumentFiles) -> Result<Self> {
        let mut draft = Draft::new(None, files);
        draft.options.language = Some(Language::Hlsl);
        draft.call = Some(call);
        let arguments = Self::read(draft, words)?;
        if arguments.dump.is_some() {
            return Err(ArgumentError::not_a_compilation());
        }
        Ok(arguments)
    }

    fn read(mut draft: Draft, words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut words = words
            .into_iter()
            .map(|word| word.as_ref().to_owned())
            .fuse();
        let first_outcome = draft.read(&mut words, 0);
        // The flag that chooses the error's format may come after the faulty one.
        while draft.read(&mut words, 0).is_err() {}
        let format = draft.diagnostic_format;
        first_outcome
            .and_then(|()| draft.finish())
            .map_err(|error| ArgumentError { format, ..error })
    }

    /// The files that it names as inputs.
    pub fn named_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.source)
            .chain(&self.response_files)
            .chain(&self.private_file)
            .chain(&self.root_signature_file)
            .chain(&self.verified_root_signature_file)
    }

    /// The files that it names as outputs. A PDB file that is named by its hash is not among them.
    pub fn named_outputs(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.outputs.products().cloned().collect();
        paths.extend(self.outputs.diagnostics.clone());
        paths.extend(self.outputs.rule_file(&self.source));
        paths.retain(|path| !is_folder(path));
        paths
    }
}

/// Whether `word` can name a macro or a C variable.
pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
