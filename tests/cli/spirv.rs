//! `-spirv` on the command line and in manifests.

use crate::{Folder, HEADER, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc -spirv";
const MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();

#[test]
fn every_output_is_of_the_module() {
    let folder = Folder::new();
    folder.run(&format!(
        "{JOB} -Fo a.spv -Fc a.txt -Fh a.h --reflect a.json -MD"
    ));
    let module = folder.bytes("a.spv");
    assert!(module.starts_with(&MAGIC));
    assert_has(&folder.text("a.txt"), "OpEntryPoint GLCompute");
    assert_eq!(folder.run(JOB), folder.text("a.txt"));
    assert_has(&folder.text("a.d"), "a.spv: a.hlsl");
    assert_has(&folder.text("a.d"), "inc/value.h");

    let header = folder.text("a.h");
    assert!(header.starts_with("const unsigned char g_main[]"));
    let byte = |text: &str| u8::from_str_radix(&text[..2], 16).unwrap();
    let bytes: Vec<_> = header.split("0x").skip(1).map(byte).collect();
    assert_eq!(bytes, module);

    let json: serde_json::Value = serde_json::from_str(&folder.text("a.json")).unwrap();
    assert_eq!(json["target"], "spirv");
    assert_eq!(json["bindings"][0]["descriptor"]["type"], "storage_buffer");
    assert_has(
        &folder.warnings(&format!("{JOB} --time-passes")),
        "back end",
    );
}

#[test]
fn preprocessing_follows_the_target() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "#if __spirv__\n#include \"inc/value.h\"\nVALUE\n#endif",
    );
    assert_has(&folder.run("b.hlsl -P -spirv"), "1234");
    assert!(!folder.run("b.hlsl -P").contains("1234"));
}

#[test]
fn the_other_commands_show_the_module_or_refuse() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "RWStructuredBuffer<uint> data;
        [numthreads(1, 1, 1)] void main() {
        #if __spirv__
            if (data[1]) data[0] = WaveActiveSum(4321);
        #endif
        }",
    );
    assert_has(&folder.run("opt b.hlsl -- -T cs_6_0 -spirv"), "4321");
    assert_has(
        &folder.run("graph b.hlsl -T cs_6_0 -spirv"),
        "WaveReduce(Sum)",
    );
    let test = std::fs::read("shaders/convergence/break-arm-stays-in-loop.test").unwrap();
    folder.write("a.test", test);
    assert_has(&folder.fail("run a.test -- -spirv"), "leave out -spirv");
}

const MANIFEST: &str = r#"
args = ["-T", "cs_6_0", "-I", "inc"]
targets = ["dxil", "spirv"]
spirv_args = ["-fvk-u-shift", "8", "all"]

[[shader]]
file = "a.hlsl"
dxil_args = ["-Fsh", "out/{VALUE}.hash"]
spirv_args = ["-fvk-auto-shift-bindings"]
output = "out/{VALUE}.{ext}"
permutations = { VALUE = [1, 2] }

[[shader]]
file = "a.hlsl"
targets = ["spirv"]
output = "out/only.{ext}"
"#;

#[test]
fn a_manifest_makes_both_targets_and_caches_them_apart() {
    let folder = Folder::new();
    folder.write("shaders.toml", MANIFEST);
    let expect = |counts| assert_has(&folder.run("build"), counts);
    let expect_equal = |output: &str, flags: &str| {
        folder.run(&format!("a.hlsl -T cs_6_0 -I inc {flags} -Fo single"));
        assert_eq!(folder.bytes(output), folder.bytes("single"), "{output}");
    };
    expect("5 compiled, 0 cached");
    expect("0 compiled, 5 cached");
    let shifted = |by| format!("-spirv -fvk-u-shift {by} all -fvk-auto-shift-bindings -DVALUE=2");
    expect_equal("out/1.dxil", "-DVALUE=1");
    expect_equal("out/2.spv", &shifted(8));
    expect_equal("out/only.spv", "-spirv");
    assert!(!folder.path("out/only.dxil").exists());

    let before = folder.bytes("out/2.spv");
    folder.write("shaders.toml", MANIFEST.replace("\"8\"", "\"9\""));
    expect("3 compiled, 2 cached");
    expect_equal("out/2.spv", &shifted(9));
    assert_ne!(folder.bytes("out/2.spv"), before);
    folder.write("inc/value.h", HEADER.replace("1234", "5"));
    expect("5 compiled, 0 cached");
}

#[test]
fn a_manifest_without_targets_takes_the_flag() {
    let folder = Folder::new();
    folder.write(
        "shaders.toml",
        "[[shader]]\nfile = 'a.hlsl'\nargs = ['-Tcs_6_0', '-Iinc', '-spirv']\noutput = 'a.spv'",
    );
    folder.run("build");
    assert!(folder.bytes("a.spv").starts_with(&MAGIC));
}

#[test]
fn a_manifest_says_what_is_wrong_with_its_targets() {
    let folder = Folder::new();
    for (old, new, reason) in [
        (
            "{VALUE}.{ext}",
            "{VALUE}.bin",
            "a.hlsl -DVALUE=1 for DXIL and a.hlsl -DVALUE=1 for SPIR-V",
        ),
        (
            "\"inc\"",
            "\"inc\", \"-spirv\", \"-Od\"",
            "-Fsh is for DXIL",
        ),
        (
            "\"-Fsh\"",
            "\"-spirv\", \"-Fc\"",
            "ask for SPIR-V with `targets`",
        ),
        ("[\"spirv\"]", "[]", "the shader has no target"),
        ("[\"spirv\"]", "[\"metal\"]", "expected `dxil` or `spirv`"),
    ] {
        folder.write("shaders.toml", MANIFEST.replace(old, new));
        assert_has(&folder.fail("build"), reason);
    }
}
