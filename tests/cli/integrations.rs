//! Depfiles under make and Ninja, and the CMake function.

use crate::{Folder, HEADER, PROGRAM, assert_has};

#[test]
fn ninja_follows_the_depfile() {
    let folder = Folder::new();
    folder.write("b c.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    let module = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/integrations/cmake/ShadercRs.cmake"
    );
    folder.write(
        "CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.21)
            project(game NONE)
            include([[{module}]])
            shaderc_rs_compile(out/a.dxil SOURCE a.hlsl PROFILE cs_6_0 INCLUDE_DIRECTORIES inc \
             DEFINES \"UNUSED=f(a, b)\")
            shaderc_rs_compile(b.spv SOURCE \"b c.hlsl\" PROFILE cs_6_0 ENTRY main FLAGS -spirv)
            add_custom_target(shaders ALL DEPENDS out/a.dxil b.spv)"
        ),
    );
    folder.run_program(
        "cmake",
        &format!("-G Ninja -B build '-DSHADERC_RS={PROGRAM}'"),
    );
    let build = || folder.run_program("ninja", "-C build");
    assert_has(&build(), "[2/2]");
    assert_has(&build(), "no work to do");

    folder.write("inc/value.h", HEADER.replace("1234", "5"));
    folder.date("inc/value.h", 2);
    assert_has(&build(), "[1/1] Compiling a.hlsl");
    folder.run("a.hlsl -T cs_6_0 -DVALUE=5 -I inc -Fo direct");
    assert_eq!(folder.bytes("build/out/a.dxil"), folder.bytes("direct"));
    folder.run("'b c.hlsl' -T cs_6_0 -spirv -Fo direct");
    assert_eq!(folder.bytes("build/b.spv"), folder.bytes("direct"));
}

/// For each punctuation mark in a header's name and in the output's, the rule is refused or both
/// programs obey it.
#[test]
fn make_and_ninja_read_every_rule_that_is_written() {
    let mut refused = String::new();
    // Ninja before 1.12 splits a name at the marks that are left out.
    for mark in (' '..='~').filter(|mark| !mark.is_alphanumeric() && !"/\"'&".contains(*mark)) {
        let folder = Folder::new();
        let header = format!("i{mark}n/value.h");
        let output = if mark == '%' {
            "out".to_owned()
        } else {
            format!("o{mark}t")
        };
        folder.write(&header, HEADER);
        folder.date(&header, -60);
        folder.date("a.hlsl", -60);
        folder.write(
            "flags",
            format!("a.hlsl -T cs_6_0 -I \"i{mark}n\" -Fo \"{output}\" -MF rule.d"),
        );
        folder.date("flags", -60);
        let first = folder.command(PROGRAM, "@flags").output().unwrap();
        if !first.status.success() {
            assert_has(
                &String::from_utf8_lossy(&first.stderr),
                "a make rule cannot hold the name",
            );
            assert!(!folder.path(&output).exists());
            refused.push(mark);
            continue;
        }
        folder.write("Makefile", "include rule.d\no%t:\n\tfalse\n");
        let target = output
            .replace('$', "$$")
            .replace(' ', "$ ")
            .replace(':', "$:");
        let rule = format!("rule compile\n command = '{PROGRAM}' @flags\n depfile = rule.d\n");
        folder.write("build.ninja", format!("{rule}build {target}: compile\n"));
        folder.run_program("ninja", "");

        let make_is_content = || {
            folder
                .command("make", "-q")
                .arg(&output)
                .output()
                .unwrap()
                .status
                .success()
        };
        let ninja_is_content = || folder.run_program("ninja", "-n").contains("no work to do");
        assert!(make_is_content() && ninja_is_content(), "{mark}");
        folder.date(&header, 60);
        assert!(!make_is_content() && !ninja_is_content(), "{mark}");
    }
    assert_eq!(refused, "*;<=>?\\^`|");
}

#[test]
fn a_target_that_make_would_misread_can_be_replaced() {
    let folder = Folder::new();
    for output in ["a_R=2", "50%", "lib(a)"] {
        let job = format!("a.hlsl -T cs_6_0 -I inc -Fo {output} -M");
        assert_has(&folder.fail(&job), "name another target with -MT");
        assert!(
            folder
                .run(&format!("{job} -MT stamp"))
                .starts_with("stamp: a.hlsl")
        );
    }
}
