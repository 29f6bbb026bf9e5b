//! The project's own shaders, validated and run; and the runner itself, as users call it.

use std::path::Path;
use std::process::Command;

/// The exit status, and all that it printed.
fn conform(arguments: &[&str]) -> (Option<i32>, String) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let output = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"))
        .current_dir(root)
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

fn assert_passes(arguments: &[&str]) {
    let (status, printed) = conform(arguments);
    println!("{printed}");
    assert_eq!(status, Some(0), "shaderc-conform {}", arguments.join(" "));
}

#[test]
fn convergence_holds_on_the_interpreter() {
    for level in ["--flag=-Od", "--flag=-O3"] {
        assert_passes(&[
            "--adapter",
            "interpreter",
            level,
            "shaders/convergence",
            "shaders/found",
        ]);
    }
}

#[test]
fn long_vectors_agree_with_scalars_on_the_interpreter() {
    for level in ["--flag=-Od", "--flag=-O3"] {
        assert_passes(&[
            "--adapter",
            "interpreter",
            "--wave-size",
            "4",
            "--at-least",
            "1",
            level,
            "runtime-tests/tests/model-6.9",
        ]);
    }
}

#[test]
fn a_failure_is_reported_as_text_in_every_form() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let test = include_str!("../../shaders/convergence/waterfall.test");
    std::fs::write(path("a&b.test"), test.replace("0x2,", "0x3,")).unwrap();
    std::fs::write(
        path("broken.test"),
        test.replace("lane = index;", "#error <script>"),
    )
    .unwrap();
    let [junit, json, html] = ["r.xml", "r.json", "r.html"].map(path);
    let reports = ["--junit", &junit, "--json", &json, "--html", &html];
    let (status, printed) = conform(
        &[
            &["--adapter", "interpreter", "--wave-size", "8", &path("")],
            &reports[..],
        ]
        .concat(),
    );
    assert!(
        status == Some(1) && printed.contains("Out[1]: expected 0x3, got 0x2"),
        "{printed}"
    );
    for page in [junit, html].map(|path| std::fs::read_to_string(path).unwrap()) {
        assert!(
            page.contains("a&amp;b.test")
                && page.contains("&lt;script&gt;")
                && !page.contains("<script"),
            "{page}"
        );
    }
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
    assert_eq!(json["results"].as_array().unwrap().len(), 2, "{json}");
}

#[test]
fn a_skip_is_no_pass() {
    let (status, printed) = conform(&[
        "--adapter",
        "interpreter",
        "--wave-size",
        "4",
        "shaders/found/loop-that-never-repeats.test",
    ]);
    assert!(
        status == Some(1) && printed.contains("skipped: it needs another wave size"),
        "{printed}"
    );
}

/// Compares the modules of `shaders/vulkan/interface.hlsl` with DXC's, which is not given `flag`.
fn compare_modules(flag: &str) -> (Option<i32>, String) {
    let jobs = "shaders/vulkan/interface.jsonl";
    conform(&[
        "corpus",
        jobs,
        "--target=spirv",
        "--spirv-flags=",
        "--compare",
        &format!("--flag={flag}"),
    ])
}

#[test]
fn a_modules_interface_is_dxcs() {
    let (status, printed) = compare_modules("-O3");
    let wanted = "2 of 2     100.0%  as DXC: the whole interface";
    assert!(status == Some(0) && printed.contains(wanted), "{printed}");
}

#[test]
fn each_kind_of_difference_in_an_interface_is_seen() {
    for (flag, aspect) in [
        ("-fspv-flatten-resource-arrays", "Descriptors"),
        ("-Zpr", "Layouts"),
        ("-fvk-stage-io-order=alpha", "Locations"),
    ] {
        let (status, printed) = compare_modules(flag);
        let is_seen = printed.contains(&format!("unlike DXC: {aspect}"));
        assert!(status == Some(1) && is_seen, "{printed}");
    }
}

#[cfg(feature = "gpu")]
mod on_the_device {
    use super::*;

    #[test]
    fn every_test_passes() {
        assert_passes(&["--flag=-Od", "shaders"]);
        assert_passes(&["--flag=-O3", "shaders"]);
    }

    #[test]
    fn every_test_passes_as_spirv() {
        assert_passes(&["--target=spirv", "--flag=-Od", "--wave-size=8", "shaders"]);
        assert_passes(&["--target=spirv", "--flag=-O3", "shaders"]);
    }

    /// A skip would hide these from the tests above. lavapipe has all that they need.
    #[test]
    fn meshes_rays_and_what_only_vulkan_has_are_run() {
        for target in ["--target=dxil", "--target=spirv"] {
            let (status, printed) =
                conform(&[target, "--wave-size=8", "shaders/stages", "shaders/vulkan"]);
            assert!(status == Some(0), "{printed}");
            assert!(
                !printed.contains("lavapipe") || printed.contains("0 failed, 0 skipped"),
                "{printed}"
            );
        }
    }

