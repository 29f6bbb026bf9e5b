//! No command writes over a file that it reads, or writes one file twice.

use std::collections::BTreeMap;

use shaderc_rs::Build;

use crate::{Folder, HEADER, SHADER, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc";

/// Makes a symbolic link, and gives its name. Windows keeps that for privileged users, so there
/// this gives `target`.
fn link<'a>(folder: &Folder, name: &'a str, target: &'a str) -> &'a str {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    if folder.path(name).is_symlink() {
        name
    } else {
        target
    }
}

/// The contents of the files in the folder itself and in `inc`.
fn snapshot(folder: &Folder) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    let entries = ["", "inc"]
        .into_iter()
        .flat_map(|name| folder.path(name).read_dir().unwrap());
    let files = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    files
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str, reason: &str) {
    let before = snapshot(folder);
    assert_has(&folder.fail(arguments), reason);
    assert!(snapshot(folder) == before, "{arguments}");
}

#[test]
fn no_output_flag_replaces_an_input_by_any_name() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        SHADER
            .replace("value.h", "VALUE.h")
            .replace("[num", "[RootSignature(\"UAV(u0)\")] [num"),
    );
    folder.write("flags.rsp", "@more.rsp");
    folder.write("more.rsp", "-Zi");
    folder.write("private.bin", "data");
    let soft = link(&folder, "soft", "a.hlsl");
    let header = format!("{}/value.h", link(&folder, "linked", "inc"));
    std::fs::hard_link(folder.path("a.hlsl"), folder.path("hard")).unwrap();
    let job = format!("{JOB} @flags.rsp -setprivate private.bin");
    for flag in [
        "-Fo",
        "-Fc",
        "-Fh",
        "-Fd",
        "-Fe",
        "-Frs",
        "-Fre",
        "-Fsh",
        "--reflect",
        "-MF",
        "-getprivate",
        "-P -Fi",
    ] {
        for name in [
            "a.hlsl",
            soft,
            "hard",
            "new/../a.hlsl",
            &header,
            "more.rsp",
            "private.bin",
        ] {
            assert_refused(
                &folder,
                &format!("{job} {flag} {name}"),
                "is a source of this shader",
            );
        }
    }
    folder.write("b.d", SHADER);
    assert_refused(
        &folder,
        "b.d -T cs_6_0 -I inc -Fo b.dxil -MD",
        "is a source of this shader",
    );
}

