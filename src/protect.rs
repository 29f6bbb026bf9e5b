//! Keeping outputs off inputs and off each other, however the files are named.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::{Mutex, PoisonError};

use frontend::files::normalize;
use shaderc_core::Language;
use shaderc_core::arguments::STANDARD_INPUT;

use crate::failure::{Result, error};
use crate::path_cache::PathCache;
use crate::{Diagnostic, Job};

/// As many links as Linux follows.
const MAX_LINKS: u32 = 40;

/// What all names of a file have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    /// A digest of its handle, since a build may have more files than can be open at once.
    Existing(u64),
    /// Where it would be made.
    Planned(PathBuf),
}

impl Identity {
    /// `None` for a device or a pipe, which has no contents to lose.
    pub fn of(path: &Path) -> Option<Self> {
        if path == Path::new(STANDARD_INPUT) {
            return same_file::Handle::stdin().ok().map(Self::existing);
        }
        if is_windows_device(path) {
            return None;
        }
        let path = destination(path);
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return None;
        }
        Some(match same_file::Handle::from_path(&path) {
            Ok(handle) => Self::existing(handle),
            Err(_) => Self::planned(path),
        })
    }

    fn existing(handle: same_file::Handle) -> Self {
        Self::Existing(BuildHasherDefault::<DefaultHasher>::new().hash_one(handle))
    }

    fn planned(path: PathBuf) -> Self {
        if cfg!(any(windows, target_os = "macos")) {
            Self::Planned(path.to_string_lossy().to_lowercase().into())
        } else {
            Self::Planned(path)
        }
    }
}

/// Where the folders of a build's outputs lead. Finding that out takes a system call for each
/// level, and thousands of outputs share a few folders.
#[derive(Default)]
pub struct OutputFolders(Mutex<HashMap<PathBuf, PathBuf>>);

impl OutputFolders {
    /// As [`Identity::of`].
    pub fn identity(&self, path: &Path) -> Option<Identity> {
        match self.vacancy(path) {
            Some(destination) => Some(Identity::planned(destination)),
            None => Identity::of(path),
        }
    }

    /// The [`destination`] of `path`, if there is nothing at all there, not even a link.
    pub fn vacancy(&self, path: &Path) -> Option<PathBuf> {
        if is_windows_device(path) {
            return None;
        }
        let path = std::path::absolute(path).ok()?;
        let name = path.file_name()?;
        let destination = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(path.parent()?.to_owned())
            .or_insert_with_key(|folder| resolve(folder, MAX_LINKS))
            .join(name);
        let is_vacant = destination.symlink_metadata().is_err();
        is_vacant.then_some(destination)
    }
}

/// Where `path` will lead once its folders have been made. `new/../a.hlsl` leads nowhere until
/// then.
pub fn destination(path: &Path) -> PathBuf {
    if path.exists() {
        return path.to_owned();
    }
    // This also drops the dots and spaces that Windows ignores at the end of a name.
    resolve(
        std::path::absolute(path).as_deref().unwrap_or(path),
        MAX_LINKS,
    )
}

/// Whether `path` is such as `NUL` or a named pipe, which have no metadata to tell them by.
pub fn is_windows_device(path: &Path) -> bool {
    if cfg!(windows)
        && let Ok(absolute) = std::path::absolute(path)
        && let Some(Component::Prefix(prefix)) = absolute.components().next()
        && let Prefix::DeviceNS(name) = prefix.kind()
    {
        // A drive can be spelled like a device.
        return !name.as_encoded_bytes().ends_with(b":");
    }
    false
}

fn resolve(path: &Path, links_left: u32) -> PathBuf {
    if let Ok(whole) = Path::new(".").join(path).canonicalize() {
        return whole;
    }
    let Some(parent) = path.parent() else {
        return path.to_owned();
    };
    let folder = resolve(parent, links_left);
    let last = path.components().next_back().unwrap_or(Component::CurDir);
    let joined = normalize(&folder.join(last));
    match joined.read_link() {
        Ok(target) if links_left > 0 => resolve(&folder.join(target), links_left - 1),
        _ => joined,
    }
}

/// Files that must not be written.
pub struct Protected(HashSet<Identity>);

impl Protected {
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        // Sources are opened with `..` resolved by spelling, which after a link is another file.
        let spellings = inputs
            .into_iter()
            .flat_map(|path| [normalize(path.as_ref()), path.as_ref().to_owned()]);
        let paths: HashSet<_> = spellings.collect();
        Self(paths.iter().filter_map(|path| Identity::of(path)).collect())
    }

    /// Refuses outputs that are inputs. `owner` is what the inputs are sources of.
    pub fn check(
        &self,
        outputs: impl IntoIterator<Item = impl AsRef<Path>>,
        owner: &str,
    ) -> Result {
        for path in outputs {
            if Identity::of(path.as_ref()).is_some_and(|identity| self.0.contains(&identity)) {
                return Err(overwrite_error(path.as_ref(), owner));
            }
        }
        Ok(())
    }

    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.0.iter()
    }
}

pub fn overwrite_error(path: &Path, owner: &str) -> Box<Diagnostic> {
    error(format!(
        "'{}' is a source of {owner}, so it cannot be an output",
        path.display()
    ))
}

pub fn named_twice_error(path: &Path) -> Box<Diagnostic> {
    error(format!("'{}' is named for two outputs", path.display()))
}

/// Refuses two names for one file.
pub fn check_distinct(outputs: &[PathBuf]) -> Result {
    let mut seen = HashSet::new();
    for path in outputs {
        if let Some(identity) = Identity::of(path)
            && !seen.insert(identity)
        {
            return Err(named_twice_error(path));
        }
    }
    Ok(())
}

/// The files that a job which failed might have gone on to include.
pub fn unreached_includes(job: &Job, files: &PathCache) -> Vec<PathBuf> {
    let include_dirs = &job.arguments.options.hlsl.include_dirs;
    match job.language(files) {
        Language::Hlsl => files.possible_includes(job.file(), include_dirs),
        Language::Glsl | Language::Spirv | Language::Wgsl => Vec::new(),
    }
}
