//! Sources that are not on disk.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use frontend::hlsl;

/// Supplies a [`Compiler`](crate::Compiler) with sources and includes.
///
/// Paths arrive with forward slashes, and with `.` and `..` resolved where possible.
pub trait FileSystem: Send + Sync + 'static {
    /// The bytes of a file. An error of the kind [`io::ErrorKind::NotFound`] lets the search for an include go on.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The file that `#include name` means in `includer`, with `name` as written. `None` searches as usual.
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
        Ok(self
            .get(path)
            .ok_or(io::ErrorKind::NotFound)?
            .as_ref()
            .to_vec())
    }
}

/// Keeps the front end's own trait out of the public interface.
pub(crate) struct Adapter<F>(pub F);

impl<F: FileSystem> hlsl::FileSystem for Adapter<F> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(&with_forward_slashes(path))
    }

    fn resolve_include(&self, name: &str, includer: &Path) -> Option<PathBuf> {
        self.0
            .resolve_include(name, &with_forward_slashes(includer))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.0.canonical(&with_forward_slashes(path))
    }
}

/// Windows joins paths with backslashes. After the prefix `\\?\` nothing else separates names, so those stay.
fn with_forward_slashes(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => {
            Cow::Owned(text.replace('\\', "/").into())
        }
        _ => Cow::Borrowed(path),
    }
}