#[test]
fn a_failure_spares_the_headers_that_it_never_reached() {
    let folder = Folder::new();
    folder.write("a.hlsl", format!("#include \"missing.h\"\n{SHADER}"));
    for name in ["a.hlsl", "inc/value.h"] {
        assert_refused(
            &folder,
            &format!("{JOB} -Fe {name}"),
            "is a source of this shader",
        );
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = Folder::new();
    let dangling = format!("-Fo out -Fh {}", link(&folder, "dangling", "out"));
    for flags in [
        "-Fo out -Fe ./out",
        "-Fo out -Fc new/../out",
        &dangling,
        "-Fo out.d -MD",
    ] {
        assert_refused(
            &folder,
            &format!("{JOB} {flags}"),
            "is named for two outputs",
        );
    }
    #[cfg(unix)]
    folder.run(&format!("{JOB} -Fo /dev/null -Fe /dev/null"));
}

#[test]
fn only_a_file_directly_after_p_is_its_output() {
    let folder = Folder::new();
    folder.write("b.hlsl", "int b;");
    for line in [
        "b.hlsl a.hlsl -P",
        "-P -DX=1 b.hlsl a.hlsl",
        "b.hlsl -P a.hlsl -Fi c",
    ] {
        assert_refused(&folder, line, "one source file");
    }
    for line in ["-P a.hlsl b.hlsl", "b.hlsl -P a.hlsl"] {
        assert_refused(&folder, line, "looks like a source");
    }
    assert_refused(&folder, "b.hlsl -Po ./b.hlsl", "is a source of this shader");

    let text = folder.run("b.hlsl -P");
    for (line, output) in [
        ("-P c.hlsl b.hlsl", "c.hlsl"),
        ("-P c.hlsl b.hlsl", "c.hlsl"),
        ("b.hlsl -P d", "d"),
        ("-Po b.hlsl", "b.i"),
    ] {
        folder.run(line);
        assert_eq!(folder.text(output), text, "{line}");
    }
    assert_eq!(folder.run("b.hlsl -P -Fo unused"), text);
}

#[test]
fn a_manifest_spares_itself_and_the_files_of_all_its_jobs() {
    let folder = Folder::new();
    folder.write("b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    folder.write("flags.rsp", "-I inc");
    let linked = link(&folder, "link", "shaders.toml");
    // The second job is sound, fails to compile, or has faulty flags.
    for second in ["", "\"-DVALUE=+\"", "\"-metal\""] {
        for flag in ["-Fo", "-Fh", "-Fe"] {
            let headers = (second != "\"-metal\"").then_some("inc/value.h");
            for name in ["shaders.toml", linked, "a.hlsl", "b.hlsl", "flags.rsp"]
                .into_iter()
                .chain(headers)
            {
                let manifest = format!(
                    "args = [\"-Tcs_6_0\"]
                    [[shader]]\nfile = \"b.hlsl\"\n\
                     args = [\"-Fc\", \"out/b\", \"{flag}\", \"{name}\"]
                    [[shader]]\nfile = \"a.hlsl\"\noutput = \"out/a\"\n\
                     args = [\"@flags.rsp\", {second}]"
                );
                folder.write("shaders.toml", manifest);
                assert_refused(&folder, "build -j 1", "is a source of this build");
            }
        }
    }
}

#[test]
fn a_manifest_still_replaces_its_own_text_outputs() {
    let folder = Folder::new();
    folder.write(
        "shaders.toml",
        "[[shader]]\nfile = \"a.hlsl\"\nargs = [\"-Tcs_6_0\", \"-Iinc\", \"-Fc\", \"a.txt\"]",
    );
    folder.write("a.txt", "old");
    assert_has(&folder.run("build"), "1 compiled, 0 cached, 0 failed");
    assert_has(&folder.text("a.txt"), "i32 1234");
}

#[test]
fn the_other_commands_spare_their_inputs() {
    let folder = Folder::new();
    folder.write("a.ll", "define void @f() {\n  ret void\n}\n");
    folder.write("test.sh", "true");
    for line in [
        "opt a.ll -o ./a.ll",
        "opt a.hlsl -o inc/value.h -- -T cs_6_0 -I inc",
        "graph a.ll -o a.ll",
        "graph a.hlsl -T cs_6_0 -I inc -o inc/value.h",
        "reduce a.ll --test true -o a.ll",
        "reduce a.hlsl --test true --test-arg -Iinc -o inc/value.h",
        "reduce a.hlsl --test sh --test-arg test.sh -o test.sh",
    ] {
        assert_refused(&folder, line, "is a source of this command");
    }
}

#[test]
fn a_build_script_spares_its_sources() {
    let folder = Folder::new();
    folder.write("b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    let header = folder.path("inc/value.h");
    let build =
        Build::new()
            .include(folder.path("inc"))
            .shader(folder.path("a.hlsl"), "main", "cs_6_0");
    let second = build
        .clone()
        .shader(folder.path("b.hlsl"), "main", "cs_6_0")
        .args(["-Fh", header.to_str().unwrap()]);
    for outcome in [build.emit(&header), second.emit(folder.path("shaders.rs"))] {
        assert_has(
            &outcome.unwrap_err().to_string(),
            "is a source of this build",
        );
    }
    assert_eq!(folder.text("inc/value.h"), HEADER);

    let listing = folder.path("listing");
    let twice = build
        .axis("VALUE", [1, 2])
        .args(["-Fc", listing.to_str().unwrap()]);
    assert_has(
        &twice
            .emit(folder.path("shaders.rs"))
            .unwrap_err()
            .to_string(),
        "named for two outputs",
    );
}
