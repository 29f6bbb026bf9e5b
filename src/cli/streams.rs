//! `-` as the name of standard input and of standard output.

use std::io::Read;
use std::path::{Path, PathBuf};

use frontend::files::MAX_FILE_SIZE;
use shaderc_core::arguments::STANDARD_INPUT;

use super::overlay::{Overlay, UnsavedTexts};
use super::print;
use crate::failure::{Result, unreadable};
use crate::path_cache::PathCache;
use crate::store::{self, OutputFile};

/// The disk, and standard input too if that is the `source`.
pub fn files_for(source: &Path) -> Result<PathCache> {
    if source != Path::new(STANDARD_INPUT) {
        return Ok(PathCache::default());
    }
    let mut bytes = Vec::new();
    // One byte past the limit is enough to be refused.
    let mut input = std::io::stdin().take(MAX_FILE_SIZE as u64 + 1);
    input
        .read_to_end(&mut bytes)
        .map_err(|cause| unreadable(source, &cause))?;
    let unsaved = UnsavedTexts::default();
    unsaved.set(source, Some(bytes));
    Ok(PathCache::new(Overlay {
        folder: PathBuf::new(),
        unsaved,
    }))
}

/// Like [`store::write_all`], but prints the file that is called `-`.
pub fn write_all(mut files: Vec<OutputFile>) -> Result {
    let is_printed = |file: &mut OutputFile| file.path.as_os_str() == "-";
    let printed: Vec<_> = files.extract_if(.., is_printed).collect();
    store::write_all(&files)?;
    for file in printed {
        print(&file.contents)?;
    }
    Ok(())
}
