//! Waiting for a source to change.
//!
//! It polls, which works for every editor's way of saving, for files yet to be made, and on network
//! drives.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::batch::stamps::{Stamp, Stamps};
use crate::files::{Disk, Storage};

const INTERVAL: Duration = Duration::from_millis(100);

/// Returns once a path no longer has the stamp that it has in `seen`.
pub fn wait_for_change(seen: &HashMap<PathBuf, Stamp>) {
    // The first look compares contents, and so notices what changed during the build.
    let mut last = Vec::new();
    loop {
        let now: Vec<_> = seen.keys().map(|path| glance(path)).collect();
        std::thread::sleep(INTERVAL);
        if now != last {
            let fresh = Stamps::default();
            if seen.iter().any(|(path, &stamp)| fresh.of(path) != stamp) {
                return;
            }
        }
        last = now;
    }
}

/// What is cheap to learn of a file, and changes when it does.
#[derive(PartialEq)]
struct Glance {
    size: u64,
    modified: Option<SystemTime>,
}

/// A file that is missing has the glance of the nearest folder, where it may yet appear with its
/// name in any letter case.
fn glance(path: &Path) -> Option<Glance> {
    let metadata = match path.metadata() {
        Ok(metadata) => metadata,
        Err(_) => {
            let mut folders = path.ancestors().skip(1);
            let nearest = folders.find_map(|folder| Disk.find_ignoring_case(folder))?;
            Path::new(".").join(nearest).metadata().ok()?
        }
    };
    Some(Glance {
        size: metadata.len(),
        modified: metadata.modified().ok(),
    })
}
