//! Waiting for a source to change.
//!
//! It polls, which works for every editor's way of saving, for files yet to be made, and on network drives.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use frontend::hlsl::{Disk, FileSystem};

use crate::batch::stamps::{Stamp, Stamps};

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

/// The size and the date of the file. For one that is missing they are those of the nearest folder,
/// where it may yet appear with its name in any letter case.
fn glance(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    let nearest_folder = || {
        path.ancestors()
            .skip(1)
            .find_map(|folder| Disk.find_ignoring_case(folder))
    };
    let found = path
        .metadata()
        .ok()
        .or_else(|| Path::new(".").join(nearest_folder()?).metadata().ok())?;
    Some((found.len(), found.modified().ok()))
}
