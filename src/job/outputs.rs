//! The files that a job's flags ask for.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiagnosticFormat {
    #[default]
    Clang,
    Msvc,
    Vi,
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
    /// `-Fo` under `-extractrootsignature`.
    pub extracted_root_signature: Option<PathBuf>,
    pub private: Option<PathBuf>,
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
        let beside = || {
            self.products()
                .next()
                .map_or(source, PathBuf::as_path)
                .with_extension("d")
        };
        self.dependencies
            .clone()
            .or_else(|| self.write_dependencies.then(beside))
    }

    /// The files made from the shader, the most important first.
    pub fn products(&self) -> impl Iterator<Item = &PathBuf> {
        let products = [
            &self.container,
            &self.extracted_root_signature,
            &self.header,
            &self.preprocessed,
            &self.listing,
            &self.root_signature,
            &self.reflection_parts,
            &self.reflection,
            &self.hash,
            &self.private,
            &self.debug,
        ];
        products.into_iter().flatten()
    }

    /// Drops the products that preprocessing does not make, and says whether there were any.
    pub fn keep_only_text(&mut self) -> bool {
        let dropped = [
            &mut self.container,
            &mut self.header,
            &mut self.listing,
            &mut self.root_signature,
            &mut self.reflection_parts,
            &mut self.reflection,
            &mut self.hash,
            &mut self.private,
            &mut self.debug,
        ];
        dropped.map(Option::take).iter().any(Option::is_some)
    }
}

/// Whether `path` ends in a slash of either kind.
pub fn is_folder(path: &Path) -> bool {
    matches!(
        path.as_os_str().as_encoded_bytes().last(),
        Some(b'/' | b'\\')
    )
}
