//! A job while its arguments are being read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use backend::dxil::{BranchMarks, DebugOptions};
use frontend::hlsl::{self, SourceCache};
use midend::diagnostic::{Diagnostic, Warning};
use midend::source::Span;

use super::flags::{self, Arity, Flag};
use super::{Job, Outputs, Private, Product, conflicts, outputs, refusals, response};
use crate::language::Language;

/// How deeply response files may name each other.
const MAX_RESPONSE_DEPTH: usize = 8;

/// A job, and the flags that mean something only once all are known.
pub struct Draft {
    pub(super) job: Job,
    pub(super) pending: Pending,
    files: Vec<PathBuf>,
    /// The first name of each flag that has been read.
    given: Vec<&'static str>,
    /// The arguments that a debugger needs to compile the shader again.
    recorded: Vec<String>,
    first_unknown: Option<String>,
    /// A flag that has been given and that HLSL has no use for.
    spirv_flag: Option<&'static str>,
    /// Whether the last argument was `-P` or `-Po`.
    follows_preprocess: bool,
    /// Which of `files` came directly after one of those.
    file_after_preprocess: Option<usize>,
}

/// What flags leave for [`Draft::finish`].
#[derive(Default)]
pub(super) struct Pending {
    pub has_profile: bool,
    pub has_language_version: bool,
    pub preprocess: Option<Preprocess>,
    pub ignores_unknown_flags: bool,
    pub keeps_reflection: bool,
    pub extracts_root_signature: bool,
    pub disables_payload_qualifiers: bool,
    pub debug: Debug,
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

#[derive(Default)]
pub(super) struct Debug {
    pub full: bool,
    pub slim: bool,
    pub embed: bool,
    pub strip: bool,
    pub hash_source: bool,
}

impl Draft {
    pub(super) fn new(file: Option<PathBuf>) -> Self {
        let job = Job {
            file: PathBuf::new(),
            product: Product::Shader,
            language: None,
            source: hlsl::Options::new(Default::default()),
            spirv: Default::default(),
            passes: Default::default(),
            target: Default::default(),
            warnings: Default::default(),
            notices: Vec::new(),
            outputs: Outputs::default(),
            private: None,
            validates: false,
        };
        Self {
            job,
            pending: Pending::default(),
            files: Vec::from_iter(file),
            given: Vec::new(),
            recorded: Vec::new(),
            first_unknown: None,
            spirv_flag: None,
            follows_preprocess: false,
            file_after_preprocess: None,
        }
    }

    pub(super) fn warn(&mut self, warning: Warning, message: impl Into<String>) {
        self.job
            .notices
            .push(Diagnostic::warning(warning, Span::NONE, message));
    }

    pub(super) fn preprocess(&mut self, kind: Preprocess) {
        self.pending.preprocess = Some(kind);
        self.follows_preprocess = true;
    }

    pub(super) fn read(
        &mut self,
        arguments: &mut dyn Iterator<Item = String>,
        files: &SourceCache,
        depth: usize,
    ) -> Result<(), String> {
        while let Some(argument) = arguments.next() {
            let follows_preprocess = std::mem::take(&mut self.follows_preprocess);
            if let Some(name) = argument.strip_prefix('@') {
                self.read_response_file(name, files, depth)?;
                continue;
            }
            // A slash starts a flag, unless the argument is a file.
            let slashed = || {
                argument
                    .strip_prefix('/')
                    .filter(|_| !Path::new(&argument).is_file())
            };
            let name = argument
                .strip_prefix("--")
                .or_else(|| argument.strip_prefix('-'))
                .or_else(slashed);
            if let Some((flag, joined)) = name.and_then(flags::find) {
                let value = flag
                    .value(joined, arguments)
                    .map_err(|what| format!("'{argument}' must be followed by {what}"))?;
                self.apply(flag, value)?;
            } else if name
                .is_some_and(|name| argument.starts_with('-') || !name.contains(['/', '.']))
                && let Some(refusal) = refusals::unsupported(&argument)
            {
                return Err(refusal);
            } else if argument.starts_with('-') {
                self.first_unknown.get_or_insert(argument);
            } else if !argument.is_empty() {
                if follows_preprocess {
                    self.file_after_preprocess = Some(self.files.len());
                }
                self.files.push(argument.into());
            }
        }
        Ok(())
    }

    fn apply(&mut self, flag: &Flag, value: String) -> Result<(), String> {
        (flag.apply)(self, &value).map_err(|problem| format!("-{}: {problem}", flag.name()))?;
        self.given.push(flag.name());
        if flag.section == flags::SPIRV_SECTION {
            self.spirv_flag.get_or_insert(flag.name());
        }
        if flag.shapes_code() && flag.name() != "D" {
            self.recorded.push(format!("-{}", flag.name()));
            self.recorded
                .extend((flag.arity != Arity::Switch).then_some(value));
        }
        Ok(())
    }

    fn read_response_file(
        &mut self,
        name: &str,
        files: &SourceCache,
        depth: usize,
    ) -> Result<(), String> {
        if depth == MAX_RESPONSE_DEPTH {
            return Err(format!(
                "response files nest more than {MAX_RESPONSE_DEPTH} deep at '{name}'"
            ));
        }
        let unreadable =
            |reason: String| format!("cannot read the response file '{name}': {reason}");
        let path = PathBuf::from(name);
        let file = files
            .source(&path)
            .map_err(|error| unreadable(error.to_string()))?;
        let words = response::split(&file.text).map_err(unreadable)?;
        self.job.outputs.response_files.push(path);
        self.read(&mut words.into_iter(), files, depth + 1)
    }

