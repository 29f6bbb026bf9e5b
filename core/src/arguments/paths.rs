//! The files that a command line asks for.

use std::path::{Path, PathBuf};

/// Where each output is to be written.
#[derive(Clone, Debug, Default)]
pub struct OutputPaths {
    /// `-Fo`.
    pub container: Option<PathBuf>,
    /// `-Fc`.
    pub listing: Option<PathBuf>,
    /// `-Fh`.
    pub header: Option<PathBuf>,
    /// `-Vn`: the name of the array in that header.
    pub variable: Option<String>,
    /// `-Fd`, which may be a [folder](is_folder).
    pub debug: Option<PathBuf>,
    /// `-Frs`.
    pub root_signature: Option<PathBuf>,
    /// `-Fo` under `-extractrootsignature`.
    pub extracted_root_signature: Option<PathBuf>,
    /// `-getprivate`.
    pub private: Option<PathBuf>,
    /// `-Fre`.
    pub reflection_parts: Option<PathBuf>,
    /// `--reflect`.
    pub reflection: Option<PathBuf>,
    /// `-Fsh`.
    pub hash: Option<PathBuf>,
    /// `-Fi`.
    pub preprocessed: Option<PathBuf>,
    /// `-Fe`.
    pub diagnostics: Option<PathBuf>,
    /// `-MF`.
    pub rule: Option<PathBuf>,
    /// `-M`.
    pub prints_rule: bool,
    /// `-MD`.
    pub writes_rule: bool,
    /// `-MT`.
    pub rule_target: Option<String>,
}

impl OutputPaths {
    /// Where the make rule for `source` goes.
    pub fn rule_file(&self, source: &Path) -> Option<PathBuf> {
        if self.rule.is_some() || !self.writes_rule {
            return self.rule.clone();
        }
        let neighbour = self
            .products()
            .find(|path| path.as_os_str() != "-")
            .map_or(source, PathBuf::as_path);
        Some(neighbour.with_extension("d"))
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
    pub(super) fn keep_only_text(&mut self) -> bool {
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
        let had_any = dropped.iter().any(|path| path.is_some());
        for path in dropped {
            *path = None;
        }
        had_any
    }
}

/// Whether `path` ends in a slash of either kind.
pub fn is_folder(path: &Path) -> bool {
    matches!(
        path.as_os_str().as_encoded_bytes().last(),
        Some(b'/' | b'\\')
    )
}
