//! A command line while it is being read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::Profile;
use midend::source::Span;

use super::flags::spirv_output::SpirvFlags;
use super::flags::{self, Action, Flag, Role};
use super::{
    ArgumentError, ArgumentFiles, Call, DiagnosticFormat, OutputPaths, Result, TextEncoding,
    refusals, response,
};
use crate::Options;

/// How deeply response files may name each other.
const MAX_RESPONSE_DEPTH: usize = 8;

/// The parts of [`Arguments`](super::Arguments), and what means something only once all flags are
/// known.
pub(super) struct Draft<'a> {
    pub files: &'a dyn ArgumentFiles,
    /// `None` for a command line.
    pub call: Option<Call>,

    pub options: Options,
    pub outputs: OutputPaths,
    pub diagnostic_format: DiagnosticFormat,
    pub text_encoding: TextEncoding,
    pub lists_includes: bool,
    pub private_file: Option<PathBuf>,
    pub root_signature_file: Option<PathBuf>,
    pub verified_root_signature_file: Option<PathBuf>,
    pub validates: bool,
    pub times_passes: bool,
    pub response_files: Vec<PathBuf>,
    pub words: Vec<String>,

    pub pending: Pending,
    pub spirv: SpirvFlags,
    /// The arguments that are no flags.
    pub paths: Vec<PathBuf>,
    /// Which of those came directly after `-P` or `-Po`.
    pub path_after_preprocess: Option<usize>,
    /// Whether the last argument was one of these two.
    follows_preprocess: bool,
    pub given: Vec<&'static Flag>,
    /// The arguments that a debugger needs to compile the shader again.
    pub recorded: Vec<String>,
    pub first_unknown: Option<String>,
}

/// What flags leave for [`Draft::finish`].
#[derive(Default)]
pub(super) struct Pending {
    pub dumps: bool,
    pub only_checks: bool,
    pub writes_spirv: bool,
    pub has_profile: bool,
    pub has_language_version: bool,
    pub validator: Option<u8>,
    pub preprocess: Option<Preprocess>,
    pub ignores_unknown_flags: bool,
    pub keeps_reflection: bool,
    pub extracts_root_signature: bool,
    pub disables_payload_qualifiers: bool,
    pub debug: DebugFlags,
    /// What `-opt-enable` and `-opt-disable` have said of each of DXC's optimisations.
    pub toggles: HashMap<String, bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Preprocess {
    /// `-P`.
    Plain,
    /// `-Po`, which always writes a file.
    ToFile,
}

#[derive(Clone, Copy, Default)]
pub(super) struct DebugFlags {
    pub full: bool,
    pub slim: bool,
    pub embed: bool,
    pub strip: bool,
    pub hash_source: bool,
}

type Words<'a> = &'a mut dyn Iterator<Item = String>;

impl<'a> Draft<'a> {
    pub fn new(source: Option<PathBuf>, files: &'a dyn ArgumentFiles) -> Self {
        Self {
            files,
            call: None,
            options: Options::new(Profile::default()),
            outputs: OutputPaths::default(),
            diagnostic_format: DiagnosticFormat::default(),
            text_encoding: TextEncoding::default(),
            lists_includes: false,
            private_file: None,
            root_signature_file: None,
            verified_root_signature_file: None,
            validates: false,
            times_passes: false,
            response_files: Vec::new(),
            words: Vec::new(),
            pending: Pending::default(),
            spirv: SpirvFlags::default(),
            paths: Vec::from_iter(source),
            path_after_preprocess: None,
            follows_preprocess: false,
            given: Vec::new(),
            recorded: Vec::new(),
            first_unknown: None,
        }
    }

    pub fn warn(&mut self, warning: Warning, message: impl Into<String>) {
        let diagnostic = Diagnostic::warning(warning, Span::NONE, message);
        self.options.argument_warnings.push(diagnostic);
    }

    pub fn preprocess(&mut self, kind: Preprocess) {
        self.pending.preprocess = Some(kind);
        self.follows_preprocess = true;
    }

