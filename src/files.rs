//! Where files are kept: on disk, or wherever the user says.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use frontend::files::MAX_FILE_SIZE;

/// Supplies a [`Compiler`](crate::Compiler) with sources and includes.
///
/// Paths arrive with forward slashes, and with `.` and `..` resolved where possible.
pub trait FileSystem: Send + Sync + 'static {
    /// The bytes of a file. An error of the kind [`io::ErrorKind::NotFound`] lets the search for an
    /// include go on.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The file that `#include name` means in `includer`, with `name` as written. `None` searches
    /// as usual.
    fn resolve_include(&self, _name: &str, _includer: &Path) -> Option<PathBuf> {
        None
    }

    /// The same path for every name of one file. `#pragma once` compares these.
    fn canonical(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

impl<Text: AsRef<[u8]> + Send + Sync + 'static> FileSystem for HashMap<PathBuf, Text> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let text = self.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(text.as_ref().to_vec())
    }
}

/// A [`FileSystem`] that gets the host's own paths, and may search without regard to letter case.
/// The methods are those of [`Includes`](shaderc_core::Includes), for use from many threads.
pub(crate) trait Storage: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn canonical(&self, path: &Path) -> PathBuf;

    fn resolve(&self, _name: &str, _includer: &Path) -> Option<PathBuf> {
        None
    }

    fn find_ignoring_case(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
}

/// The operating system's files.
pub(crate) struct Disk;

impl Storage for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = std::fs::File::open(path).map_err(|error| match error.kind() {
            // That is all Windows says of a folder.
            io::ErrorKind::PermissionDenied if path.is_dir() => io::ErrorKind::IsADirectory.into(),
            _ => error,
        })?;
        // A device such as /dev/zero has no end. One byte past the limit is enough to be refused.
        let size = (file.metadata()?.len() as usize).min(MAX_FILE_SIZE);
        let mut bytes = Vec::with_capacity(size + 1);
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
        let wanted = path.file_name()?;
        let entries = Path::new(".").join(&folder).read_dir().ok()?;
        let names = entries.flatten().map(|entry| entry.file_name());
        let found = names
            .filter(|name| name.eq_ignore_ascii_case(wanted))
            .min()?;
        Some(folder.join(found))
    }
}

/// The files of the library's user.
pub(crate) struct UserFiles<F>(pub F);

impl<F: FileSystem> Storage for UserFiles<F> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(&with_forward_slashes(path))
    }

    fn resolve(&self, name: &str, includer: &Path) -> Option<PathBuf> {
        self.0
            .resolve_include(name, &with_forward_slashes(includer))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.0.canonical(&with_forward_slashes(path))
    }
}

/// Windows joins paths with backslashes. After the prefix `\\?\` nothing else separates names, so
/// those stay.
fn with_forward_slashes(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => {
            Cow::Owned(text.replace('\\', "/").into())
        }
        _ => Cow::Borrowed(path),
    }
}
