//! `shaderc-rs build`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{Folder, HEADER, PROGRAM, SHADER, as_saved, assert_has};

const MANIFEST: &str = r#"
args = ["-T", "cs_6_0", "-Zi"]

[[shader]]
file = "a.hlsl"
args = ["-I", "inc"]
output = "out/a_{VALUE}_{FAST}.dxil"
permutations = { VALUE = [1, 2.5, "3u"], FAST = [true, false] }

[[shader]]
file = 'more\b.hlsl'
output = "out/b.dxil"
"#;

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("shaders.toml", MANIFEST);
    folder.write("more/b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    folder
}

#[test]
fn outputs_equal_those_of_single_runs_from_any_folder_on_any_threads() {
    let folder = project();
    folder.run("a.hlsl -T cs_6_0 -Zi -I inc -DFAST=0 -DVALUE=2.5 -Fo single");
    for threads in [1, 3] {
        let manifest = folder.path("shaders.toml");
        assert_has(
            &Folder::new().run(&format!("build {manifest:?} -j {threads} --no-cache")),
            "7 compiled, 0 cached, 0 failed",
        );
        assert_eq!(folder.bytes("out/a_2.5_0.dxil"), folder.bytes("single"));
        std::fs::remove_dir_all(folder.path("out")).unwrap();
    }
    assert!(!folder.path(".shaderc-cache").exists());
}

#[test]
fn only_what_a_change_reaches_is_compiled_again() {
    let folder = project();
    let expect = |counts| assert_has(&folder.run("build"), counts);
    expect("7 compiled, 0 cached");
    expect("0 compiled, 7 cached");

    folder.write("inc/value.h", format!("{HEADER}// Changed\n"));
    expect("6 compiled, 1 cached");
    // This one was looked for first, and missed.
    folder.write("value.h", "");
    expect("6 compiled, 1 cached");
    folder.write(
        "shaders.toml",
        MANIFEST.replace("\"inc\"", "\"inc\", \"-Od\""),
    );
    expect("6 compiled, 1 cached");

    let right = folder.bytes("out/b.dxil");
    folder.write("out/b.dxil", vec![0; right.len()]);
    expect("0 compiled, 7 cached");
    assert_eq!(folder.bytes("out/b.dxil"), right);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let folder = project();
    folder.run("build");
    let right = folder.bytes("out/b.dxil");
    let entries: Vec<_> = folder
        .path(".shaderc-cache")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let damages: [fn(&mut Vec<Vec<u8>>); 4] = [
        |all| {
            for bytes in all {
                *bytes.last_mut().unwrap() ^= 1;
            }
        },
        |all| {
            for bytes in all {
                bytes.truncate(30);
            }
        },
        |all| {
            for bytes in all {
                bytes["shaderc-rs cache ".len()] += 1;
            }
        },
        |all| all.rotate_left(1),
    ];
    for damage in damages {
        let mut contents = entries
            .iter()
            .map(|path| std::fs::read(path).unwrap())
            .collect();
        damage(&mut contents);
        for (path, bytes) in entries.iter().zip(contents) {
            std::fs::write(path, bytes).unwrap();
        }
        assert_has(&folder.run("build"), "7 compiled, 0 cached");
        assert_eq!(folder.bytes("out/b.dxil"), right);
    }
}

#[test]
fn builds_at_once_agree() {
    let [alone, shared] = [project(), project()];
    alone.run("build");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| shared.run("build"));
        }
    });
    assert_eq!(shared.path("out").read_dir().unwrap().count(), 7);
    assert_eq!(
        shared.bytes("out/a_3u_1.dxil"),
        alone.bytes("out/a_3u_1.dxil")
    );
}

#[test]
fn a_failure_stops_no_other_shader_and_keeps_its_old_output() {
    let folder = project();
    folder.run("build");
    let old = folder.bytes("out/a_1_1.dxil");
    std::fs::remove_file(folder.path("out/b.dxil")).unwrap();
    folder.write("a.hlsl", format!("{SHADER}nonsense"));
    let report = folder.fail("build");
    assert_eq!(report.matches("a.hlsl:4:1: error").count(), 1, "{report}");
    assert_has(
        &report,
        "shaders.toml:5:8: error: cannot build 6 jobs: a.hlsl -DFAST=1 -DVALUE=1, ",
    );
    assert_eq!(folder.bytes("out/a_1_1.dxil"), old);
    assert!(folder.path("out/b.dxil").exists());
}

#[test]
fn a_manifest_may_be_saved_in_any_usual_way() {
    let folder = project();
    for saved in as_saved(&format!("version = 1\n{MANIFEST}")) {
        folder.write("shaders.toml", saved);
        assert_has(&folder.run("build --no-cache"), "7 compiled");
    }
}

