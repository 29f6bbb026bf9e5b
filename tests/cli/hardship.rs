//! Closed pipes, and too little address space for threads.

use crate::{Folder, PROGRAM, assert_has};

const MANIFEST: &str = r#"
[[shader]]
file = "a.hlsl"
args = ["-Tcs_6_0", "-Iinc", "--time-passes"]
output = "out/{VALUE}"
permutations = { VALUE = [1, 2, 3, 4, 5, 6] }
"#;

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = Folder::new();
    folder.write("shaders.toml", MANIFEST);
    folder.write("a.ll", "define void @f() {\n  ret void\n}\n");
    for (arguments, status) in [
        (
            "a.hlsl -T cs_6_0 -I inc -H -M --time-passes -print-after-all",
            0,
        ),
        ("a.hlsl -T cs_6_0", 1),
        ("build", 0),
        ("opt a.ll --scopenested --time-passes", 0),
        ("reduce a.ll --test true -o b.ll", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("build --help", 0),
        ("build --nonsense", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(PROGRAM, arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(
            command.status().unwrap().code(),
            Some(status),
            "{arguments}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn threads_that_cannot_start_are_done_without() {
    let folder = Folder::new();
    folder.write("shaders.toml", MANIFEST);
    let within = |megabytes: u32, arguments: &str| {
        let script = format!("ulimit -v {}; exec \"$0\" {arguments}", megabytes << 10);
        folder
            .command("sh", "-c")
            .args([&script, PROGRAM])
            .output()
            .unwrap()
    };
    let output = within(200, "a.hlsl -T cs_6_0 -I inc");
    assert_eq!(output.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "error: cannot start a thread",
    );
    for megabytes in (550..1300).step_by(50) {
        let output = within(megabytes, "build -j 6 --no-cache");
        assert_has(
            &String::from_utf8_lossy(&output.stdout),
            "6 compiled, 0 cached, 0 failed",
        );
    }
}
