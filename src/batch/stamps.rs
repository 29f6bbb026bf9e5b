//! Digests that tell whether a source is still what a compilation saw.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use frontend::hlsl::SourceCache;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

pub type Stamp = u128;

/// Reads through the compiler's own cache, so a file that changes during a run cannot be stamped
/// with other contents than those that were compiled.
pub struct Stamps {
    sources: Arc<SourceCache>,
    known: RwLock<HashMap<PathBuf, Stamp>>,
}

impl Stamps {
    pub fn new(sources: Arc<SourceCache>) -> Self {
        Self { sources, known: RwLock::default() }
    }

    pub fn of(&self, path: &Path) -> Stamp {
        if let Some(&known) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            return known;
        }
        let stamp = match self.sources.source(path) {
            Ok(file) => xxh3_128(file.text.as_bytes()),
            // An include may yet find a file whose name differs in letter case.
            Err(error) => {
                let namesake = self.sources.file_system().find_ignoring_case(path);
                xxh3_128_with_seed(format!("{:?} {namesake:?}", error.kind()).as_bytes(), 1)
            }
        };
        self.known.write().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), stamp);
        stamp
    }

    /// The text that `path` is stamped by.
    #[cfg(feature = "cli")]
    pub fn source(&self, path: &Path) -> Result<Arc<midend::source::SourceFile>, Arc<std::io::Error>> {
        self.sources.source(path)
    }

    /// Every path that was asked about, with its stamp.
    #[cfg(feature = "cli")]
    pub fn all(&self) -> HashMap<PathBuf, Stamp> {
        self.known.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