#[test]
fn faulty_manifests_are_refused_at_a_line() {
    let huge = format!("VALUE = {0:?}, FAST = {0:?}", Vec::from_iter(0..1001));
    for (old, new, reason) in [
        ("_{FAST}", "", "5:8: error: two jobs write 'out/a_1.dxil'"),
        (
            "out/b.dxil",
            "out/../out/a_1_1.dxil",
            "11:8: error: two jobs write",
        ),
        ("out/b.dxil", "{SIZE}", "11:8: error: the output has {SIZE}"),
        (
            "output = \"out/b.dxil\"",
            "",
            "11:8: error: the shader has no output",
        ),
        (
            "permutations",
            "permutation",
            "8:1: error: unknown field `permutation`",
        ),
        ("[true, false]", "[]", "'FAST' has no values"),
        ("[true, false]", "[[1]]", "8:49: error: expected a number"),
        (
            "VALUE = [1, 2.5, \"3u\"], FAST = [true, false]",
            &huge,
            "the limit of 1000000",
        ),
        (
            "\nargs = [\"-T\"",
            "version = 2\nnew = 1\nargs = [\"-T\"",
            "1:11: error: this shaderc-rs reads manifests of version 1",
        ),
    ] {
        let folder = project();
        folder.write("shaders.toml", MANIFEST.replace(old, new));
        assert_has(&folder.fail("build"), reason);
    }
}

#[test]
fn watching_rebuilds_after_each_change() {
    struct Watcher(std::process::Child);
    impl Drop for Watcher {
        fn drop(&mut self) {
            _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
    let folder = project();
    let mut watcher = Watcher(
        folder
            .command(PROGRAM, "build --watch")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let (sender, lines) = std::sync::mpsc::channel();
    let output = BufReader::new(watcher.0.stdout.take().unwrap());
    std::thread::spawn(move || {
        for line in output.lines() {
            if sender.send(line.unwrap()).is_err() {
                break;
            }
        }
    });
    let expect = |counts| {
        assert_has(
            &lines
                .recv_timeout(std::time::Duration::from_secs(60))
                .unwrap(),
            counts,
        )
    };
    let save = |name, text: &str| {
        folder.write("out/saving", text);
        // Not every Windows can replace a file in the moment that the watcher looks at it.
        let rename = || std::fs::rename(folder.path("out/saving"), folder.path(name));
        assert!((0..1000).any(|_| rename().is_ok()), "{name}");
    };

    expect("7 compiled");
    save("more/b.hlsl", "#include \"new.h\"");
    expect("0 compiled, 6 cached, 1 failed");
    save("more/new.h", "[numthreads(2, 1, 1)] void main() {}");
    expect("1 compiled, 6 cached, 0 failed");
    save("shaders.toml", &MANIFEST.replace("2.5", "2.5, 9"));
    expect("2 compiled, 7 cached");
    // Headers and their folders may turn up in another letter case.
    for (wanted, made) in [("late.h", "more/LATE.H"), ("MORE/deep.h", "more/Deep.h")] {
        save("more/b.hlsl", &format!("#include \"{wanted}\""));
        expect("1 failed");
        std::thread::sleep(std::time::Duration::from_millis(300));
        save(made, "[numthreads(3, 1, 1)] void main() {}");
        expect("1 compiled, 8 cached, 0 failed");
    }
}

/// What a build of 1,000 permutations each of two shaders reports, which both include `header`.
fn report_of_many(header: &str, threads: u32) -> String {
    let folder = Folder::new();
    folder.write("common.h", header);
    let mut manifest = String::new();
    for name in ["a", "b"] {
        folder.write(
            &format!("{name}.hlsl"),
            "#include \"common.h\"\nvoid main() { A; B; }",
        );
        manifest += &format!(
            "[[shader]]\nfile = '{name}.hlsl'\nargs = ['-T', 'ps_6_0', '-Wno-unused-value']\n\
             output = '{name}{{A}}_{{B}}'\npermutations = {{ A = {:?}, B = {:?} }}\n",
            Vec::from_iter(0..10),
            Vec::from_iter(0..100),
        );
    }
    folder.write("shaders.toml", manifest);
    folder.fail(&format!("build --no-cache -j {threads}"))
}

#[test]
fn a_mistake_in_a_header_is_reported_once_with_the_jobs_that_it_fails() {
    let header = "float f() { return nope; }\n#if A == 7\nfloat g() { return rare; }\n#endif\n";
    let report = report_of_many(header, 3);
    assert_eq!(
        report.matches("common.h:1:20: error").count(),
        1,
        "{report}"
    );
    assert_has(
        &report,
        "cannot build 2000 jobs: a.hlsl -DA=0 -DB=0, a.hlsl -DA=0 -DB=1, a.hlsl -DA=0 -DB=2 \
         and 1997 more",
    );
    assert_has(&report, "cannot build 200 jobs: a.hlsl -DA=7 -DB=0,");
    assert!(report.lines().count() <= 18, "{report}");
    assert_eq!(report, report_of_many(header, 1));
}

#[test]
fn a_mistake_whose_message_varies_is_reported_a_few_times() {
    let header = "#define JOIN(a, b) a##b\n#define NAME(b) JOIN(nope, b)\nfloat x = NAME(B);\n";
    let report = report_of_many(header, 2);
    assert_eq!(report.matches("error: cannot build").count(), 3, "{report}");
    assert_has(&report, "cannot build 1960 jobs");
}