    pub(super) fn finish(mut self, files: &SourceCache) -> Result<Job, String> {
        if let Some(argument) = self
            .first_unknown
            .as_ref()
            .filter(|_| !self.pending.ignores_unknown_flags)
        {
            return Err(refusals::unknown(argument));
        }
        if self.job.source.backward_compatible && !self.pending.has_language_version {
            self.job.source.language_version = 2016;
        }
        if self.pending.disables_payload_qualifiers {
            self.job.source.payload_qualifiers = Some(false);
        }
        conflicts::check(&self.job, &self.given)?;
        match self.pending.preprocess {
            Some(kind) => self.settle_preprocessing(kind, files)?,
            None if self.pending.has_profile => self.job.outputs.preprocessed = None,
            None => return Err("no profile is given; add one, such as -T cs_6_6".into()),
        }
        self.settle_source()?;
        self.settle_debug_information()?;

        let job = &mut self.job;
        job.target.strip_reflection &= !self.pending.keeps_reflection;
        if self.pending.extracts_root_signature {
            job.outputs.extracted_root_signature = job.outputs.container.take();
        }
        if job.private.is_some() && job.target.branch_marks == BranchMarks::Side {
            job.target.branch_marks = BranchMarks::None;
        }
        Ok(self.job)
    }

    fn settle_preprocessing(
        &mut self,
        kind: Preprocess,
        files: &SourceCache,
    ) -> Result<(), String> {
        self.job.product = Product::Preprocessed;
        if self.job.outputs.keep_only_text() {
            self.warn(
                Warning::IgnoredFlag,
                "-P writes only the preprocessed text, which -Fi names a file for",
            );
        }
        if self.job.outputs.preprocessed.is_some() {
            return Ok(());
        }
        if let (Some(index), 2) = (self.file_after_preprocess, self.files.len()) {
            let output = self.files.remove(index);
            let name = output.display();
            // This is FXC's form, but also what `-P *.hlsl` becomes. Our own text starts with a directive.
            let is_earlier_output = |text: &str| text.starts_with("#line ") || text.is_empty();
            if kind == Preprocess::Plain
                && output.extension() == self.files[0].extension()
                && files
                    .source(&output)
                    .is_ok_and(|old| !is_earlier_output(&old.text))
            {
                return Err(format!(
                    "-P would replace '{name}', which looks like a source; name the output with -Fi"
                ));
            }
            self.warn(
                Warning::DeprecatedFlag,
                format!("a file after -P is deprecated; use -P -Fi {name}"),
            );
            self.job.outputs.preprocessed = Some(output);
        } else if kind == Preprocess::ToFile {
            self.job.outputs.preprocessed =
                self.files.first().map(|source| source.with_extension("i"));
        }
        Ok(())
    }

    fn settle_source(&mut self) -> Result<(), String> {
        let job = &mut self.job;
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
        let is_preprocessed =
            job.product != Product::Shader || job.source.root_signature_macro.is_some();
        job.language = (job.language.or_else(|| Language::by_extension(&job.file)))
            .or(is_preprocessed.then_some(Language::Hlsl))
            .or(self.spirv_flag.map(|_| Language::Glsl));
        match (job.language, self.spirv_flag) {
            (Some(Language::Hlsl), Some(flag)) => {
                return Err(format!(
                    "--{flag} is for SPIR-V, WGSL and GLSL, not for HLSL"
                ));
            }
            (Some(Language::Hlsl), None) => {}
            (Some(other), _) if is_preprocessed => {
                return Err(format!(
                    "-P and root signatures are for HLSL, not for {}",
                    other.name()
                ));
            }
            _ => {}
        }
        if job.product == Product::RootSignature {
            let name = job
                .source
                .root_signature_macro
                .take()
                .or(job.source.entry.take());
            job.source.root_signature_macro =
                Some(name.ok_or("name the macro that holds the root signature with -E")?);
        }
        Ok(())
    }

    fn settle_debug_information(&mut self) -> Result<(), String> {
        let Debug {
            full,
            slim,
            embed,
            strip,
            hash_source,
        } = self.pending.debug;
        let job = &mut self.job;
        let pdb = job.outputs.debug.as_deref();
        if !full && !slim {
            if embed
                || hash_source
                || pdb.is_some()
                || matches!(job.private, Some(Private::DebugInformation))
            {
                return Err(
                    "-Fd, -Qembed_debug, -Qpdb_in_private and -Zss need debug information; add -Zi"
                        .into(),
                );
            }
            return Ok(());
        }
        let embeds_unasked = full && !embed && !strip && pdb.is_none();
        job.target.debug = Some(DebugOptions {
            embed: embeds_unasked || embed && !strip,
            hash_source,
            file_name: pdb
                .filter(|path| !outputs::is_folder(path))
                .map(|path| path.display().to_string()),
            main_file: job.file.display().to_string(),
            defines: job
                .source
                .defines
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect(),
            arguments: std::mem::take(&mut self.recorded),
        });
        if embeds_unasked && job.product == Product::Shader {
            // In dxc's words, which build logs are searched for.
            let message = "no output provided for debug - embedding PDB in shader container.  \
                           Use -Qembed_debug to silence this warning.";
            self.warn(Warning::EmbeddedDebug, message);
        }
        Ok(())
    }
}
