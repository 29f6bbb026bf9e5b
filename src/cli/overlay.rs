//! The disk, with some contents that are not on it: an editor's buffers, or standard input.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::files::{Disk, Storage};

/// Contents by the canonical paths that they stand in for.
#[derive(Clone, Default)]
pub struct UnsavedTexts(Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>);

impl UnsavedTexts {
    /// Gives `path` these contents, or else the disk's, and returns those that it had.
    pub fn set(&self, path: &Path, contents: Option<Vec<u8>>) -> Option<Vec<u8>> {
        match contents {
            Some(contents) => self.lock().insert(path.to_owned(), contents),
            None => self.lock().remove(path),
        }
    }

    /// Gives `path` these contents while `work` runs, even if that panics.
    pub fn with<T>(&self, path: &Path, contents: Vec<u8>, work: impl FnOnce() -> T) -> T {
        let earlier = self.set(path, Some(contents));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        self.set(path, earlier);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Overlay {
    /// Where relative paths start.
    pub folder: PathBuf,
    pub unsaved: UnsavedTexts,
}

impl Storage for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path = self.canonical(path);
        let unsaved = self.unsaved.lock().get(&path).cloned();
        unsaved.map_or_else(|| Disk.read(&path), Ok)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(&self.folder.join(path))
    }

    fn find_ignoring_case(&self, path: &Path) -> Option<PathBuf> {
        Disk.find_ignoring_case(&self.folder.join(path))
    }
}
