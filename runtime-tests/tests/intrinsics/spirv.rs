//! The same calls as SPIR-V: those that a device runs are run again, and the rest are validated.

use crate::shader::{Arguments, Shader};
use crate::table::{Batch, Call, Judge};
use crate::{assert_none, batches_for, scratch_folder};
use conform::Job;
use std::path::Path;

/// The only errors that a call may get: what `docs/vulkan.md` lists as lacking.
const LACKS: &[&str] = &[
    "SPIR-V has no operation for 'GatherRaw'",
    "Vulkan can only exchange a float in a texture or a structured buffer",
    "Vulkan compares only the red channel of a texture",
    "Vulkan has no 'pow2' partitioning",
    "Vulkan has no sampler feedback",
    "Vulkan has no status for a load from a structured or a byte-address buffer",
    "Vulkan has no textures or typed buffers of doubles",
    "for Vulkan, a sample's offset must be a constant",
    "in Vulkan a shader cannot ask about the samples of its render target",
];

fn job(batch: &Batch, folder: &Path) -> Job {
    let job = Shader::new(batch, Arguments::Loaded).write_source(folder);
    job.with(&["-spirv", "-fspv-target-env=vulkan1.3"])
}

fn compile(job: &Job) -> Result<Vec<u8>, String> {
    let job = shaderc_rs::Job::new(&job.file, &job.flags).unwrap();
    let outcome = shaderc_rs::Compiler::new().compile(&job);
    outcome
        .map(|shader| shader.container)
        .map_err(|error| error.to_string())
}

/// The batches of `judges`, less the calls that Vulkan cannot express.
fn expressible(judges: [Judge; 2], folder: &Path) -> Vec<Batch> {
    let mut batches = judges.map(batches_for).concat();
    let mut failures = Vec::new();
    for batch in &mut batches {
        if compile(&job(batch, folder)).is_ok() {
            continue;
        }
        let calls = std::mem::take(&mut batch.calls);
        let is_expressible = |call: &Call| {
            let alone = Batch {
                calls: vec![call.clone()],
                ..batch.clone()
            };
            let Err(error) = compile(&job(&alone, folder)) else {
                return true;
            };
            if !LACKS.iter().any(|lack| error.contains(lack)) {
                failures.push(format!("{}\n  {error}", batch.describe(call)));
            }
            false
        };
        batch.calls = calls.into_iter().filter(is_expressible).collect();
    }
    assert_none(&failures);
    batches.retain(|batch| !batch.calls.is_empty());
    batches
}

#[test]
#[cfg(feature = "gpu")]
fn on_the_device() {
    use crate::run::{BOTH_FORMS, assert_passes};
    let batches = expressible([Judge::Device, Judge::Vulkan], &scratch_folder("spirv-run"));
    let run = |name, forms, level| assert_passes(name, &batches, forms, &["--target=spirv", level]);
    run("spirv-Od", &[Arguments::Loaded], "--flag=-Od");
    run("spirv-O3", BOTH_FORMS, "--flag=-O3");
}

#[test]
fn what_is_not_run_is_valid() {
    let folder = scratch_folder("spirv-val");
    let mut failures = Vec::new();
    for batch in expressible([Judge::Ops, Judge::SpirvVal], &folder) {
        let job = job(&batch, &folder);
        let verdict = compile(&job).and_then(|module| {
            conform::validate_module(&job, &module).map_err(|reasons| reasons.to_string())
        });
        failures.extend(verdict.err().map(|reasons| format!("{job}: {reasons}")));
    }
    assert_none(&failures);
}
