//! dxc's command line.

use crate::{Folder, PROGRAM, SHADER, as_saved, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc";

#[test]
fn every_spelling_gives_the_same_container() {
    let folder = Folder::new();
    folder.run("a.hlsl -T cs_6_0 -E main -I inc -D VALUE=7 -HV 2021 -Fo plain");
    let mut lines = vec![
        "/T cs_6_0 /E main /I inc /D VALUE=7 /nologo /Fo out a.hlsl".to_owned(),
        "-Tcs_6_0 -Iinc -DVALUE=7 '-HV 2021' -Wno-anything -WX -Ges -O3 -Foout a.hlsl".to_owned(),
    ];
    for (index, saved) in as_saved("# Flags\n-T cs_6_0 -I \"inc\"\n\"-DVALUE=3 + 4\"\n")
        .iter()
        .enumerate()
    {
        folder.write(&format!("{index}.rsp"), saved);
        lines.push(format!("@{index}.rsp a.hlsl -Fo out"));
    }
    for line in lines {
        folder.write("out", "");
        folder.run(&line);
        assert_eq!(folder.bytes("out"), folder.bytes("plain"), "{line}");
    }
}

#[test]
fn without_an_output_the_listing_is_printed() {
    let folder = Folder::new();
    let listing = folder.run(JOB);
    assert_has(&listing, "i32 1234");
    assert_eq!(folder.run(&format!("{JOB} -Fc listing")), "");
    assert_eq!(folder.text("listing"), listing);
}

#[test]
fn one_run_writes_every_product() {
    let folder = Folder::new();
    folder.write(
        "my #1 $.hlsl",
        SHADER.replace("[num", "[RootSignature(\"UAV(u0)\")] [num"),
    );
    folder.run(
        "'my #1 $.hlsl' -T cs_6_0 -I inc -Fo new/a.dxil -Fh a.h -Vn blob -MD -Frs a.rs \
         --reflect a.json -Zi -Fd pdb/",
    );
    assert_eq!(
        folder.text("new/a.d"),
        "new/a.dxil: my\\ \\#1\\ $$.hlsl \\\n  inc/value.h\n"
    );

    let header = folder.text("a.h");
    let (name, numbers) = header.split_once('{').unwrap();
    let bytes = numbers
        .split("0x")
        .skip(1)
        .map(|digits| u8::from_str_radix(&digits[..2], 16).unwrap());
    assert_eq!(
        (name, bytes.collect()),
        ("const unsigned char blob[] = ", folder.bytes("new/a.dxil"))
    );

    let reflection: serde_json::Value = serde_json::from_slice(&folder.bytes("a.json")).unwrap();
    assert_eq!(
        reflection["entry_points"][0]["threads"],
        serde_json::json!([4, 2, 1])
    );
    assert_eq!(reflection["bindings"][0]["kind"], "RWByteAddressBuffer");
    assert_eq!(
        testcase::Container(&folder.bytes("a.rs")).part("RTS0"),
        testcase::Container(&folder.bytes("new/a.dxil")).part("RTS0")
    );
    assert_eq!(folder.path("pdb").read_dir().unwrap().count(), 1);
}

#[test]
fn strip_flags_leave_out_their_parts() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        SHADER.replace("[num", "[RootSignature(\"UAV(u0)\")] [num"),
    );
    for (flag, part) in [
        ("reflect", "STAT"),
        ("debug", "ILDB"),
        ("rootsignature", "RTS0"),
    ] {
        folder.run(&format!("{JOB} -Zi -Fo whole"));
        folder.run(&format!("{JOB} -Zi -Qstrip_{flag} -Fo stripped"));
        let has = |name| {
            testcase::Container(&folder.bytes(name))
                .part(part)
                .is_some()
        };
        assert_eq!((has("whole"), has("stripped")), (true, false), "{flag}");
    }
}

#[test]
fn an_error_is_underlined_and_touches_no_output() {
    let folder = Folder::new();
    folder.write("out", "before");
    let report = folder.fail(&format!("{JOB} -DVALUE=nonsense -Fo out -MF out.d"));
    assert_has(&report, "a.hlsl:3:53: error: ");
    assert_has(&report, "^^^^^");
    assert_eq!(
        (folder.text("out").as_str(), folder.path("out.d").exists()),
        ("before", false)
    );

    assert_has(
        &folder.fail(&format!("{JOB} -Fo out -Fh inc")),
        "cannot write 'inc'",
    );
    assert_has(
        &folder.fail(&format!("{JOB} -Fo ./a.hlsl")),
        "is a source of this shader",
    );
    assert_eq!(
        (folder.text("out").as_str(), folder.text("a.hlsl").as_str()),
        ("before", SHADER)
    );
}

