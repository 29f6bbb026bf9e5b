//! `shaderc_rs::Build`. The crates in `examples/` use it under cargo.

use shaderc_rs::Build;

use crate::{Folder, HEADER, SHADER, assert_has};

#[test]
fn the_module_compiles_and_has_the_layouts_of_the_buffers() {
    let folder = Folder::new();
    let build = Build::new()
        .shader("tests/cli/layouts.hlsl", "main", "cs_6_2")
        .args(["-enable-16bit-types"])
        .name("2 \"mod\"");
    build
        .axis("LONG", [0, -1])
        .axis("fn", [7])
        .emit(folder.path("shaders.rs"))
        .unwrap();
    folder.write(
        "main.rs",
        "#![forbid(unsafe_code)] #![deny(warnings)]
        include!(\"shaders.rs\");
        use {_2__mod_::*, std::mem::offset_of};
        fn main() {
            let shader = get(Key { long: Long::Minus1, fn_: Fn::V7 }).unwrap();
            assert!(shader.dxil.starts_with(b\"DXBC\"));
            assert!(shader.dxil.as_ptr().cast::<u32>().is_aligned());
            assert_eq!(shader.threads, Some([2, 3, 4]));
            assert_eq!(shader.bindings[0].layout, Some(\"Type1\"));
            assert_eq!(offset_of!(Type0, direction), 4);
            assert_eq!(offset_of!(Type0, pairs_last), 48);
            assert_eq!(offset_of!(Type0, tucked), 56);
            assert_eq!(offset_of!(Type0, after_matrix), 108);
            assert_eq!(offset_of!(Type0, in_tail), 204);
            assert_eq!(offset_of!(Type0, halves), 208);
            assert_eq!(offset_of!(Type0, in_grid), 276);
            assert_eq!(offset_of!(Type1, extra), 288);
            assert_eq!(offset_of!(Particle, bits), 16);
            let _: [[[f32; 4]; 2]; 2] = Type0::ZERO.rows;
            let _: u32 = Type0::ZERO.tucked;
            let _: f32 = Type0::ZERO.self_;
        }",
    );
    folder.run_program("rustc", "--edition 2024 main.rs -o main");
    folder.run_program(folder.path("main").to_str().unwrap(), "");
}

#[test]
fn a_header_rebuilds_only_the_shaders_that_read_it() {
    let folder = Folder::new();
    folder.write("b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    let build = Build::new()
        .include(folder.path("inc"))
        .axis("UNUSED", [0, 1, 2])
        .skip(|p| p["UNUSED"] == 1);
    let build = build
        .shader(folder.path("a.hlsl"), "main", "cs_6_0")
        .shader(folder.path("b.hlsl"), "main", "cs_6_0");
    let emit = || {
        build
            .emit(folder.path("shaders.rs"))
            .map(|summary| (summary.compiled, summary.cached))
            .unwrap()
    };
    assert_eq!(emit(), (4, 0));
    assert_eq!(
        folder.path("shaders.blobs").read_dir().unwrap().count(),
        2,
        "equal containers are merged"
    );
    assert_eq!(emit(), (0, 4));
    folder.write("inc/value.h", HEADER.replace("1234", "5"));
    assert_eq!(emit(), (2, 2));
}

#[test]
fn failed_shaders_of_one_file_are_told_apart() {
    let folder = Folder::new();
    folder.write("a.hlsl", "#error broken");
    let error = Build::new()
        .shader(folder.path("a.hlsl"), "first", "cs_6_0")
        .shader(folder.path("a.hlsl"), "second", "cs_6_0")
        .emit(folder.path("shaders.rs"))
        .unwrap_err();
    assert_has(&error.to_string(), "a.hlsl as a_first, ");
    assert_has(&error.to_string(), "a.hlsl as a_second");
}

#[test]
fn the_error_has_every_failure_and_every_file_read() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        format!("{SHADER}#if VALUE > 1\n#error too large\n#endif"),
    );
    let build = Build::new()
        .include(folder.path("inc"))
        .shader(folder.path("a.hlsl"), "main", "cs_6_0")
        .axis("VALUE", [1, 2, 3]);
    let error = build
        .shader(folder.path("none.hlsl"), "main", "cs_6_0")
        .emit(folder.path("shaders.rs"))
        .unwrap_err();
    for part in [
        "too large",
        "5 | #error too large",
        "cannot build 2 jobs: ",
        "a.hlsl -DVALUE=2",
        "a.hlsl -DVALUE=3",
        "none.hlsl",
    ] {
        assert_has(&error.to_string(), part);
    }
    assert_eq!(
        error.inputs.read,
        ["a.hlsl", "inc/value.h"].map(|name| folder.path(name))
    );
    assert!(!folder.path("shaders.rs").exists());
}
