//! Writing files so that each is whole at every moment.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Replaces every file, or none if the contents of any cannot be written.
pub fn write_all(files: &[(PathBuf, Vec<u8>)]) -> Result<(), String> {
    let failure = |path: &Path, error: io::Error| format!("cannot write '{}': {error}", path.display());
    if let Some(twice) = files
        .iter()
        .enumerate()
        .find(|(index, file)| files[..*index].iter().any(|earlier| earlier.0 == file.0))
    {
        return Err(format!("'{}' is named for two outputs", twice.1.0.display()));
    }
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

/// Writes beside `path`, and says which file that is to replace. `None` for a device or a pipe, which cannot be replaced.
fn stage(path: &Path, contents: &[u8]) -> io::Result<Option<(tempfile::TempPath, PathBuf)>> {
    let target = match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => return Ok(None),
        // A link stays a link.
        Ok(_) => path.canonicalize()?,
        Err(_) => std::path::absolute(path)?,
    };
    let create = |path: &Path| fs::File::create_new(path);
    let mut temporary = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    temporary.as_file_mut().write_all(contents)?;
    Ok(Some((temporary.into_temp_path(), target)))
}

#[cfg(feature = "cli")]
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.file_name() == b.file_name() && a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
