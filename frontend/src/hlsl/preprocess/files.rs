//! Where source files come from, and the cache that reads and lexes each of them once.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use midend::source::SourceFile;
use rustc_hash::FxHashMap;

use super::lexer::LexedFile;
use crate::hlsl::check::CheckedBodies;

/// The largest source file, in bytes.
const MAX_FILE_SIZE: usize = 1 << 28;

/// Supplies source files. Paths arrive with forward slashes, and with `.` and `..` resolved where possible.
pub trait FileSystem: Send + Sync {
    /// The bytes of a file, in UTF-8 or, after a byte order mark, UTF-16.
    /// [`io::ErrorKind::NotFound`] lets the search for an include go on.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Overrides the search for `#include name`, with `name` as written in the file `includer`.
    fn resolve_include(&self, _name: &str, _includer: &Path) -> Option<PathBuf> {
        None
    }

    /// The same path for every name of a file; `#pragma once` compares these.
    fn canonical(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// An existing path that differs from `path` only in letter case. Asked once the exact search has failed.
    fn find_ignoring_case(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
}

/// The operating system's files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        use std::io::Read;
        let file = std::fs::File::open(path).map_err(|error| match error.kind() {
            // That is all Windows says of a folder.
            io::ErrorKind::PermissionDenied if path.is_dir() => io::ErrorKind::IsADirectory.into(),
            _ => error,
        })?;
        // Bounded, because a device such as /dev/zero has no end.
        let mut bytes =
            Vec::with_capacity((file.metadata()?.len() as usize).min(MAX_FILE_SIZE) + 1);
        file.take(MAX_FILE_SIZE as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn find_ignoring_case(&self, path: &Path) -> Option<PathBuf> {
        if path.as_os_str().is_empty() || path.exists() {
            return Some(path.to_owned());
        }
        let folder = self.find_ignoring_case(path.parent()?)?;
        let name = path.file_name()?;
        let entries = Path::new(".")
            .join(&folder)
            .read_dir()
            .ok()?
            .flatten()
            .map(|entry| entry.file_name());
        Some(
            folder.join(
                entries
                    .filter(|entry| entry.eq_ignore_ascii_case(name))
                    .min()?,
            ),
        )
    }
}

pub(super) struct CachedFile {
    pub path: PathBuf,
    pub lexed: LexedFile,
    canonical: OnceLock<PathBuf>,
}

impl CachedFile {
    pub fn new(path: PathBuf, text: String) -> Arc<Self> {
        let lexed = LexedFile::new(SourceFile::new(
            path.to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            text,
        ));
        Arc::new(Self {
            path,
            lexed,
            canonical: OnceLock::new(),
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

pub(super) type Loaded = Result<Arc<CachedFile>, Arc<io::Error>>;

/// Reads and lexes each file once, however many compilations on however many threads include it,
/// and remembers which uncalled functions have been checked.
pub struct SourceCache {
    files: Box<dyn FileSystem>,
    entries: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Loaded>>>>,
    pub(in crate::hlsl) checked_bodies: CheckedBodies,
    /// How many tokens and names the last compilation had. The next is often much like it.
    pub(super) last_sizes: [AtomicUsize; 2],
}

impl Default for SourceCache {
    fn default() -> Self {
        Self::new(Disk)
    }
}

impl SourceCache {
    /// An empty cache in front of `files`.
    pub fn new(files: impl FileSystem + 'static) -> Self {
        Self {
            files: Box::new(files),
            entries: Mutex::default(),
            checked_bodies: CheckedBodies::default(),
            last_sizes: Default::default(),
        }
    }

    /// The file system behind the cache.
    pub fn file_system(&self) -> &dyn FileSystem {
        &*self.files
    }

    /// The decoded text of a file.
    pub fn source(&self, path: &Path) -> Result<Arc<SourceFile>, Arc<io::Error>> {
        self.load(&normalize(path))
            .map(|file| file.lexed.source.clone())
    }

    /// Whether the file has `name` outside its comments, in a skipped group or not.
    pub fn mentions(&self, path: &Path, name: &str) -> bool {
        self.load(&normalize(path))
            .is_ok_and(|file| file.lexed.names.get(name).is_some())
    }

    /// Forgets the file at `path` under all its names, and every failure to find a file.
    pub fn invalidate(&self, path: &Path) {
        let path = normalize(path);
        let canonical = self.files.canonical(&path);
        self.entries().retain(|name, entry| {
            *name != path
                && matches!(entry.get(), Some(Ok(file)) if self.identity(file) != canonical)
        });
    }

    /// Forgets everything.
    pub fn clear(&self) {
        self.entries().clear();
    }

    pub(super) fn load(&self, path: &Path) -> Loaded {
        let entry = self.entries().entry(path.to_owned()).or_default().clone();
        entry
            .get_or_init(|| self.read(path).map_err(Arc::new))
            .clone()
    }

    pub(super) fn identity<'a>(&self, file: &'a CachedFile) -> &'a Path {
        file.canonical
            .get_or_init(|| self.files.canonical(&file.path))
    }

    /// The contents of a file that is not text. They are not kept.
    pub fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.files.read(path)?;
        if bytes.len() > MAX_FILE_SIZE {
            return Err(io::Error::other(format!(
                "it is over the limit of {} MiB",
                MAX_FILE_SIZE >> 20
            )));
        }
        Ok(bytes)
    }

    fn read(&self, path: &Path) -> io::Result<Arc<CachedFile>> {
        Ok(CachedFile::new(
            path.to_owned(),
            encoding_rs::UTF_8.decode(&self.bytes(path)?).0.into_owned(),
        ))
    }

    fn entries(&self) -> std::sync::MutexGuard<'_, FxHashMap<PathBuf, Arc<OnceLock<Loaded>>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Resolves `.` and `..` by spelling alone, so that files in memory need no notion of folders.
pub fn normalize(path: &Path) -> PathBuf {
    let mut result = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}
