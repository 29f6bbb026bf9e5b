//! What cargo tells a build script, and what the script tells cargo.

use std::collections::BTreeSet;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::batch::threads;
use crate::{Diagnostic, Inputs};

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
    env::var_os("CARGO_MAKEFLAGS")?;
    // SAFETY: cargo opened the descriptors that this variable names, for this use, and they are only duplicated.
    unsafe { jobserver::Client::from_env() }
}

/// Has cargo show `warnings`, and run the script again when `module` may be out of date.
pub fn tell(inputs: &Inputs, has_glsl: bool, warnings: &[Diagnostic], module: &Path) {
    // Cargo takes a missing file for a changed one, so its folder stands in, unless that holds the outputs too.
    let module = std::path::absolute(module).unwrap_or_default();
    let is_apart = |folder: &&Path| {
        std::path::absolute(folder)
            .is_ok_and(|folder| !module.starts_with(frontend::hlsl::normalize(&folder)))
    };
    let folders = inputs
        .missed
        .iter()
        .filter_map(|path| path.ancestors().find(|folder| folder.is_dir()))
        .filter(is_apart);
    let mut lines = Vec::new();
    let mut paths: BTreeSet<_> = inputs
        .read
        .iter()
        .map(PathBuf::as_path)
        .chain(folders)
        .collect();
    #[cfg(feature = "glsl")]
    if has_glsl {
        lines.push(format!(
            "rerun-if-env-changed={}",
            frontend::spirv::GLSLANG_VARIABLE
        ));
    }
    paths.extend(has_glsl.then(crate::language::glslang).flatten());
    for path in paths {
        // A name with a line break becomes one that is missing, so the script always runs.
        lines.push(format!(
            "rerun-if-changed={}",
            path.to_string_lossy().replace(['\n', '\r'], "?")
        ));
    }
    for warning in warnings {
        lines.extend(
            warning
                .to_string()
                .lines()
                .map(|line| format!("warning={line}")),
        );
    }
    for line in lines {
        // If cargo has left, nobody is there to tell.
        _ = writeln!(std::io::stdout(), "cargo::{line}");
    }
}
