//! What compilations leave for later ones.

use std::hash::Hash;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_128_with_seed};

use crate::files::{File, check_size};
use crate::{Recent, hlsl};

/// The most source text that a [`Cache`] keeps, in bytes.
pub const MAX_CACHED_TEXT: usize = 32 << 20;

/// About the most bytes that its checkpoints take, unless it serves many threads.
const MAX_CHECKPOINTS: usize = 96 << 20;

/// What each file counts for beyond its text: its path and its bookkeeping.
const FILE_OVERHEAD: usize = 1 << 10;

/// Saves work when compilations, on any number of threads, read the same text.
///
/// Everything in it is found by its contents, so it never changes a result and is never stale.
pub struct Cache {
    /// By the digest of their path and contents.
    files: Mutex<Recent<Arc<File>>>,
    pub(crate) hlsl: hlsl::Workspaces,
}

impl Default for Cache {
    fn default() -> Self {
        Self::with_bounds(MAX_CACHED_TEXT, MAX_CHECKPOINTS)
    }
}

impl Cache {
    /// One for an editor, where nearly all that was compiled before is out of date.
    pub fn small() -> Self {
        Self::with_bounds(MAX_CACHED_TEXT / 8, MAX_CHECKPOINTS / 4)
    }

    fn with_bounds(text: usize, checkpoints: usize) -> Self {
        Self {
            files: Mutex::new(Recent::new(text)),
            hlsl: hlsl::Workspaces::new(checkpoints),
        }
    }

    /// The file at `path` that holds `bytes`. If it has been seen lately, it is decoded already.
    pub fn file(&self, path: &Path, bytes: &[u8]) -> io::Result<Arc<File>> {
        check_size(bytes)?;
        let digest = xxh3_128_with_seed(bytes, xxh3_64(path.as_os_str().as_encoded_bytes()));
        if let Some(known) = self.files().get(digest) {
            return Ok(known.clone());
        }
        let (text, _encoding, _is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let file = File::new(path.to_owned(), text.into_owned());
        let size = file.source.text.len() + FILE_OVERHEAD;
        self.files().insert(digest, file.clone(), size);
        Ok(file)
    }

    fn files(&self) -> MutexGuard<'_, Recent<Arc<File>>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A hash that is wide enough to stand for `value`. Other builds of the program may disagree on it.
pub fn digest(value: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_shared_only_if_its_path_and_contents_are_the_same() {
        let cache = Cache::default();
        let file = |path: &str, text: &str| cache.file(Path::new(path), text.as_bytes()).unwrap();
        let first = file("a.h", "int x;");
        assert_eq!(file("a.h", "int y;").source.text, "int y;");
        assert_eq!(file("b.h", "int x;").source.name, "b.h");
        assert!(Arc::ptr_eq(&first, &file("a.h", "int x;")));
    }

    #[test]
    fn it_stays_within_its_bound_and_keeps_what_is_in_use() {
        const SIZE: usize = 1 << 20;
        let cache = Cache::default();
        let header = || cache.file(Path::new("common.h"), b"int x;").unwrap();
        let first = header();
        let mut edits = Vec::new();
        for edit in 0..2 * MAX_CACHED_TEXT / SIZE {
            let file = cache.file(Path::new("edited.h"), &vec![edit as u8; SIZE]);
            edits.push(Arc::downgrade(&file.unwrap()));
            assert!(Arc::ptr_eq(&first, &header()));
            let kept = edits.iter().filter(|file| file.strong_count() > 0).count();
            assert!(kept * SIZE <= MAX_CACHED_TEXT);
        }
    }
}
