//! Khronos's validator, which judges every module that a compiler writes.

use super::run_on;
use crate::compiler::Job;
use anyhow::{Context, Result, ensure};
use std::process::Command;

const VARIABLE: &str = "SHADERC_SPIRV_VAL";

fn command() -> Command {
    Command::new(std::env::var_os(VARIABLE).unwrap_or("spirv-val".into()))
}

/// Fails unless there is a spirv-val that knows all that a module may use.
pub fn check_validator() -> Result<()> {
    let advice = || format!("spirv-val 2025.1 or newer is needed: name it in {VARIABLE}");
    let output = command().arg("--version").output().with_context(advice)?;
    let targets = String::from_utf8_lossy(&output.stdout);
    ensure!(targets.contains("Vulkan 1.4"), advice());
    Ok(())
}

/// Checks `module` for the version of Vulkan and the buffer layouts that `job` asks for. The error
/// holds the reasons.
pub fn validate(job: &Job, module: &[u8]) -> Result<()> {
    let environment = job.value("-fspv-target-env=").unwrap_or("vulkan1.0");
    let mut command = command();
    command.args(["--target-env", &environment.replace("spirv", "spv")]);
    if job.has("-fvk-use-dx-layout") || job.has("-fvk-use-scalar-layout") {
        command.arg("--scalar-block-layout");
    } else if !job.has("-fvk-use-gl-layout") {
        command.arg("--relax-block-layout");
    }
    run_on(command, module).map(drop)
}
