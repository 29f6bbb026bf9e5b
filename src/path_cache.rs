//! Files by their paths, so that each is read and hashed once until it is invalidated.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use frontend::files::{self, File, Input, normalize};
use frontend::hlsl::survey::Survey;
use midend::source::SourceFile;
use rustc_hash::FxHashMap;
use shaderc_core::arguments::ArgumentFiles;
use shaderc_core::{Cache, Includes};

use crate::files::{Disk, Storage};

/// Remembers what was at each path, for any number of compilations on any number of threads.
pub(crate) struct PathCache {
    storage: Box<dyn Storage>,
    /// By normalized paths, whose text is quicker to hash than their components.
    entries: Mutex<FxHashMap<OsString, Arc<Entry>>>,
    /// The core's cache, which finds files by their contents.
    pub contents: Cache,
}

/// Its parts are filled in outside the lock, so threads wait only for the file that they need.
#[derive(Default)]
struct Entry {
    file: OnceLock<Result<Arc<File>, Arc<io::Error>>>,
    canonical: OnceLock<PathBuf>,
}

impl Default for PathCache {
    fn default() -> Self {
        Self::new(Disk)
    }
}

impl PathCache {
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self {
            storage: Box::new(storage),
            entries: Mutex::default(),
            contents: Cache::default(),
        }
    }

    /// The text file at `path`.
    pub fn file(&self, path: &Path) -> io::Result<Arc<File>> {
        self.file_at_normalized(&normalize(path))
    }

    /// The contents of a file that is not text. They are not kept.
    pub fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.storage.read(path)?;
        files::check_size(&bytes)?;
        Ok(bytes)
    }

    /// The HLSL file at `path` and all that it may include. Empty if it cannot be read.
    pub fn possible_includes(&self, path: &Path, include_dirs: &[PathBuf]) -> Vec<PathBuf> {
        let Ok(main) = self.file(path) else {
            return Vec::new();
        };
        let input = Input {
            main: &main,
            includes: &mut &*self,
            cache: &self.contents.sources,
        };
        Survey::new(input, include_dirs).paths()
    }

    /// Forgets the file at `path` under all its names, and every failure to find a file.
    pub fn invalidate(&self, path: &Path) {
        let path = normalize(path);
        let canonical = self.storage.canonical(&path);
        self.entries().retain(|name, entry| {
            let name = Path::new(name);
            let exists = matches!(entry.file.get(), Some(Ok(_)));
            exists && name != path && self.canonical_of(entry, name) != canonical
        });
    }

    /// Forgets every path.
    pub fn clear(&self) {
        self.entries().clear();
    }

    fn file_at_normalized(&self, path: &Path) -> io::Result<Arc<File>> {
        let read = || self.contents.sources.file(path, &self.storage.read(path)?);
        match self
            .entry(path)
            .file
            .get_or_init(|| read().map_err(Arc::new))
        {
            Ok(file) => Ok(file.clone()),
            Err(error) => Err(io::Error::new(error.kind(), error.clone())),
        }
    }

    fn canonical_of<'a>(&self, entry: &'a Entry, path: &Path) -> &'a Path {
        entry.canonical.get_or_init(|| self.storage.canonical(path))
    }

    fn entry(&self, path: &Path) -> Arc<Entry> {
        self.entries().entry(path.into()).or_default().clone()
    }

    fn entries(&self) -> MutexGuard<'_, FxHashMap<OsString, Arc<Entry>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Includes for &PathCache {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.storage.read(path)
    }

    fn open(&mut self, path: &Path, _cache: &frontend::Cache) -> io::Result<Arc<File>> {
        self.file_at_normalized(path)
    }

    fn resolve(&mut self, name: &str, includer: &Path) -> Option<PathBuf> {
        self.storage.resolve(name, includer)
    }

    fn canonical(&mut self, path: &Path) -> PathBuf {
        self.canonical_of(&self.entry(path), path).to_owned()
    }

    fn find_ignoring_case(&mut self, path: &Path) -> Option<PathBuf> {
        self.storage.find_ignoring_case(path)
    }
}

impl ArgumentFiles for PathCache {
    fn text(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        Ok(self.file(path)?.source.clone())
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}
