//! The files that a job's flags ask for.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiagnosticFormat {
    #[default]
    Clang,
    Msvc,
    Json,
}

#[derive(Clone, Debug, Default)]
pub struct Outputs {
    pub container: Option<PathBuf>,
    pub listing: Option<PathBuf>,
    pub header: Option<PathBuf>,
    pub variable: Option<String>,
    pub debug: Option<PathBuf>,
    pub root_signature: Option<PathBuf>,
    pub reflection_parts: Option<PathBuf>,
    pub reflection: Option<PathBuf>,
    pub hash: Option<PathBuf>,
    pub preprocessed: Option<PathBuf>,
    pub diagnostics: Option<PathBuf>,
    pub format: DiagnosticFormat,
    pub list_includes: bool,
    pub dependencies: Option<PathBuf>,
    pub print_dependencies: bool,
    pub write_dependencies: bool,
    pub rule_target: Option<String>,
    /// Inputs that the compiler itself does not read.
    pub response_files: Vec<PathBuf>,
}

impl Outputs {
    /// Where the make rule for `source` goes.
    pub fn rule_file(&self, source: &Path) -> Option<PathBuf> {
        let beside = || self.products().next().map_or(source, PathBuf::as_path).with_extension("d");
        self.dependencies.clone().or_else(|| self.write_dependencies.then(beside))
    }

    /// The files made from the shader, the most important first.
    pub fn products(&self) -> impl Iterator<Item = &PathBuf> {
        let Self {
            container,
            header,
            preprocessed,
            listing,
            root_signature,
            reflection_parts,
            reflection,
            hash,
            debug,
            ..
        } = self;
        [container, header, preprocessed, listing, root_signature, reflection_parts, reflection, hash, debug]
            .into_iter()
            .flatten()
    }
}

/// Whether `path` ends in a slash of either kind.
pub fn is_folder(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes().last(), Some(b'/' | b'\\'))
}
