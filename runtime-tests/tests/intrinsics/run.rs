//! Runs the calls through `shaderc-conform`, which also has each container validated.

use crate::shader::{Arguments, Shader};
use crate::table::{Batch, Judge};
use crate::{assert_none, batches_for, scratch_folder};
use serde::Deserialize;
use std::path::PathBuf;
use std::process::Command;

#[derive(Deserialize)]
struct Report {
    results: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: PathBuf,
    status: String,
    #[serde(default, alias = "reason")]
    message: String,
    #[serde(default)]
    differences: Vec<Difference>,
}

#[derive(Deserialize)]
struct Difference {
    place: String,
    expected: String,
    actual: String,
}

/// Runs `batches` with `shaderc-conform`'s `options`. A skip is a failure.
pub fn assert_passes(name: &str, batches: &[Batch], forms: &[Arguments], options: &[&str]) {
    let folder = scratch_folder(name);
    if batches.is_empty() {
        // `shaderc-conform` would run its own suite.
        return;
    }
    let shaders: Vec<_> = batches
        .iter()
        .flat_map(|batch| forms.iter().map(|&form| Shader::new(batch, form)))
        .collect();
    let files: Vec<_> = shaders
        .iter()
        .map(|shader| shader.write_test(&folder))
        .collect();
    let report = folder.join("report.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
    command
        .args(options)
        .args(["--wave-size", "8", "--json"])
        .arg(&report)
        .args(&files);
    let output = command.output().unwrap();
    let report = std::fs::read(report)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let Report { results } = serde_json::from_slice(&report).unwrap();

    let mut failures = Vec::new();
    for (shader, file) in shaders.iter().zip(&files) {
        let entry = results
            .iter()
            .find(|entry| entry.name == *file)
            .expect("every test has a result");
        if entry.status != "passed" {
            failures.push(format!(
                "{}: {}: {}",
                file.display(),
                entry.status,
                entry.message
            ));
        }
        for Difference {
            place,
            expected,
            actual,
        } in &entry.differences
        {
            let call = shader
                .batch
                .describe(shader.call_at(place).expect("calls fill the buffers"));
            failures.push(format!(
                "  {call}\n    {place}: expected {expected}, got {actual}"
            ));
        }
    }
    assert_none(&failures);
}

pub const BOTH_FORMS: &[Arguments] = &[Arguments::Loaded, Arguments::Constant];

#[test]
fn on_the_interpreter() {
    let batches = batches_for(Judge::Interpreter);
    assert_passes(
        "interpreter-Od",
        &batches,
        BOTH_FORMS,
        &["--adapter=interpreter", "--flag=-Od"],
    );
    assert_passes(
        "interpreter-O3",
        &batches,
        BOTH_FORMS,
        &["--adapter=interpreter", "--flag=-O3"],
    );
}

#[test]
#[cfg(feature = "gpu")]
fn on_the_device() {
    let batches = batches_for(Judge::Device);
    assert_passes("device-Od", &batches, &[Arguments::Loaded], &["--flag=-Od"]);
    assert_passes("device-O3", &batches, BOTH_FORMS, &["--flag=-O3"]);
}

/// Keeps a mistake of ours from becoming an expected value.
#[test]
#[cfg(feature = "gpu")]
fn dxc_gives_the_expected_values() {
    let mut batches = batches_for(Judge::Device);
    batches.retain(|batch| !batch.defeats_dxc);
    assert_passes(
        "device-DXC",
        &batches,
        &[Arguments::Loaded],
        &["--compiler=DXC"],
    );
}
