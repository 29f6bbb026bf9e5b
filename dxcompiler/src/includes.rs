//! The caller's include handler as the compiler's source of files, and the default handler.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;

use frontend::Cache;
use frontend::files::{File, normalize};
use shaderc_core::Includes;

use crate::api::{IDxcBlob, IDxcIncludeHandler};
use crate::blob::{self, Blob};
use crate::com::{Class, ComPtr, Entry, Error, OutPtr, Ref, Result, WideStr, to_wide};
use crate::stack::CallerStack;

/// Asks the caller for files, by the names that DXC would use.
///
/// The compiler resolves `.` and `..` in a path, but DXC only joins a folder's name to the
/// directive's, and handlers that look names up in a table depend on that.
pub struct CallerIncludes<'a> {
    handler: Option<Ref<'a, dyn IDxcIncludeHandler>>,
    stack: &'a CallerStack<'a>,
    include_folders: &'a [PathBuf],
    /// DXC's name for the folder of each file that has been opened.
    folders: HashMap<PathBuf, String>,
    /// The files that led to the latest directive, ending with the one that holds it.
    includers: Vec<PathBuf>,
    /// That directive's operand.
    operand: String,
}

impl<'a> CallerIncludes<'a> {
    pub fn new(
        handler: Option<Ref<'a, dyn IDxcIncludeHandler>>,
        stack: &'a CallerStack<'a>,
        source: &Path,
        include_folders: &'a [PathBuf],
    ) -> Self {
        let folder = folder_of(&source.to_string_lossy());
        Self {
            handler,
            stack,
            include_folders,
            folders: HashMap::from([(normalize(source), folder)]),
            includers: Vec::new(),
            operand: String::new(),
        }
    }

    /// What `read` makes of the handler's answer for `name`. As in DXC, any failure of the handler
    /// lets the search go on.
    fn load<T>(
        &self,
        name: &str,
        read: impl FnOnce(Ref<dyn IDxcBlob>) -> io::Result<T>,
    ) -> io::Result<T> {
        let handler = self.handler.ok_or(io::ErrorKind::NotFound)?;
        let name = to_wide(name);
        self.stack.run(|| {
            match OutPtr::receive(|out| handler.load_source(WideStr::new(&name), out)) {
                Ok(Some(blob)) => read(blob.get()),
                Ok(None) | Err(_) => Err(io::ErrorKind::NotFound.into()),
            }
        })
    }

    /// DXC's name for `path`, which is one of the places where the latest directive may lead.
    fn name_of(&self, path: &Path) -> String {
        let operand = self.operand.replace('\\', "/");
        let beside_includers = self.includers.iter().rev();
        let beside_includers = beside_includers.filter_map(|file| self.folders.get(file));
        let folders = beside_includers
            .map(Path::new)
            .chain(self.include_folders.iter().map(PathBuf::as_path))
            .chain([Path::new("")]);
        let joined = folders
            .map(|folder| folder.join(&operand))
            .find(|joined| normalize(joined) == path);
        respell(&joined.as_deref().unwrap_or(path).to_string_lossy())
    }
}

impl Includes for CallerIncludes<'_> {
    /// For the files that flags name, which DXC passes as they are.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.load(&path.to_string_lossy(), |blob| {
            Ok(blob.bytes().map_err(unreadable)?.to_vec())
        })
    }

    fn open(&mut self, path: &Path, cache: &Cache) -> io::Result<Arc<File>> {
        let name = self.name_of(path);
        let file = self.load(&name, |blob| {
            let text = blob::text_of(blob).map_err(unreadable)?;
            cache.file(path, &text)
        })?;
        self.folders.insert(path.to_owned(), folder_of(&name));
        Ok(file)
    }

    fn resolve(&mut self, name: &str, includer: &Path) -> Option<PathBuf> {
        match self.includers.iter().position(|file| file == includer) {
            Some(depth) => self.includers.truncate(depth + 1),
            None => self.includers.push(includer.to_owned()),
        }
        name.clone_into(&mut self.operand);
        None
    }
}

fn unreadable(error: Error) -> io::Error {
    io::Error::other(format!(
        "the include handler's blob is not in the encoding that it declares ({error})"
    ))
}

fn folder_of(name: &str) -> String {
    let end = name.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    name[..end].to_owned()
}

/// `name` with the system's separators, none of them doubled, and with `./` before it unless it is
/// absolute. This is `NormalizePath` of DXC's `Path.h`.
pub fn respell(name: &str) -> String {
    let name = name.replace(['/', '\\'], MAIN_SEPARATOR_STR);
    let rest = name.trim_start_matches(MAIN_SEPARATOR);
    let root = &name[..name.len() - rest.len()];
    let mut parts: Vec<_> = rest.split(MAIN_SEPARATOR).collect();
    parts.retain(|part| !part.is_empty());
    let has_drive =
        rest.get(1..2) == Some(":") && parts.first().is_some_and(|first| first.len() == "C:".len());
    let is_rooted = if cfg!(windows) {
        root.len() > 1
    } else {
        !root.is_empty()
    };
    let joined = parts.join(MAIN_SEPARATOR_STR);
    if is_rooted || has_drive || parts.first() == Some(&".") {
        return format!("{root}{joined}");
    }
    format!(".{MAIN_SEPARATOR}{joined}")
}

/// Reads files from disk.
pub struct DiskHandler;

impl Class for DiskHandler {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcIncludeHandler>()];
}

impl IDxcIncludeHandler for DiskHandler {
    fn load_source(&self, name: WideStr, source: OutPtr<dyn IDxcBlob>) -> Result {
        source.give(|| Ok(ComPtr::new(Blob::binary(read_file(name)?))))
    }
}

pub fn read_file(name: WideStr) -> Result<Vec<u8>> {
    /// A device may have no end.
    const MAX_SIZE: u64 = 1 << 30;

    let file = std::fs::File::open(name.text().ok_or(Error::POINTER)?)?;
    let size = file.metadata()?.len().min(MAX_SIZE);
    let mut bytes = Vec::with_capacity(size as usize + 1);
    if file.take(MAX_SIZE).read_to_end(&mut bytes)? as u64 == MAX_SIZE {
        return Err(Error::INPUT_TOO_LARGE);
    }
    Ok(bytes)
}
