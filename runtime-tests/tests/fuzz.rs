//! The fuzzer, as users call it.

use std::process::Command;

/// Each of these must be run, not merely written, by several programs of a small sample.
const FEATURES: &str = "\
    divergent branches, uniform branches, loops, fall through, early returns, calls, \
    out parameters, inout parameters, wave ops, bool, int16, uint16, int, uint, int64, uint64, \
    half, float, double, conversions, bit casts, vectors, swizzles, matrices, structs, \
    local arrays, static arrays, varying indices, groupshared, barriers, reads from other threads, \
    reads from other waves, atomics, contended atomics, cbuffers, raw buffers, \
    writable raw buffers, structured buffers, writable structured buffers, arrays of buffers, \
    aliased buffers, overlapping widths, addresses past the end, addresses below zero, \
    precise rounding, precise conditions";

struct Run {
    status: Option<i32>,
    printed: String,
}

fn conform(arguments: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
    let output = command
        .args(arguments)
        .args(["--adapter", "interpreter"])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Run {
        status: output.status.code(),
        printed,
    }
}

/// How many programs used each feature, in a run where all pass.
fn feature_counts(seed: &str, count: &str) -> Vec<usize> {
    let Run { status, printed } = conform(&[
        "fuzz",
        "--seed",
        seed,
        "--count",
        count,
        "--reduce",
        "0",
        "--features",
    ]);
    let summary = format!("{count} programs: {count} passed, 0 failed, 0 skipped");
    assert!(status == Some(0) && printed.contains(&summary), "{printed}");
    let rows: Vec<_> = printed
        .lines()
        .filter_map(|line| line.trim_start().split_once("  "))
        .collect();
    let count_of = |feature| {
        let (count, _) = rows
            .iter()
            .find(|&&(_, name)| name == feature)
            .expect(feature);
        count.parse().unwrap()
    };
    FEATURES.split(", ").map(count_of).collect()
}

#[test]
fn a_sample_passes_and_has_every_feature() {
    for (feature, count) in FEATURES.split(", ").zip(feature_counts("0", "400")) {
        assert!(count >= 4, "only {count} programs have {feature}");
    }
}

#[test]
fn the_pieces_of_a_run_add_up_to_the_whole() {
    let pieces = feature_counts("1000", "7")
        .into_iter()
        .zip(feature_counts("1007", "13"));
    let sums: Vec<_> = pieces.map(|(first, second)| first + second).collect();
    assert_eq!(sums, feature_counts("1000", "20"));
}

#[test]
fn a_wrong_result_is_reduced_and_saved_as_a_test() {
    const FAULT: &str = "--flag=-Dmax=min";
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().to_str().unwrap();
    let run = conform(&[
        "fuzz",
        "--count",
        "12",
        "--wave-size",
        "4",
        "--output",
        output,
        FAULT,
    ]);
    assert_eq!(run.status, Some(1), "{}", run.printed);

    let saved = std::fs::read_dir(output)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let text = std::fs::read_to_string(&saved).unwrap();
    let (source, _) = text.split_once("#--- pipeline.yaml").unwrap();
    assert!(
        source.matches("max(").count() == 1 && source.lines().count() < 30,
        "{source}"
    );
    let with_fault = conform(&[output, "--wave-size", "4", FAULT]);
    assert!(
        with_fault.status == Some(1) && with_fault.printed.contains(": expected 0x"),
        "{}",
        with_fault.printed
    );
    let without = conform(&[output, "--wave-size", "4"]);
    assert!(
        without.printed.contains("1 passed, 0 failed"),
        "{}",
        without.printed
    );
}
