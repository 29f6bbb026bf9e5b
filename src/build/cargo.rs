//! What cargo tells a build script, and what the script tells cargo.

use std::collections::BTreeSet;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use frontend::files::normalize;

use super::Summary;
use crate::batch::threads;
use crate::{Diagnostic, Inputs, excerpt, glslang};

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
        for line in excerpt::plain_text(warning).lines() {
            instruct("warning", line);
        }
    }
}

/// Says how to make the build script faster, the first time that it has been slow for want of that.
pub fn advise_optimizing(summary: Summary, elapsed: Duration) {
    let is_optimized = option_env!("SHADERC_RS_OPT_LEVEL") != Some("0");
    if !is_optimized
        && let Some(folder) = env::var_os("OUT_DIR")
        && let Some(advice) = advice(summary, elapsed, folder.as_ref())
    {
        instruct("warning", &advice);
    }
}

/// `folder` remembers that the advice has been given.
fn advice(summary: Summary, elapsed: Duration, folder: &Path) -> Option<String> {
    const NOTICEABLE: Duration = Duration::from_secs(2);
    if elapsed < NOTICEABLE || summary.compiled == 0 {
        return None;
    }
    std::fs::File::create_new(folder.join("shaderc-rs.advised")).ok()?;
    Some(format!(
        "compiling shaders took {:.1} s, since cargo has not optimised the compiler. It runs \
         several times as fast with `opt-level = 3` under [profile.dev.build-override] and \
         [profile.release.build-override] in the workspace's Cargo.toml",
        elapsed.as_secs_f64()
    ))
}

fn instruct(key: &str, value: &str) {
    // If cargo has left, nobody is there to tell.
    _ = writeln!(std::io::stdout(), "cargo::{key}={value}");
}

#[test]
fn the_advice_comes_once_and_only_after_slow_compiling() {
    let folder = tempfile::tempdir().unwrap();
    let advice = |compiled, seconds| {
        let summary = Summary {
            compiled,
            cached: 9,
        };
        advice(summary, Duration::from_secs(seconds), folder.path())
    };
    assert_eq!(advice(9, 1), None);
    assert_eq!(advice(0, 5), None);
    assert!(advice(9, 5).unwrap().contains("took 5.0 s"));
    assert_eq!(advice(9, 5), None);
}
