//! What cargo tells a build script, and what the script tells cargo.

use std::collections::BTreeSet;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use frontend::files::normalize;

use crate::batch::threads;
use crate::{Diagnostic, Inputs, glslang};

/// Empty outside a build script.
pub fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").unwrap_or_default().into()
}

pub fn job_count() -> usize {
    env::var("NUM_JOBS")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or_else(threads::default_count)
}

#[expect(unsafe_code)]
pub fn job_server() -> Option<jobserver::Client> {
    let is_under_cargo = env::var_os("CARGO_MAKEFLAGS").is_some();
    if !is_under_cargo {
        return None;
    }
    // SAFETY: cargo opened the descriptors that this variable names, for this use, and they are
    // only duplicated.
    unsafe { jobserver::Client::from_env() }
}

/// Has cargo show `warnings`, and run the script again when `module` may be out of date.
pub fn tell(inputs: &Inputs, has_glsl: bool, warnings: &[Diagnostic], module: &Path) {
    let mut paths: BTreeSet<_> = inputs.read.iter().map(PathBuf::as_path).collect();
    // Cargo takes a missing file for a changed one, so its folder stands in, unless that holds the
    // outputs too.
    let module = std::path::absolute(module).unwrap_or_default();
    for path in &inputs.missed {
        if let Some(folder) = path.ancestors().find(|folder| folder.is_dir())
            && let Ok(absolute) = std::path::absolute(folder)
            && !module.starts_with(normalize(&absolute))
        {
            paths.insert(folder);
        }
    }
    if has_glsl {
        instruct("rerun-if-env-changed", glslang::VARIABLE);
        paths.extend(glslang::path());
    }
    for path in paths {
        // A name with a line break becomes one that is missing, so the script always runs.
        instruct(
            "rerun-if-changed",
            &path.to_string_lossy().replace(['\n', '\r'], "?"),
        );
    }
    for warning in warnings {
        for line in warning.to_string().lines() {
            instruct("warning", line);
        }
    }
}

fn instruct(key: &str, value: &str) {
    // If cargo has left, nobody is there to tell.
    _ = writeln!(std::io::stdout(), "cargo::{key}={value}");
}
