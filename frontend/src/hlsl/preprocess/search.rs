//! Where an include is looked for.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use midend::source::Span;
use smallvec::SmallVec;

use crate::files::{File, Includes, normalize};

/// The operand of `#include`.
pub struct HeaderName {
    pub text: String,
    pub angled: bool,
    pub span: Span,
}

/// The paths that a header's name may mean, in the order in which they are tried.
///
/// They are in the folders of the open files and in the `-I` folders, which come first for
/// `<name>`, and then in the working folder. All follow again without regard to letter case.
pub struct Candidates<'a> {
    /// The handler's own answer, which leaves no folders to search.
    resolved: Option<PathBuf>,
    folders: SmallVec<[&'a Path; 16]>,
    relative: String,
    tried_exactly: usize,
    tried_in_any_case: usize,
}

impl<'a> Candidates<'a> {
    /// `open` starts with the file that holds the directive.
    pub fn new(
        name: &HeaderName,
        open: &'a [Arc<File>],
        include_dirs: &'a [PathBuf],
        includes: &mut dyn Includes,
    ) -> Self {
        let resolved = includes.resolve(&name.text, &open[0].path);
        let mut folders = SmallVec::new();
        if resolved.is_none() {
            folders.extend(open.iter().map(|file| file.folder()));
            let position = if name.angled { 0 } else { folders.len() };
            folders.insert_many(position, include_dirs.iter().map(PathBuf::as_path));
            folders.push(Path::new(""));
        }
        Self {
            resolved,
            folders,
            relative: name.text.replace('\\', "/"),
            tried_exactly: 0,
            tried_in_any_case: 0,
        }
    }

    pub fn next(&mut self, includes: &mut dyn Includes) -> Option<PathBuf> {
        if let Some(path) = self.resolved.take() {
            return Some(normalize(&path));
        }
        if let Some(path) = self.path_in(self.tried_exactly) {
            self.tried_exactly += 1;
            return Some(path);
        }
        while let Some(path) = self.path_in(self.tried_in_any_case) {
            self.tried_in_any_case += 1;
            if let Some(found) = includes.find_ignoring_case(&path) {
                return Some(found);
            }
        }
        None
    }

    /// The folders that are searched, in order.
    pub fn folders(&self) -> &[&Path] {
        &self.folders
    }

    fn path_in(&self, folder: usize) -> Option<PathBuf> {
        let folder = self.folders.get(folder)?;
        Some(normalize(&folder.join(&self.relative)))
    }
}

/// Whether the search goes on after `error`.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
    )
}
