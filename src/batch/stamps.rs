//! Digests that tell whether a source is still what a compilation saw.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use frontend::digest;
use xxhash_rust::xxh3::xxh3_128;

use crate::files::{Disk, Storage};

pub type Stamp = u128;

/// The disk, as a compiler reads it, with a stamp for each path that was read or tried.
///
/// A file that changes during a run gets a stamp that nothing matches.
#[derive(Clone, Default)]
pub struct Stamps(Arc<Mutex<HashMap<PathBuf, Stamp>>>);

impl Stamps {
    pub fn of(&self, path: &Path) -> Stamp {
        let known = self.known().get(path).copied();
        known.unwrap_or_else(|| self.record(path, &Disk.read(path)))
    }

    pub fn known(&self) -> MutexGuard<'_, HashMap<PathBuf, Stamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, path: &Path, contents: &io::Result<Vec<u8>>) -> Stamp {
        let stamp = match contents {
            Ok(bytes) => xxh3_128(bytes),
            // An include may yet find a file whose name differs in letter case.
            Err(error) => {
                let other_case = Disk.find_ignoring_case(path).map(PathBuf::into_os_string);
                digest((error.kind(), other_case))
            }
        };
        let mut known = self.known();
        let known = known.entry(path.to_owned()).or_insert(stamp);
        if *known != stamp {
            *known = RandomState::new().hash_one(stamp).into();
        }
        *known
    }
}

impl Storage for Stamps {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let contents = Disk.read(path);
        self.record(path, &contents);
        contents
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }

    fn find_ignoring_case(&self, path: &Path) -> Option<PathBuf> {
        Disk.find_ignoring_case(path)
    }
}

#[test]
fn a_file_that_changes_during_a_run_matches_neither_version() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = Stamps::default();
    // As text, these two decode alike.
    let versions = [[0xfe], [0xff]].map(|bytes| {
        std::fs::write(&file, bytes).unwrap();
        run.read(file.path()).unwrap();
        Stamps::default().of(file.path())
    });
    assert_ne!(versions[0], versions[1]);
    assert!(!versions.contains(&run.of(file.path())));
}
