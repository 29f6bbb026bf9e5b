//! Writing files so that each is whole at every moment.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A path, and the contents that it is to have.
pub type File = (PathBuf, Vec<u8>);

/// Replaces every file, or none if the contents of any cannot be written. Makes folders as needed.
pub fn write_all(files: &[File]) -> Result<(), String> {
    let failure = |path: &Path, error: io::Error| format!("cannot write '{}': {error}", path.display());
    let staged =
        files.iter().map(|(path, contents)| stage(path, contents).map_err(|error| failure(path, error)));
    for (staged, (path, contents)) in staged.collect::<Result<Vec<_>, _>>()?.into_iter().zip(files) {
        let result = match staged {
            Some((temporary, target)) => temporary.persist(target).map_err(|error| error.error),
            None => fs::write(path, contents),
        };
        result.map_err(|error| failure(path, error))?;
    }
    Ok(())
}

/// Like [`write_all`], but leaves alone the files that are right already, and so whatever depends on their dates.
pub fn update(files: Vec<File>) -> Result<(), String> {
    write_all(&changed(files))
}

/// Those of `files` that do not have their contents yet.
pub fn changed(mut files: Vec<File>) -> Vec<File> {
    files.retain(|(path, contents)| {
        let may_match =
            fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() == contents.len() as u64);
        !(may_match && fs::read(path).is_ok_and(|old| old == *contents))
    });
    files
}

/// Writes beside `path`, and says which file that is to replace. `None` for a device or a pipe, which cannot be replaced.
fn stage(path: &Path, contents: &[u8]) -> io::Result<Option<(tempfile::TempPath, PathBuf)>> {
    let target = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        // A link stays a link.
        Ok(found) if found.is_symlink() && path.is_file() => path.canonicalize()?,
        Ok(found) if !found.is_file() => return Ok(None),
        _ => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    let create = || tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path));
    let mut temporary = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
    temporary.as_file_mut().write_all(contents)?;
    Ok(Some((temporary.into_temp_path(), target)))
}
