//! GLSL as files on disk, and finding glslang. `tests/glsl.rs` has the rest.

use crate::{Folder, HEADER, PROGRAM, as_saved, assert_has};

const SOURCE: &str = "#version 450
#include <value.h>
layout(binding = 0) buffer Out { int value; };
void main() { value = VALUE; }
";

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("a.comp", SOURCE);
    folder.write(
        "shaders.toml",
        "[[shader]]\nfile = \"a.comp\"\nargs = [\"-Tcs_6_0\", \"-Iinc\"]\noutput = \"out\"",
    );
    folder
}

#[test]
#[cfg_attr(windows, ignore = "it needs glslang")]
fn any_path_and_any_encoding_will_do() {
    let folder = project();
    let headers = as_saved(HEADER);
    for (source, header) in as_saved(SOURCE).iter().zip(headers) {
        folder.write("-o my.comp", source);
        folder.write("-my inc/Value.h", header);
        let job = "'./-o my.comp' -T cs_6_0 -I '-my inc'";
        assert_has(&folder.run(job), "i32 1234");
        assert!(
            folder
                .run(&format!("{job} -M -MT a"))
                .ends_with("  -my\\ inc/Value.h\n")
        );
    }
}

#[test]
fn without_glslang_the_error_says_what_to_install() {
    let folder = project();
    for (variable, reason) in [
        ("", "it is not on PATH"),
        ("missing", "SHADERC_GLSLANG names 'missing'"),
    ] {
        let mut command = folder.command(PROGRAM, "a.comp -T cs_6_0 -I inc");
        let output = command
            .env("PATH", "")
            .env("SHADERC_GLSLANG", variable)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert_has(&report, reason);
        assert_has(&report, "install the package glslang-tools");
    }
}

#[test]
#[cfg(unix)]
fn the_cache_follows_headers_and_glslang_itself() {
    let folder = project();
    let build_with = |script: Option<&str>| {
        if let Some(script) = script {
            // Written by another process, since a file that this one has had open may be too busy
            // to run.
            let command = format!("printf '#!/bin/sh\\n%s\\n' '{script}' > tool; chmod +x tool");
            assert!(
                folder
                    .command("sh", "-c")
                    .arg(command)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let output = folder
            .command(PROGRAM, "build")
            .env("SHADERC_GLSLANG", "./tool")
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert_has(
        &build_with(Some("exec glslangValidator \"$@\"")),
        "1 compiled",
    );
    assert_has(&build_with(None), "1 cached");
    folder.write("inc/value.h", "#define VALUE 5");
    assert_has(&build_with(None), "1 compiled");
    assert_has(
        &build_with(Some("echo out of order; exit 3")),
        "ended with exit status: 3\nout of order",
    );
}
