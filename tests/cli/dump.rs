//! Containers that exist already, and the program under dxc's name.

use crate::{Folder, PROGRAM, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc";

/// A folder with the container `a.cso`, and a container for each of some root signatures.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.run(&format!("{JOB} -Fo a.cso"));
    for (name, text) in [
        ("root", "UAV(u0)"),
        (
            "table",
            "DescriptorTable(UAV(u0, numDescriptors = 4)), StaticSampler(s0)",
        ),
        ("other", "UAV(u1)"),
        ("pixel", "UAV(u0, visibility = SHADER_VISIBILITY_PIXEL)"),
    ] {
        folder.write("rs.hlsl", format!("#define RS \"{text}\"\n"));
        folder.run(&format!("rs.hlsl -T rootsig_1_1 -E RS -Fo {name}.rs"));
    }
    folder
}

#[test]
fn a_container_is_listed() {
    let folder = folder();
    let listing = folder.run("-dumpbin a.cso -nologo");
    assert_has(
        &listing,
        "i32 1234, i32 undef, i32 undef, i32 undef, i8 1)  ; BufferStore",
    );
    folder.run("/dumpbin a.cso /Fc a.txt /Fh a.h /Vn code");
    assert_eq!(folder.text("a.txt"), listing);
    assert_has(&folder.text("a.h"), "code[] = {\n  0x44, 0x58, 0x42, 0x43,");

    folder.run(&format!("{JOB} -Zs -Fd a.pdb"));
    assert_has(
        &folder.run("-dumpbin a.pdb"),
        "!DIFile(filename: \"a.hlsl\"",
    );
}

#[cfg(unix)]
#[test]
fn a_file_without_an_end_is_refused() {
    let errors = Folder::new().fail("-dumpbin /dev/zero");
    assert_has(&errors, "over the limit of 256 MiB");
}

#[test]
fn stripping_gives_what_compiling_with_the_flag_gives() {
    let folder = folder();
    folder.write("data", "abc");
    let all = format!("{JOB} -Zi -Qembed_debug -setprivate data -setrootsignature root.rs");
    folder.run(&format!("{all} -Fo all.cso"));
    for (flag, job) in [
        ("-Qstrip_debug", all.replace("-Qembed_debug", "")),
        (
            "-Qstrip_priv",
            all.replace("-setprivate data", "--branch-kind=reflection"),
        ),
        ("-Qstrip_reflect", all.clone()),
        ("-Qstrip_rootsignature", all.clone()),
    ] {
        let compiled = if flag == "-Qstrip_priv" { "" } else { flag };
        folder.run(&format!("{job} {compiled} -Fo compiled.cso"));
        folder.run(&format!("-dumpbin all.cso {flag} -Fo stripped.cso"));
        assert_ne!(
            folder.bytes("stripped.cso"),
            folder.bytes("all.cso"),
            "{flag}"
        );
        assert_eq!(
            folder.bytes("stripped.cso"),
            folder.bytes("compiled.cso"),
            "{flag}"
        );
    }
}

#[test]
fn private_data_and_root_signatures_go_in_and_come_out() {
    let folder = folder();
    folder.write("data", "odd");
    folder.run(&format!("{JOB} --branch-kind=side -Fo a.cso"));
    folder.run("-dumpbin a.cso -setprivate data -setrootsignature root.rs -Fo a.cso");
    folder.run("-dumpbin a.cso -setrootsignature table.rs -Fo a.cso");
    folder.run("-dumpbin a.cso -getprivate back -extractrootsignature -Fo back.rs");
    assert_eq!(folder.text("back"), "odd");
    assert_eq!(folder.bytes("back.rs"), folder.bytes("table.rs"));
    assert_eq!(
        folder.run("-dumpbin a.cso -verifyrootsignature root.rs"),
        "root signature verification succeeded.\n"
    );
    if cfg!(feature = "validate") {
        folder.run("-dumpbin a.cso --validate");
    }
}

#[test]
fn a_failure_says_why_and_leaves_every_file_whole() {
    let folder = folder();
    let container = folder.bytes("a.cso");
    folder.write("short.cso", &container[..container.len() - 1]);
    folder.write("out", "old");
    for (arguments, reason) in [
        (
            "a.cso -setrootsignature other.rs",
            "covers register u0, space0",
        ),
        (
            "a.cso -verifyrootsignature pixel.rs",
            "gives compute shaders no single range",
        ),
        (
            "a.cso -setrootsignature a.hlsl",
            "not a container with a root signature",
        ),
        (
            "a.cso -extractrootsignature",
            "'a.cso' has no root signature",
        ),
        ("a.cso -getprivate data", "'a.cso' has no private data"),
        ("a.cso -setprivate out", "cannot be an output"),
        ("a.cso -Fc a.cso", "cannot be an output"),
        ("a.cso -T cs_6_0", "-T is for compiling"),
        ("a.cso -MD", "-MD is for compiling"),
        ("root.rs -Fc text", "holds no DXIL"),
        ("short.cso", "not a whole container"),
        ("absent.cso", "cannot read 'absent.cso'"),
    ] {
        assert_has(
            &folder.fail(&format!("-dumpbin {arguments} -Fo out")),
            reason,
        );
    }
    assert_has(
        &folder.fail(&format!("{JOB} -setrootsignature other.rs -Fo out")),
        "covers",
    );
    assert_has(&folder.fail("-dumpbin a.cso -Qstrip_debug"), "needs -Fo");
    assert_eq!(folder.text("out"), "old");
    assert_eq!(folder.bytes("a.cso"), container);
}

#[test]
fn it_answers_to_the_name_dxc() {
    let folder = folder();
    let dxc = folder.path(&format!("dxc{}", std::env::consts::EXE_SUFFIX));
    #[cfg(unix)]
    std::os::unix::fs::symlink(PROGRAM, &dxc).unwrap();
    #[cfg(not(unix))]
    std::fs::copy(PROGRAM, &dxc).unwrap();
    let run = |arguments: &str| folder.run_program(dxc.to_str().unwrap(), arguments);

    // Scripts take the first number for DXC's version, and choose shader models by it.
    let version = run("--version");
    assert!(
        version
            .trim_start_matches(|c: char| !c.is_ascii_digit())
            .starts_with("1.9")
    );
    assert_has(&version, "shaderc-rs");
    assert_has(&run("-help"), &format!("Version: {version}"));
    run(&format!("{JOB} -Fo b.cso"));
    assert_eq!(folder.bytes("b.cso"), folder.bytes("a.cso"));
}