    #[test]
    fn modules_do_what_dxcs_dxil_does_on_seeded_inputs() {
        let compare = |flag| {
            let jobs = "shaders/vulkan/seeded.jsonl";
            conform(&["compare", jobs, "--target=spirv", "--wave-size=8", flag])
        };
        let (status, printed) = compare("--flag=-O3");
        assert!(
            status == Some(0) && printed.contains("3 passed"),
            "{printed}"
        );
        let (status, printed) = compare("--flag=-Zpr");
        assert!(
            status == Some(1) && printed.contains("3 failed"),
            "{printed}"
        );
    }

    #[test]
    fn a_module_that_is_wrong_in_any_way_fails() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.test");
        let test = include_str!("../../shaders/vulkan/bindings.test");
        for (from, to, compiler, complaint) in [
            ("Global]", "0]", "built-in", "Out[1]: expected 21, got 20"),
            (
                "binding(3, 1)",
                "binding(3, 0)",
                "built-in",
                "nothing is bound for `Named`",
            ),
            (
                "",
                "",
                "sh -c 'for last; do :; done; echo junk >$last' sh",
                "the validator refused",
            ),
        ] {
            std::fs::write(&file, test.replacen(from, to, 1)).unwrap();
            let file = file.to_str().unwrap();
            let (status, printed) = conform(&["--wave-size=8", "--compiler", compiler, file]);
            assert!(
                status == Some(1) && printed.contains(complaint),
                "{printed}"
            );
        }
    }

    #[test]
    fn a_pack_reports_with_nothing_but_a_driver() {
        let folder = tempfile::tempdir().unwrap();
        let pack = folder.path().join("pack");
        assert_passes(&["pack", pack.to_str().unwrap()]);
        let (status, printed) = conform(&["pack", pack.to_str().unwrap()]);
        assert!(
            status == Some(2) && printed.contains("exists already"),
            "{printed}"
        );

        let mut command = Command::new(pack.join("shaderc-conform"));
        command
            .current_dir(&pack)
            .args(["report", "--repeat", "1", "--wave-size", "8"]);
        for variable in [
            "SHADERC_DXC_LIBRARY",
            "SHADERC_WINDOWS_VALIDATOR",
            "SHADERC_VKD3D",
        ] {
            command.env_remove(variable);
        }
        // With no PATH at all, the system's usual folders would be searched.
        let output = command.env("PATH", &pack).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );

        let json: serde_json::Value =
            serde_json::from_slice(&std::fs::read(pack.join("report.json")).unwrap()).unwrap();
        let kernels = json["kernels"].as_array().unwrap();
        assert!(
            kernels.len() == 5
                && kernels
                    .iter()
                    .all(|kernel| kernel["dxc_milliseconds"].as_f64() > Some(0.0))
        );
        let device = html_escape::encode_quoted_attribute(json["device"].as_str().unwrap());
        let page = std::fs::read_to_string(pack.join("report.html")).unwrap();
        assert!(
            page.contains(&*device)
                && page.contains("tiled-blur")
                && page.contains("waterfall.test"),
            "{page}"
        );
    }

    #[test]
    fn fuzzed_programs_pass() {
        for target in ["--target=dxil", "--target=spirv"] {
            assert_passes(&["fuzz", target, "--seed=1000", "--count=60", "--reduce=0"]);
        }
    }

    #[test]
    fn kernels_agree_with_dxc() {
        let files = [
            "matrix-multiply",
            "prefix-sum",
            "radix-pass",
            "radix-waterfall",
            "tiled-blur",
        ]
        .map(|name| format!("shaders/kernels/{name}.hlsl"));
        let files = files.each_ref().map(String::as_str);
        for target in ["--target=dxil", "--target=spirv"] {
            assert_passes(&[&["kernels", target, "--repeat=1"], &files[..]].concat());
        }
    }
}

#[test]
fn a_report_replaces_neither_a_test_nor_another_report() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let test = include_str!("../../shaders/convergence/waterfall.test");
    std::fs::write(path("a.test"), test).unwrap();
    std::fs::write(path("list"), "a.test").unwrap();
    for (json, html, reason) in [
        ("./a.test", "page", "is an input"),
        ("data", "list", "is an input"),
        ("both", "./both", "is named for two reports"),
    ] {
        let (status, printed) = conform(&[
            "--list",
            &path("list"),
            "--json",
            &path(json),
            "--html",
            &path(html),
        ]);
        assert!(status == Some(2) && printed.contains(reason), "{printed}");
    }
    assert_eq!(std::fs::read_to_string(path("a.test")).unwrap(), test);
}

#[test]
fn a_closed_pipe_stops_no_run() {
    let folder = tempfile::tempdir().unwrap();
    for (test, status) in [
        ("../shaders/convergence/waterfall.test", 0),
        ("missing.test", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
        command
            .args(["--adapter", "interpreter", "--verbose", test, "--json"])
            .arg(folder.path().join("report"));
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status));
    }
    assert!(folder.path().join("report").exists());
}