    /// Reads up to the end of `words` or the first error, within `depth` response files.
    pub fn read(&mut self, words: Words, depth: usize) -> Result {
        while let Some(word) = self.next_word(words) {
            let follows_preprocess = std::mem::take(&mut self.follows_preprocess);
            if let Some(name) = word.strip_prefix('@') {
                self.read_response_file(name, depth)?;
            } else if word == "-" && self.call.is_none() {
                self.paths.push(super::STANDARD_INPUT.into());
            } else if !self.read_flag(&word, words)? && !word.is_empty() {
                if follows_preprocess {
                    self.path_after_preprocess = Some(self.paths.len());
                }
                self.paths.push(word.into());
            }
        }
        Ok(())
    }

    fn next_word(&mut self, words: Words) -> Option<String> {
        let word = words.next()?;
        self.words.push(word.clone());
        Some(word)
    }

    /// False if `word` is no flag, known or unknown.
    fn read_flag(&mut self, word: &str, words: Words) -> Result<bool> {
        let is_dashed = word.starts_with('-');
        let name = if is_dashed {
            word.strip_prefix("--").unwrap_or(&word[1..])
        } else if word.starts_with('/') && !self.files.is_file(Path::new(word)) {
            &word[1..]
        } else {
            return Ok(false);
        };
        if let Some(found) = flags::find(name) {
            let value = match found.joined_value {
                Some(value) => value.to_owned(),
                None => self.read_operands(word, found.flag, words)?,
            };
            self.apply(found.flag, value)?;
            return Ok(true);
        }
        let is_like_a_path = !is_dashed && name.contains(['/', '.']);
        if !is_like_a_path && let Some(refusal) = refusals::unsupported(word) {
            return Err(refusal);
        }
        if is_dashed {
            self.first_unknown.get_or_insert_with(|| word.to_owned());
        }
        Ok(is_dashed)
    }

    /// The words that follow `flag`, which was spelled as `word`, with spaces between them.
    fn read_operands(&mut self, word: &str, flag: &Flag, words: Words) -> Result<String> {
        let mut values = Vec::new();
        for _ in flag.operands() {
            let Some(value) = self.next_word(words) else {
                let operands = flag.operands().join(" ");
                return Err(ArgumentError::new(format!(
                    "'{word}' must be followed by {operands}"
                )));
            };
            values.push(value);
        }
        Ok(values.join(" "))
    }

    fn apply(&mut self, flag: &'static Flag, value: String) -> Result {
        match flag.action {
            Action::Switch(apply) => apply(self),
            Action::File(apply) | Action::Folder(apply) => apply(self, PathBuf::from(&value)),
            Action::Text(_, apply) => apply(self, &value),
            Action::Parsed(_, apply) => {
                apply(self, &value)
                    .map_err(|error| ArgumentError::new(format!("{flag}: {error}")))?;
            }
            Action::Several(names, apply) => {
                let words: Vec<_> = value.split_whitespace().collect();
                if words.len() != names.len() {
                    return Err(ArgumentError::new(format!(
                        "'{flag}' must be followed by {}",
                        names.join(" ")
                    )));
                }
                apply(self, &words)
                    .map_err(|error| ArgumentError::new(format!("{flag}: {error}")))?;
            }
            Action::Ignored(_) => {}
        }
        self.given.push(flag);
        if matches!(
            flag.role,
            Role::Recorded | Role::ChoosesGlsl | Role::NotForHlsl
        ) {
            self.recorded.push(flag.to_string());
            match flag.operands().len() {
                0 => {}
                1 => self.recorded.push(value),
                _ => self
                    .recorded
                    .extend(value.split_whitespace().map(str::to_owned)),
            }
        }
        Ok(())
    }

    fn read_response_file(&mut self, name: &str, depth: usize) -> Result {
        if depth == MAX_RESPONSE_DEPTH {
            let message =
                format!("response files nest more than {MAX_RESPONSE_DEPTH} deep at '{name}'");
            return Err(ArgumentError::new(message));
        }
        let unreadable = |reason: &dyn std::fmt::Display| {
            ArgumentError::new(format!("cannot read the response file '{name}': {reason}"))
        };
        let path = PathBuf::from(name);
        let file = self.files.text(&path).map_err(|error| unreadable(&error))?;
        let words = response::split(&file.text).map_err(|fault| unreadable(&fault))?;
        self.response_files.push(path);
        self.read(&mut words.into_iter(), depth + 1)
    }
}
