//! Calls that only validator 1.9 can judge, since they are newer than the DXC that runs here.

use crate::shader::{Arguments, Shader};
use crate::table::Judge;
use crate::{batches_for, scratch_folder};
use conform::Dxc;

fn compile_all(name: &str) -> Vec<shaderc_rs::Shader> {
    let folder = scratch_folder(name);
    let mut shaders = Vec::new();
    for batch in batches_for(Judge::Validator) {
        for level in ["-Od", "-O3"] {
            let job = Shader::new(&batch, Arguments::Loaded).write_source(&folder);
            let job = job.with(&[level]);
            let job = shaderc_rs::Job::new(&job.file, &job.flags).unwrap();
            let outcome = shaderc_rs::Compiler::new().compile(&job);
            shaders.push(outcome.unwrap_or_else(|error| panic!("{error}")));
        }
    }
    shaders
}

#[test]
fn they_compile_without_a_warning() {
    for shader in compile_all("newest") {
        assert!(shader.diagnostics.is_empty(), "{:?}", shader.diagnostics);
    }
}

#[test]
#[ignore = "needs the Windows validator"]
fn the_windows_validator_accepts_them() {
    let dxc = Dxc::load().unwrap();
    for shader in compile_all("validator") {
        dxc.validate(&shader.container).unwrap();
    }
}
