//! Writing files so that each is whole at every moment.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::protect::is_windows_device;

/// A path, and the contents that it is to have.
pub type File = (PathBuf, Vec<u8>);

/// Replaces every file, or none if the contents of any cannot be written. Makes folders as needed.
pub fn write_all(files: &[File]) -> Result<(), String> {
    let failure =
        |path: &Path, error: io::Error| format!("cannot write '{}': {error}", path.display());
    let staged = files
        .iter()
        .map(|(path, contents)| stage(path, contents).map_err(|error| failure(path, error)));
    for (staged, (path, contents)) in staged
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .zip(files)
    {
        let result = match staged {
            Some((temporary, target)) => replace(temporary, &target, contents),
            // Windows may refuse to truncate a device.
            None => fs::File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)
                .and_then(|mut device| device.write_all(contents)),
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
        _ if is_windows_device(path) => return Ok(None),
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        // A link stays a link.
        Ok(found) if found.is_symlink() && path.is_file() => path.canonicalize()?,
        Ok(found) if !found.is_file() => return Ok(None),
        _ => std::path::absolute(path)?,
    };
    if cfg!(windows) {
        check_writable(&target)?;
    }
    let folder = target.parent().unwrap_or(&target);
    let create = || tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path));
    let mut temporary = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
    temporary.as_file_mut().write_all(contents)?;
    Ok(Some((temporary.into_temp_path(), target)))
}

/// Windows guards a file that is read-only, or that its reader keeps from writers. That must show before any is replaced.
fn check_writable(target: &Path) -> io::Result<()> {
    if target
        .metadata()
        .is_ok_and(|found| found.permissions().readonly())
    {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "it is read-only",
        ));
    }
    patiently(|| match fs::File::options().write(true).open(target) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    })
}

fn replace(mut temporary: tempfile::TempPath, target: &Path, contents: &[u8]) -> io::Result<()> {
    let outcome = patiently(|| fs::rename(&temporary, target));
    temporary.disable_cleanup(outcome.is_ok());
    match outcome {
        // A program that has the file open may allow writing to it, as dxc does, but not replacing it.
        Err(_) if cfg!(windows) => fs::write(target, contents),
        outcome => outcome,
    }
}

/// On Windows a file is out of reach for a moment whenever another job or a virus scanner looks at it.
fn patiently(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    if cfg!(windows) {
        for milliseconds in [1, 4, 16, 64, 256] {
            if attempt().is_ok() {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(milliseconds));
        }
    }
    attempt()
}
