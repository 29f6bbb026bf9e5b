//! `-D` and axes, as macros, overrides and specialization constants.

use shaderc_rs::Build;

use crate::{Folder, assert_has};

const WGSL: &str = "
override COUNT: u32 = 1;
@id(9) override OFFSET: i32 = 1;
override SCALE: f32 = 1;
override FLIP: bool = false;
@group(0) @binding(0) var<storage, read_write> out: vec4u;
@compute @workgroup_size(1) fn main() {
    out = vec4u(COUNT, u32(OFFSET), u32(SCALE * 4), select(20u, 30u, FLIP));
}";

const GLSL: &str = "#version 450
layout(constant_id = 0) const uint COUNT = 1;
layout(constant_id = 9) const int OFFSET = 1;
layout(constant_id = 2) const float SCALE = 1;
layout(constant_id = 3) const bool FLIP = false;
layout(binding = 0) buffer Out { uvec4 values; };
void main() { values = uvec4(COUNT, OFFSET, SCALE * 4, FLIP ? 30 : 20); }";

const FILES: [&str; 2] = ["a.wgsl", "a.spv"];

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("a.wgsl", WGSL);
    folder.write("a.comp", GLSL);
    folder.run_program("glslangValidator", "-V a.comp -o a.spv");
    folder
}

fn write_manifest(folder: &Folder, file: &str, args: &str, permutations: &str) {
    let names = permutations
        .split(',')
        .filter_map(|axis| Some(axis.split_once('=')?.0.trim()));
    let output: String = names.map(|name| format!("{{{name}}}_")).collect();
    let manifest = format!(
        "[[shader]]\nfile = \"{file}\"
        args = [\"-Tcs_6_0\", {args}]
        output = \"out/{output}\"
        permutations = {{ {permutations} }}"
    );
    folder.write("shaders.toml", manifest);
}

#[test]
#[cfg_attr(windows, ignore = "it needs glslang")]
fn a_define_sets_the_constant_of_its_name() {
    let folder = project();
    for file in FILES {
        let listing = |flags| folder.run(&format!("{file} -T cs_6_0 {flags}"));
        assert_has(&listing(""), "i32 1, i32 1, i32 4, i32 20");
        assert_has(
            &listing("-DCOUNT=7u -DOFFSET=-3 -DSCALE=2.5 -DFLIP"),
            "i32 7, i32 -3, i32 10, i32 30",
        );
        assert_has(
            &listing("-DCOUNT=2 -DCOUNT=0x10 -DOFFSET=5 --constant 9=6 -DFLIP -UFLIP"),
            "i32 16, i32 6, i32 4, i32 20",
        );
        for bad in [
            "COUNT=-1",
            "COUNT=1.5",
            "COUNT=",
            "OFFSET=2147483648",
            "SCALE=1e39",
            "SCALE=nan",
            "FLIP=2",
        ] {
            assert_has(
                &folder.fail(&format!("{file} -T cs_6_0 -D{bad}")),
                "must be",
            );
        }
        assert_has(
            &folder.warnings(&format!("{file} -T cs_6_0 -WX -DOTHER")),
            "warning: -DOTHER does nothing",
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs glslang")]
fn an_axis_sets_a_constant_or_is_an_error() {
    let folder = project();
    for file in FILES {
        write_manifest(&folder, file, "", "COUNT = [2, 3], FLIP = [false, true]");
        folder.run("build");
        folder.run(&format!(
            "{file} -T cs_6_0 --constant COUNT=3 --constant FLIP=true -Fo single"
        ));
        assert_eq!(folder.bytes("out/3_1_"), folder.bytes("single"));
        assert_ne!(folder.bytes("out/2_1_"), folder.bytes("single"));

        write_manifest(&folder, file, "", "RADIUS = [2, 3]");
        assert_has(&folder.fail("build"), "the axis 'RADIUS' varies nothing");
        write_manifest(
            &folder,
            file,
            "\"--constant\", \"9={RADIUS}\"",
            "RADIUS = [2, 3]",
        );
        assert_eq!(folder.warnings("build"), "");

        let build = Build::new().shader(folder.path(file), "main", "cs_6_0");
        build
            .clone()
            .axis("COUNT", [2, 3])
            .emit(folder.path(&format!("{file}.rs")))
            .unwrap();
        assert_eq!(
            folder
                .path(&format!("{file}.blobs"))
                .read_dir()
                .unwrap()
                .count(),
            2
        );
        let error = build
            .axis("RADIUS", [2, 3])
            .emit(folder.path("other.rs"))
            .unwrap_err();
        assert_has(&error.to_string(), "the axis 'RADIUS' varies nothing");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs glslang")]
fn an_axis_that_no_source_mentions_is_a_warning() {
    let folder = Folder::new();
    folder.write("inner.h", "#if INNER\n#endif");
    let start = "// IDLE\n#if OUTER\n#include \"inner.h\"\n#endif\n";
    folder.write(
        "b.hlsl",
        format!("{start}[numthreads(1, 1, 1)] void main() {{}}"),
    );
    folder.write("b.glsl", format!("#version 450\n{start}void main() {{}}"));
    for file in ["b.hlsl", "b.glsl"] {
        write_manifest(
            &folder,
            file,
            "\"-WX\", \"-DALIAS=NAMED\"",
            "IDLE = [0], INNER = [0], NAMED = [0], OUTER = [0, 1]",
        );
        // The second build comes from the cache.
        for _ in 0..2 {
            let report = folder.warnings("build");
            assert_has(
                &report,
                "shaders.toml:2:8: warning: the axis 'IDLE' varies nothing",
            );
            assert_eq!(report.matches("warning").count(), 1, "{report}");
        }
        let build = Build::new()
            .shader(folder.path(file), "main", "cs_6_0")
            .args(["-Werror=unused-axis"]);
        let error = build
            .axis("IDLE", [0])
            .emit(folder.path("shaders.rs"))
            .unwrap_err();
        assert_has(&error.to_string(), "the axis 'IDLE' varies nothing");
    }
}
