//! Writing files so that each is whole at every moment.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::failure::{Result, unwritable};
use crate::protect::is_windows_device;

/// A path, and the contents that it is to have.
pub struct OutputFile {
    pub path: PathBuf,
    pub contents: Vec<u8>,
}

impl OutputFile {
    pub fn new(path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            contents: contents.into(),
        }
    }

    fn is_up_to_date(&self) -> bool {
        let size = self.contents.len() as u64;
        fs::metadata(&self.path).is_ok_and(|old| old.is_file() && old.len() == size)
            && fs::read(&self.path).is_ok_and(|old| old == self.contents)
    }
}

/// Replaces every file, or none if the contents of any cannot be written. Makes folders as needed.
pub fn write_all(files: &[OutputFile]) -> Result {
    let mut staged = Vec::new();
    for OutputFile { path, contents } in files {
        staged.push(stage(path, contents).map_err(|cause| unwritable(path, &cause))?);
    }
    for (staged, OutputFile { path, contents }) in staged.into_iter().zip(files) {
        let written = match staged {
            Staged::File { temporary, target } => replace(temporary, &target, contents),
            Staged::Device => write_to_device(path, contents),
        };
        written.map_err(|cause| unwritable(path, &cause))?;
    }
    Ok(())
}

/// Like [`write_all`], but leaves alone the files that are right already, and so whatever depends
/// on their dates.
pub fn update(files: Vec<OutputFile>) -> Result {
    write_all(&changed(files))
}

/// Those of `files` that do not have their contents yet.
pub fn changed(mut files: Vec<OutputFile>) -> Vec<OutputFile> {
    files.retain(|file| !file.is_up_to_date());
    files
}

/// An output that is ready to be put in its place.
enum Staged {
    /// Its contents are in a file beside the one that it is to replace.
    File {
        temporary: tempfile::TempPath,
        target: PathBuf,
    },
    /// It is a device or a pipe, which cannot be replaced.
    Device,
}

fn stage(path: &Path, contents: &[u8]) -> io::Result<Staged> {
    let target = match fs::symlink_metadata(path) {
        _ if is_windows_device(path) => return Ok(Staged::Device),
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        // A link stays a link.
        Ok(found) if found.is_symlink() && path.is_file() => path.canonicalize()?,
        Ok(found) if !found.is_file() => return Ok(Staged::Device),
        _ => std::path::absolute(path)?,
    };
    if cfg!(windows) {
        check_writable(&target)?;
    }
    let folder = target.parent().unwrap_or(&target);
    let create = || tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path));
    let mut temporary = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
    temporary.as_file_mut().write_all(contents)?;
    Ok(Staged::File {
        temporary: temporary.into_temp_path(),
        target,
    })
}

fn write_to_device(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Windows may refuse to truncate a device.
    let mut device = fs::File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    device.write_all(contents)
}

/// Windows guards a file that is read-only, or that its reader keeps from writers. That must show
/// before any is replaced.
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
        // A program that has the file open may allow writing to it, as dxc does, but not replacing
        // it.
        Err(_) if cfg!(windows) => fs::write(target, contents),
        outcome => outcome,
    }
}

/// On Windows a file is out of reach for a moment whenever another job or a virus scanner looks at
/// it.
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
