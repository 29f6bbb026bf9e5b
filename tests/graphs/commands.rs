//! `opt`, `run`, `graph` and `reduce`, as users call them.

use std::fs;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_shaderc-rs");

/// Whether it succeeded, and all that it printed.
fn shaderc(folder: impl AsRef<Path>, arguments: &[&str]) -> (bool, String) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let output = Command::new(PROGRAM)
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// A line such as `; opt --passes=hoist` in `opt/NAME.ll` or `.hlsl` must print `NAME.out`.
/// `BLESS=1` rewrites those.
#[test]
fn opt_gives_its_blessed_results() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt");
    let paths = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension != "out")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&path).unwrap();
        let commands = source.lines().filter_map(|line| {
            line.trim_start_matches([';', '/', ' '])
                .strip_prefix("opt ")
        });
        let run = |flags: &str| {
            let arguments: Vec<_> = ["opt", name, "--verify-each"]
                .into_iter()
                .chain(flags.split_whitespace())
                .collect();
            let (succeeded, printed) = shaderc(&folder, &arguments);
            assert!(succeeded, "{name} gives\n{printed}");
            printed
        };
        let printed = commands.map(run).collect::<String>();
        let blessed = path.with_extension("out");
        if std::env::var_os("BLESS").is_some() {
            fs::write(&blessed, &printed).unwrap();
        }
        assert!(
            !printed.is_empty() && printed == fs::read_to_string(blessed).unwrap(),
            "{name} gives\n{printed}"
        );
    }
}

#[test]
fn the_tree_of_every_stage_parses_back() {
    let folder = tempfile::tempdir().unwrap();
    let tree = folder.path().join("shader.tree");
    let tree = tree.to_str().unwrap();
    for line in include_str!("../../shaders/stages/jobs.jsonl").lines() {
        let job: serde_json::Value = serde_json::from_str(line).unwrap();
        let mut arguments = vec!["opt", job["file"].as_str().unwrap(), "-o", tree, "--"];
        arguments.extend(
            job["args"]
                .as_array()
                .unwrap()
                .iter()
                .map(|flag| flag.as_str().unwrap()),
        );
        let (succeeded, printed) = shaderc("shaders/stages", &arguments);
        assert!(succeeded, "{line}: {printed}");
        assert_eq!(
            shaderc("", &["opt", tree]),
            (true, fs::read_to_string(tree).unwrap()),
            "{line}"
        );
    }
}

#[test]
fn run_traces_lanes_and_judges_values() {
    let test = "shaders/convergence/fall-through-gathers-lanes.test";
    let (passed, printed) = shaderc("", &["run", test, "--wave-size", "64", "--trace"]);
    let masks: Vec<_> = printed
        .lines()
        .filter_map(|line| line.strip_prefix("  wave 0  ")?.get(..4))
        .collect();
    assert!(
        passed && masks == ["#...", "##..", "###.", "####"],
        "{printed}"
    );

    let folder = tempfile::tempdir().unwrap();
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(test)).unwrap();
    fs::write(
        folder.path().join("wrong.test"),
        text.replace("0x37F", "0x3FF"),
    )
    .unwrap();
    let (passed, printed) = shaderc(&folder, &["run", "wrong.test"]);
    assert!(
        !passed && printed.contains("Out[1]: expected 0x3FF, got 0x37F"),
        "{printed}"
    );
}

#[test]
fn the_readme_shows_todays_graph() {
    let (_, svg) = shaderc("", &["graph", "shaders/CSMain.hlsl", "-T", "cs_6_6"]);
    assert!(
        svg == include_str!("../../docs/CSMain.svg"),
        "docs/CSMain.svg should be\n{svg}"
    );
}

#[test]
fn graph_keeps_source_text_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let source = "RWBuffer<int> o; [numthreads(4,1,1)] void main() {\n\
                  o[0] = WaveActiveSum(1); // </text><script>\n}";
    fs::write(folder.path().join("a.hlsl"), source).unwrap();
    assert!(shaderc(&folder, &["graph", "a.hlsl", "-o", "a.svg", "-T", "cs_6_0"]).0);
    let svg = fs::read_to_string(folder.path().join("a.svg")).unwrap();
    assert!(
        svg.contains("&lt;/text&gt;&lt;script&gt;") && !svg.contains("<script"),
        "{svg}"
    );
}

/// What `reduce` makes of `input` under the test that it still has `needle`.
#[cfg(unix)]
fn reduced(input: &str, needle: &str, flags: &[&str]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out");
    let arguments = [
        "reduce",
        input,
        "-o",
        output.to_str().unwrap(),
        "--test",
        "grep",
        "--test-arg",
        needle,
    ];
    let (passed, printed) = shaderc("", &[&arguments, flags].concat());
    assert_eq!(output.exists(), passed, "{printed}");
    fs::read_to_string(output).map_err(|_| printed)
}

#[test]
#[cfg(unix)]
fn reduce_shrinks_hlsl() {
    let text = reduced("shaders/kernels/prefix-sum.hlsl", "WaveActiveSum(", &[]).unwrap();
    assert!(
        text.contains("WaveActiveSum(0)") && text.len() < 100,
        "{text}"
    );
    let refusal = reduced("shaders/CSMain.hlsl", "QuadAny", &[]).unwrap_err();
    assert!(
        refusal.contains("does not find 'shaders/CSMain.hlsl' interesting"),
        "{refusal}"
    );
}

#[test]
#[cfg(unix)]
fn reduce_keeps_one_value_for_a_repeated_predecessor() {
    let input = "tests/opt/repeated-predecessor.ll";
    let flags = [
        "--delta-passes=operands-to-args",
        "--abort-on-invalid-reduction",
    ];
    let text = reduced(input, "phi", &flags).unwrap();
    assert!(
        text.contains("[ %sum.arg, %entry ], [ %sum.arg, %entry ]"),
        "{text}"
    );
    crate::judge::assert_llvm_accepts(&text);

    let text = reduced(input, "call.*@wave", &flags[1..]).unwrap();
    assert_eq!(
        text.lines().filter(|line| line.starts_with("  ")).count(),
        2,
        "{text}"
    );
}
