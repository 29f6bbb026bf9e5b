//! Source files, and the handler that supplies them.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use midend::source::SourceFile;

use crate::{Cache, hlsl};

/// The largest file that is compiled, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 28;

/// Supplies the files of one compilation. It is called only on the thread that compiles.
///
/// A function that reads a path is one.
pub trait Includes {
    /// The bytes of a file. Text is in UTF-8 or, after a byte order mark, UTF-16.
    /// [`io::ErrorKind::NotFound`] lets the search for an include go on.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// The text file at `path`, which is [normalized](normalize). A handler that knows when its
    /// files change can keep the answer, and so save reading and hashing the file again.
    fn open(&mut self, path: &Path, cache: &Cache) -> io::Result<Arc<File>> {
        cache.file(path, &self.read(path)?)
    }

    /// Overrides the search for `#include name`, with `name` as written in the file `includer`.
    fn resolve(&mut self, _name: &str, _includer: &Path) -> Option<PathBuf> {
        None
    }

    /// The same path for every name of a file. `#pragma once` compares these.
    fn canonical(&mut self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// An existing path that differs from `path` only in letter case. It is asked for once the
    /// exact search has failed.
    fn find_ignoring_case(&mut self, _path: &Path) -> Option<PathBuf> {
        None
    }
}

impl<Read: FnMut(&Path) -> io::Result<Vec<u8>>> Includes for Read {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// What a front end with a preprocessor reads.
pub struct Input<'a, 'cache> {
    /// The file to compile.
    pub main: &'a Arc<File>,
    /// Where all others come from.
    pub includes: &'a mut dyn Includes,
    /// What earlier compilations have left.
    pub cache: &'cache Cache,
}

/// The text that was at a path. It never changes, so any number of compilations share it.
pub struct File {
    /// As it was opened.
    pub path: PathBuf,
    /// The decoded text, with the name that diagnostics show.
    pub source: Arc<SourceFile>,
}

impl File {
    pub(crate) fn new(path: PathBuf, text: String) -> Arc<Self> {
        let name = path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        Arc::new(Self {
            path,
            source: SourceFile::new(name, text),
        })
    }

    /// Whether it has the identifier `name` outside its comments, in a skipped group or not.
    pub fn mentions(&self, name: &str) -> bool {
        hlsl::has_name(&self.source.text, name)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

/// Refuses the contents of a file that is over [`MAX_FILE_SIZE`].
pub fn check_size(bytes: &[u8]) -> io::Result<()> {
    if bytes.len() > MAX_FILE_SIZE {
        let message = format!("it is over the limit of {} MiB", MAX_FILE_SIZE >> 20);
        return Err(io::Error::other(message));
    }
    Ok(())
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
