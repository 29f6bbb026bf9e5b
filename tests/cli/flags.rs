//! The far corners of dxc's table of options.

use testcase::Container;

use crate::{Folder, SHADER, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc";

#[test]
fn flags_that_do_not_matter_leave_the_container_as_it_is() {
    let folder = Folder::new();
    folder.run(&format!("{JOB} -Fo plain"));
    for flags in [
        "-fvk-use-dx-layout -fvk-invert-y -fspv-reflect -fspv-target-env=vulkan1.3 \
         -fspv-extension=KHR",
        "-fvk-bind-globals 1 0 -fvk-bind-register u0 0 1 0 -fvk-stage-io-order=alpha -Oconfig=a,b \
         -fspv-max-id ff",
        "-opt-disable gvn /opt-enable sink -opt-select a b -memdep-block-scan-limit 9 \
         -enable-lifetime-markers",
        "-fnew-inlining-behavior -fdisable-loc-tracking -fno-finite-math-only \
         -override-semdef A=1 -ferror-limit=5",
        "-no-legacy-cbuf-layout -Cc -Ni -WX",
        "-unheard-of -Qunused-arguments",
        "-Qstrip_reflect -Qkeep_reflect_in_dxil",
        "-enable-payload-qualifiers -disable-payload-qualifiers",
    ] {
        folder.run(&format!("{flags} {JOB} -Fo out"));
        assert_eq!(folder.bytes("out"), folder.bytes("plain"), "{flags}");
    }
}

#[test]
fn what_dxc_refuses_together_is_refused() {
    let folder = Folder::new();
    for (flags, reason) in [
        ("-Zpc -Zpr", "-Zpr and -Zpc cannot be used together"),
        ("-Gfa -Gfp", "together"),
        ("-Zs -Zi", "together"),
        ("-Zs -Qembed_debug", "together"),
        ("-Zi -Zss -Zsb", "together"),
        ("-pack_optimized -pack-prefix-stable", "together"),
        ("-Qstrip_priv -setprivate a.hlsl", "together"),
        ("-exports main", "needs a library's profile"),
        ("-export-shaders-only", "needs a library's profile"),
        ("-default-linkage external", "needs a library's profile"),
        ("-enable-payload-qualifiers", "needs shader model 6.6"),
        ("-Gec -HV 2018", "needs -HV 2016"),
        ("-T cs_6_2 -enable-16bit-types -HV 2017", "needs -HV 2018"),
        ("-Vn name", "needs -Fh"),
        (
            "-opt-enable GVN -opt-disable gvn",
            "both enabled and disabled",
        ),
        ("-fvk-t-shift 8 all", "needs -spirv"),
        ("/dumpbin", "cannot be used with -dumpbin"),
        ("-Qunused-arguments -metal", "writes only DXIL"),
        ("-fvk-bind-globals 1", "must be followed by BINDING SET"),
    ] {
        assert_has(&folder.fail(&format!("{JOB} {flags}")), reason);
    }
    folder.run(&format!(
        "{JOB} -Zpr -Zpr -T cs_6_6 -enable-payload-qualifiers"
    ));
}

#[test]
fn embedding_the_source_unasked_is_a_warning_that_fails_no_build() {
    let folder = Folder::new();
    let warnings = |flags: &str| folder.warnings(&format!("{JOB} -Fo out {flags}"));
    for flags in ["-Zi", "-Zi -WX", "-fspv-debug=line"] {
        assert_has(
            &warnings(flags),
            "warning: no output provided for debug - embedding PDB in shader container",
        );
    }
    for flags in [
        "-Zi -Qembed_debug",
        "-Zi -Fd a.pdb",
        "-Zi -Qstrip_debug",
        "-Zs",
        "-Zi -no-warnings",
    ] {
        assert_eq!(warnings(flags), "", "{flags}");
    }
}

#[test]
fn diagnostics_follow_their_flags() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "#line 50 \"other\"\nint a = x;\nint b = y;\nint c = z;\n#warning look",
    );
    let report = |flags: &str| folder.fail(&format!("b.hlsl -T lib_6_3 {flags}"));
    let counts = ["", "-ferror-limit=0", "-ferror-limit=2"]
        .map(|flags| report(flags).matches("error: ").count());
    assert_eq!(counts, [3, 3, 2]);
    assert_has(&report(""), "other:50:9: error");
    assert_has(&report("-ignore-line-directives"), "b.hlsl:2:9: error");
    assert_has(&report("-fdiagnostics-format=vi"), "other +50:9: error");
    assert_has(&report(""), "warning: look [-W");
    assert_has(&report("-fno-diagnostics-show-option"), "warning: look\n");
}

#[test]
fn the_private_part_takes_a_file_or_the_pdb() {
    let folder = Folder::new();
    folder.write("data", b"odd\0\xff");
    let rule = folder.run(&format!(
        "{JOB} -setprivate data -getprivate back -Fo out -M"
    ));
    assert_eq!(
        Container(&folder.bytes("out")).part("PRIV").unwrap(),
        b"odd\0\xff"
    );
    assert_eq!(folder.bytes("back"), b"odd\0\xff");
    assert!(rule.ends_with("  data\n"), "{rule}");

    folder.run(&format!("{JOB} -Zs -Qpdb_in_private -Fd a.pdb -Fo out"));
    assert_eq!(
        Container(&folder.bytes("out")).part("PRIV").unwrap(),
        folder.bytes("a.pdb")
    );
}

#[test]
fn the_root_signature_can_take_the_containers_place() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        SHADER.replace("[num", "[RootSignature(\"UAV(u0)\")] [num"),
    );
    folder.run(&format!(
        "{JOB} -extractrootsignature -Fo extracted -Frs plain"
    ));
    assert_eq!(folder.bytes("extracted"), folder.bytes("plain"));
}

#[test]
fn a_precise_output_is_not_fast() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "float main(float2 a : A) : SV_Target { return a.x * a.y; }",
    );
    assert_has(&folder.run("b.hlsl -T ps_6_0"), "fmul fast");
    assert_has(
        &folder.run("b.hlsl -T ps_6_0 -precise-output SV_Target"),
        "fmul float",
    );
}

#[test]
fn a_response_file_is_split_as_on_windows() {
    let folder = Folder::new();
    folder.write("good.rsp", r#"-Zi -Fd "my symbols\\" -I "" -Fo out"#);
    folder.run(&format!("{JOB} @good.rsp"));
    assert!(folder.path("out").is_file() && folder.path("my symbols").is_dir());

    folder.write("open.rsp", r#"-Zi -Fd "my symbols\" -Fo out"#);
    assert_has(
        &folder.fail(&format!("{JOB} @open.rsp")),
        "a quote on line 1 is not closed",
    );
    folder.write("latin.rsp", b"# caf\xe9\n-Fo caf\xe9");
    assert_has(
        &folder.fail(&format!("{JOB} @latin.rsp")),
        "line 2 is neither UTF-8",
    );
}
