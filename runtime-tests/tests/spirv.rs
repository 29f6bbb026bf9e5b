//! SPIR-V from other compilers: run beside the driver's own reading of it, and damaged on purpose.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use conform::Dxc;
use shaderc_rs::{Compiler, Job};

#[track_caller]
fn run(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

/// Compiles `shaders/spirv/glslang` into `folder`, plain and optimised, and lists the modules with
/// their stages.
fn modules(folder: &Path) -> Vec<(PathBuf, &'static str)> {
    let mut modules = Vec::new();
    for source in std::fs::read_dir("../shaders/spirv/glslang")
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = source.file_name().unwrap().to_str().unwrap();
        let (_, stage) = [("comp", "cs"), ("vert", "vs"), ("frag", "ps")]
            .into_iter()
            .find(|kind| name.ends_with(kind.0))
            .unwrap();
        let [plain, optimised] =
            ["spv", "opt.spv"].map(|extension| folder.join(format!("{name}.{extension}")));
        run(Command::new("glslangValidator")
            .args(["-V", "--target-env", "vulkan1.1", "-o"])
            .args([&plain, &source]));
        run(Command::new("spirv-opt")
            .args(["-O", "--scalar-block-layout", "-o"])
            .args([&optimised, &plain]));
        modules.extend([(plain, stage), (optimised, stage)]);
    }
    modules.sort();
    modules
}

#[cfg(feature = "gpu")]
#[test]
fn our_dxil_does_what_the_module_does() {
    let folder = tempfile::tempdir().unwrap();
    // Wave ops are built in other ways before model 6.5. Atomics on 64 bits need 6.6.
    let jobs: Vec<_> = modules(folder.path())
        .into_iter()
        .map(|(file, stage)| {
            let is_optimised = file.to_string_lossy().ends_with("opt.spv");
            let model = if is_optimised || file.to_string_lossy().contains("atomics") {
                6
            } else {
                2
            };
            let args = ["-T".to_owned(), format!("{stage}_6_{model}")];
            serde_json::json!({ "file": file, "args": args, "stage": stage }).to_string()
        })
        .collect();
    let list = folder.path().join("jobs.jsonl");
    std::fs::write(&list, jobs.join("\n")).unwrap();
    let flags = [
        "--wave-size",
        "8",
        "--verbose",
        "--at-least",
        &jobs.len().to_string(),
    ];
    run(Command::new(env!("CARGO_BIN_EXE_shaderc-conform"))
        .arg("compare")
        .arg(list)
        .args(flags));
}

#[cfg(feature = "gpu")]
#[test]
fn convergence_and_every_stage_survive_dxcs_spirv() {
    run(Command::new(env!("CARGO_BIN_EXE_shaderc-conform")).args([
        "--through-spirv",
        "--wave-size",
        "8",
        "../shaders/convergence",
        "../shaders/stages",
    ]));
}

fn compile(bytes: Vec<u8>, stage: &str) -> Result<Vec<u8>, String> {
    let compiler = Compiler::with_files(HashMap::from([("a.spv".into(), bytes)]));
    let job = Job::new("a.spv", ["-T", &format!("{stage}_6_6")]).unwrap();
    compiler
        .compile(&job)
        .map(|shader| shader.container)
        .map_err(|error| error.to_string())
}

#[test]
fn byte_order_does_not_matter_and_a_cut_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for (file, stage) in modules(folder.path()) {
        let bytes = std::fs::read(file).unwrap();
        let swapped = bytes
            .chunks(4)
            .flat_map(|word| word.iter().rev().copied())
            .collect();
        assert_eq!(
            compile(swapped, stage).unwrap(),
            compile(bytes.clone(), stage).unwrap()
        );
        for _ in 0..8 {
            let error = compile(bytes[..random.usize(..bytes.len())].to_vec(), stage).unwrap_err();
            assert!(
                error.starts_with("a.spv:") && !error.contains("internal"),
                "{error}"
            );
        }
    }
}

#[test]
fn a_damaged_module_gives_an_error_or_a_valid_container() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let dxc = Dxc::load().unwrap();
    for (file, stage) in modules(folder.path()) {
        let whole = std::fs::read(&file).unwrap();
        for _ in 0..20 {
            let mut bytes = whole.clone();
            let at = 4 * random.usize(..whole.len() / 4);
            bytes[at] ^= 1 << random.u8(..5);
            let damage = format!("{}, with byte {at} as {}", file.display(), bytes[at]);
            match compile(bytes, stage) {
                Ok(container) => dxc.validate(&container).expect(&damage),
                Err(error) => assert!(!error.contains("internal error"), "{damage}: {error}"),
            }
        }
    }
}
