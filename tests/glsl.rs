//! GLSL through the library, with sources in memory. `shaders/spirv` has the tests that run.
#![cfg(feature = "glsl")]

use std::collections::HashMap;
use std::path::PathBuf;

use shaderc_rs::{Compiler, Error, Job, Shader};

/// Compiles the first of `files`.
fn compile(files: &[(&str, &str)], flags: &[&str]) -> Result<Shader, Error> {
    let texts: HashMap<_, _> = files
        .iter()
        .map(|&(name, text)| (name.into(), text.to_owned()))
        .collect();
    Compiler::with_files(texts).compile(&Job::new(files[0].0, flags).unwrap().with_listing())
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

const OUTPUT: &str = "layout(binding = 0) buffer Out { int value; };";

#[test]
fn a_file_named_after_its_stage_is_glsl_only_with_a_version() {
    let glsl = "// A licence.\n# version 310 es\nlayout(location = 0) out highp vec4 c; \
        void main() { c = vec4(1); }";
    let hlsl = "// Not #version 450.\nfloat4 main() : SV_Target { return 1; }";
    for (source, name) in [
        (glsl, "a.glsl"),
        (&glsl.replace('\n', "\r"), "a.glsl"),
        (hlsl, "a.hlsl"),
    ] {
        let [by_stage, by_name] =
            ["a.frag", name].map(|name| compile(&[(name, source)], &["-Tps_6_0"]).unwrap());
        assert_eq!(by_stage.container, by_name.container);
    }
}

#[test]
fn redeclaring_the_position_changes_nothing() {
    let [plain, redeclared] = ["", "out gl_PerVertex\n{\n\tvec4 gl_Position;\n};"].map(|block| {
        let code =
            "layout(location = 0) out float shade; void main() { gl_Position = vec4(shade = 2); }";
        compile(
            &[("a.vert", &format!("#version 450\n{block}\n{code}"))],
            &["-Tvs_6_0"],
        )
        .unwrap()
        .container
    });
    assert_eq!(plain, redeclared);
}

#[test]
fn includes_are_found_as_for_hlsl() {
    let main = format!(
        "#version 450
        /* #include \"commented.h\" */
        #if 0\n#include \"absent.h\"\n#endif
        #include \"sub\\first.h\"
        #include <second.h>
        {OUTPUT} void main() {{ value = FIRST + second + guarded; }}"
    );
    let files = [
        ("src/a.comp", &main[..]),
        (
            "src/sub/first.h",
            "#pragma once\n#include \"second.h\"\n#include \"beside.h\"\nconst int FIRST = BESIDE;",
        ),
        (
            "inc/second.h",
            "#pragma once\n#include \"../src/sub/first.h\"\nconst int second = 20;",
        ),
        (
            "src/beside.h",
            "#ifndef BESIDE\n#define BESIDE 100\n#include \"beside.h\"\nconst int guarded = 3;\n\
             #endif",
        ),
    ];
    let shader = compile(&files, &["-Tcs_6_0", "-Iinc"]).unwrap();
    assert_has(shader.text.as_ref().unwrap(), "i32 123");
    assert_eq!(shader.diagnostics, []);
    assert_eq!(
        shader.inputs.read,
        files.map(|(name, _)| PathBuf::from(name))
    );
    assert!(shader.inputs.missed.contains(&"src/sub/second.h".into()));
}

#[test]
fn macros_and_the_entry_point_come_from_the_flags() {
    let source = format!(
        "{OUTPUT}\nvoid main() {{ value = 1; }}\nvoid other() {{ value = SUM(__LINE__); }}"
    );
    let flags = [
        "-Tcs_6_0",
        "-Eother",
        "-DSUM(x)=0",
        "-DSUM(x)=x + 500 // more",
        "-DODD=-o \\",
    ];
    let shader = compile(&[("a.glsl", &source)], &flags).unwrap();
    assert_has(shader.text.as_ref().unwrap(), "i32 503");
    assert_eq!(shader.reflection().entry_points[0].name, "other");
    assert_has(
        &compile(&[("a.glsl", &source)], &["-Tcs_6_0", "-Enone", "-DSUM=int"])
            .unwrap_err()
            .to_string(),
        "'none'",
    );
}

#[test]
fn diagnostics_are_at_the_line_of_the_file_that_has_the_fault() {
    for version in ["150", "450"] {
        let main = format!("#version {version}\n\n#include \"a.h\"\nvoid main() {{ f(); }}");
        for (header, wanted) in [
            (
                "\nvoid f() { int i = unknown; }",
                "a.h:2:20: error: 'unknown': undeclared identifier",
            ),
            (
                "\n\n#include \"b.h\"",
                "a.h:3:1: error: cannot find the include file 'b.h'",
            ),
            (
                "#include \"a.h\"",
                "a.h:1:1: error: this file includes itself",
            ),
            (
                "\n#extension GL_made_up : warn\nvoid f() {}",
                "a.h:2:1: warning: '#extension': extension not supported",
            ),
            // This one is ours, not glslang's.
            (
                "void f() {\n  if (gl_FragCoord.x > 1.)\n    while (true) {}\n}",
                "a.h:3:5: warning: this loop never ends",
            ),
        ] {
            let outcome = compile(&[("a.frag", &main), ("a.h", header)], &["-Tps_6_0"]);
            let diagnostics =
                outcome.map_or_else(|error| error.diagnostics, |shader| shader.diagnostics);
            let first = diagnostics[0].to_string();
            assert!(first.starts_with(wanted), "{first}");
            assert_has(&first, "a.frag:3:1: note: included from here");
        }
    }
}

#[test]
fn line_directives_renumber_unless_they_are_ignored() {
    let source = "#version 450\n#line 70 \"made: from.txt\"\n\nint i = unknown;";
    for (flag, wanted) in [
        ("-Od", "made: from.txt:71:9"),
        ("-ignore-line-directives", "a.comp:4:9"),
    ] {
        let error = compile(&[("a.comp", source)], &["-Tcs_6_0", flag]).unwrap_err();
        let location = error.diagnostics[0].location.as_ref().unwrap();
        assert_eq!(location.to_string(), wanted);
        assert_eq!(location.excerpt, "int i = unknown;");
    }
}

#[test]
fn debug_information_has_the_users_files_and_lines() {
    let main = format!("#version 450\n{OUTPUT}\n#include \"a.h\"\nvoid main() {{ f(); }}");
    let files = [
        ("a.comp", &main[..]),
        ("a.h", "\n\n\n\n\n\nvoid f() {\n  value = 5;\n}"),
    ];
    let listing = compile(&files, &["-Tcs_6_0", "-Zi"]).unwrap().text.unwrap();
    assert_has(&listing, "line: 8,");
    assert_has(&listing, "\"a.h\"");
    assert!(!listing.contains(".glsl"), "{listing}");
}

#[test]
fn a_resource_without_a_binding_gets_a_free_one() {
    let source = format!(
        "#version 450\nuniform Loose {{ int given; }} loose;\n\
         {OUTPUT} void main() {{ value = loose.given; }}"
    );
    let shader = compile(&[("a.comp", &source)], &["-Tcs_6_0"]).unwrap();
    assert_eq!(
        shader.reflection().binding("loose").unwrap().register,
        Some(1)
    );
}

#[test]
fn a_group_that_leaves_without_a_mesh_costs_no_groupshared_memory() {
    let listing = |first_counts: &str| {
        let source = format!(
            "#version 460\n#extension GL_EXT_mesh_shader : require
            layout(local_size_x = 1) in; layout(lines, max_vertices = 2, max_primitives = 1) out;
            void main() {{
                if (gl_WorkGroupID.x > 4) {{ SetMeshOutputsEXT({first_counts}); return; }}
                SetMeshOutputsEXT(2, 1);
                gl_MeshVerticesEXT[0].gl_Position = vec4(1);
                gl_MeshPrimitivesEXT[0].gl_CullPrimitiveEXT = gl_WorkGroupID.y == 1;
                gl_PrimitiveLineIndicesEXT[0] = uvec2(0);
            }}"
        );
        let shader = compile(&[("a.mesh", &source)], &["-Tms_6_5"]).unwrap();
        shader.text.unwrap()
    };
    assert!(!listing("0, 0").contains("addrspace(3)"));
    assert_has(&listing("2, 0"), "addrspace(3)");
}

#[test]
fn the_size_of_points_is_warned_of_once() {
    let source = "#version 450\nlayout(points) in; layout(points, max_vertices = 2) out;
        void main() { gl_PointSize = 2; EmitVertex(); gl_PointSize = 3; EmitVertex(); }";
    let shader = compile(&[("a.geom", source)], &["-Tgs_6_0"]).unwrap();
    assert_eq!(shader.diagnostics.len(), 1);
}