#[test]
fn diagnostics_come_as_json_or_in_a_file() {
    let folder = Folder::new();
    for (arguments, line) in [
        ("-DVALUE=nonsense", serde_json::json!(3)),
        ("-metal", serde_json::Value::Null),
    ] {
        let report = folder.fail(&format!("{JOB} {arguments} -fdiagnostics-format=json"));
        let error: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!(
            (
                &error["version"],
                &error["severity"],
                &error["location"]["line"]
            ),
            (&1.into(), &"error".into(), &line)
        );
    }
    assert_eq!(
        folder.fail(&format!(
            "{JOB} -DVALUE=nonsense -fdiagnostics-format=msvc -Fe log"
        )),
        ""
    );
    assert_has(&folder.text("log"), "a.hlsl(3,53): error: ");
}

#[test]
fn warning_flags_drop_and_promote() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        "float main(float4 a : A) : SV_Target { return a; }",
    );
    assert_has(&folder.fail("a.hlsl -T ps_6_0 -WX"), "[-Wconversion]");
    folder.fail("a.hlsl -T ps_6_0 -Werror=conversion");
    folder.run("a.hlsl -T ps_6_0 -WX -Wno-conversion");
    folder.run("a.hlsl -T ps_6_0");
}

#[test]
fn a_misspelt_subcommand_or_a_strange_extension_is_named() {
    let folder = Folder::new();
    let usage = folder.command(PROGRAM, "biuld").output().unwrap();
    assert_eq!(usage.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&usage.stderr), "'build'");
    folder.write("a.wsgl", "@compute @workgroup_size(1) fn main() {}");
    assert_has(
        &folder.fail("a.wsgl -T cs_6_0"),
        "its extension names no language",
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("loop.rsp", "@loop.rsp");
    for (flags, reason) in [
        ("-metal", "writes only DXIL"),
        ("-zi", "did you mean '-Zi'?"),
        ("-T cs_6_10", "shader model 6.10 is not supported"),
        (
            "-T cs_6_9 -validator-version 1.8",
            "needs validator version 1.9",
        ),
        ("-Fh a.h -Vn 'a[]; int b'", "is not an identifier"),
        ("-Fd a.pdb", "add -Zi"),
        ("-Fo", "must be followed by FILE"),
        ("@loop.rsp", "response files nest more than"),
        ("b.hlsl", "one source file"),
    ] {
        assert_has(&folder.fail(&format!("{JOB} {flags}")), reason);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_folder() {
    let [first, second] = [Folder::new(), Folder::new()].map(|folder| {
        folder.run(&format!("{JOB} -Zi -Zss -Fo out"));
        folder.bytes("out")
    });
    assert_eq!(first, second);
}

#[test]
fn help_and_completions_know_the_flags() {
    let folder = Folder::new();
    for arguments in ["--help", "/?", "completions bash"] {
        let text = folder.run(arguments);
        for word in ["build", "-enable-16bit-types", "--branch-kind"] {
            assert_has(&text, word);
        }
    }
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::new();
    let piped = |arguments: &str, input: &str| {
        let input = std::fs::File::open(folder.path(input)).unwrap();
        let mut command = folder.command(crate::PROGRAM, arguments);
        command.stdin(input).output().unwrap()
    };
    folder.run("a.hlsl -T cs_6_0 -I inc -Fo a.dxil");
    let compiled = piped("- -T cs_6_0 -I inc -Fo - -MF a.d -MT a", "a.hlsl");
    assert_eq!(compiled.stdout, folder.bytes("a.dxil"));
    assert_eq!(folder.text("a.d"), "a: inc/value.h\n");
    assert!(!folder.path("-").exists());

    assert!(
        !piped("- -T cs_6_0 -I inc -Fo a.hlsl", "a.hlsl")
            .status
            .success()
    );
    assert_eq!(folder.text("a.hlsl"), crate::SHADER);

    let listing = piped("-dumpbin -", "a.dxil").stdout;
    assert_eq!(listing, folder.run("-dumpbin a.dxil").into_bytes());
    let refused = piped("- -T cs_6_0", "a.hlsl");
    assert!(String::from_utf8_lossy(&refused.stderr).contains("<stdin>:1:10"));
    assert!(!refused.status.success());
}

#[test]
fn syntax_only_checks_and_writes_nothing() {
    let folder = Folder::new();
    assert_eq!(folder.run("-fsyntax-only a.hlsl -I inc"), "");
    folder.run("-fsyntax-only a.hlsl -I inc -T cs_6_0 -Fo a.dxil -MD -MF a.d");
    assert!(!folder.path("a.dxil").exists() && !folder.path("a.d").exists());
    let error = folder.fail("-fsyntax-only a.hlsl -I inc -DVALUE=missing");
    assert!(error.contains("unknown name 'missing'"), "{error}");
}

/// vkd3d refuses to allocate a scalar.
#[test]
fn a_variable_that_only_a_debugger_sees_is_an_array() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "float main() : SV_Target { float idle[1]; return 1; }",
    );
    let listing = folder.run("b.hlsl -T ps_6_0 -Od");
    assert!(listing.contains("alloca [1 x float]"), "{listing}");
}
