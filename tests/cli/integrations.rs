//! The CMake function, under Ninja.

use crate::{Folder, HEADER, PROGRAM, assert_has};

#[test]
fn ninja_follows_the_depfile() {
    let folder = Folder::new();
    folder.write("b c.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    let module = concat!(env!("CARGO_MANIFEST_DIR"), "/integrations/cmake/ShadercRs.cmake");
    folder.write(
        "CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.21)
            project(game NONE)
            include([[{module}]])
            shaderc_rs_compile(out/a.dxil SOURCE a.hlsl PROFILE cs_6_0 INCLUDE_DIRECTORIES inc DEFINES \"UNUSED=f(a, b)\")
            shaderc_rs_compile(b.dxil SOURCE \"b c.hlsl\" PROFILE cs_6_0 ENTRY main FLAGS -Od)
            add_custom_target(shaders ALL DEPENDS out/a.dxil b.dxil)"
        ),
    );
    folder.run_program("cmake", &format!("-G Ninja -B build '-DSHADERC_RS={PROGRAM}'"));
    let build = || folder.run_program("ninja", "-C build");
    assert_has(&build(), "[2/2]");
    assert_has(&build(), "no work to do");

    folder.write("inc/value.h", HEADER.replace("1234", "5"));
    // File times may be coarser than this test is quick.
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(2);
    std::fs::File::options()
        .write(true)
        .open(folder.path("inc/value.h"))
        .unwrap()
        .set_modified(later)
        .unwrap();
    assert_has(&build(), "[1/1] Compiling a.hlsl");
    folder.run("a.hlsl -T cs_6_0 -DVALUE=5 -I inc -Fo direct");
    assert_eq!(folder.bytes("build/out/a.dxil"), folder.bytes("direct"));
}
