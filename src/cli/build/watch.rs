//! Waiting for a source to change.
//!
//! It polls, which works for every editor's way of saving, for files yet to be made, and on network drives.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::batch::stamps::{Stamp, Stamps};

const INTERVAL: Duration = Duration::from_millis(100);

/// Returns once a path no longer has the stamp that it has in `seen`.
pub fn wait_for_change(seen: &HashMap<PathBuf, Stamp>) {
    let glance = |path: &PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    // The first look compares contents, and so notices what changed during the build.
    let mut last = Vec::new();
    loop {
        let now: Vec<_> = seen.keys().map(glance).collect();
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
