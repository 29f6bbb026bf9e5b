//! `run`, with plain shaders and their files.

use crate::{Folder, as_saved, assert_has};

const DOUBLE: &str = "Buffer<float2> input; RWBuffer<float2> output;
[numthreads(2, 1, 1)] void main(uint i : SV_DispatchThreadID) { output[i * STEP] = 2 * input[i]; }";

#[test]
fn the_readmes_shader_prints_its_sums() {
    let folder = Folder::new();
    folder.write("CSMain.hlsl", include_str!("../../shaders/CSMain.hlsl"));
    let sums = "results: RWByteAddressBuffer, 8 words\n  [0] 204, 4, 0, 0, 204, 4, 0, 0\n";
    assert_eq!(folder.run("run CSMain.hlsl"), sums);
    assert_has(&folder.run("run a.hlsl -I inc -D VALUE=7"), "[0] 7\n");
}

#[test]
fn numbers_come_from_files_as_editors_save_them_and_go_back() {
    let folder = Folder::new();
    folder.write("double.hlsl", DOUBLE);
    for text in as_saved("1, 2\n3, 4.5\n") {
        folder.write("in.csv", text);
        let printed =
            folder.run("run double.hlsl -DSTEP=1 --load input=in.csv --save output=o.txt");
        assert_eq!(
            (&*printed, &*folder.text("o.txt")),
            ("", "2.0, 4.0\n6.0, 9.0\n")
        );
    }
    folder.run("run double.hlsl -DSTEP=1 --load input=o.txt --save output=o.bin");
    let printed = folder.run("run double.hlsl -DSTEP=1 --load input=o.bin");
    assert_has(&printed, "[1] (24.0, 36.0)");
}

#[test]
fn a_long_buffer_is_cut_short_unless_it_is_asked_for() {
    let folder = Folder::new();
    folder.write("double.hlsl", DOUBLE);
    let command = "run double.hlsl -DSTEP=1 --set input=0..100 --groups 25";
    assert!(
        folder
            .run(command)
            .ends_with("[31] (124.0, 126.0)\n  and 18 more\n")
    );
    assert_has(
        &folder.run(&format!("{command} --print output")),
        "[49] (196.0, 198.0)",
    );
    assert_has(
        &folder.fail(&format!("{command} --print out")),
        "it has input, output",
    );
}

#[test]
fn a_faulty_run_and_a_misnamed_output_leave_files_whole() {
    let folder = Folder::new();
    folder.write("double.hlsl", DOUBLE);
    folder.write("kept.txt", "1 2 3 4");
    let race = folder.fail("run double.hlsl -DSTEP=0 --set input=1..5 --save output=kept.txt");
    assert_has(&race, "a race on 'output'");
    for flags in [
        "--load input=kept.txt --save output=./kept.txt",
        "--save output=double.hlsl",
        "--trace=double.hlsl",
        "--save output=kept.txt --save input=kept.txt",
        "--save output=kept.txt --save input=new.png",
    ] {
        folder.fail(&format!("run double.hlsl -DSTEP=1 {flags}"));
    }
    assert_eq!(folder.text("kept.txt"), "1 2 3 4");
    assert_eq!(folder.text("double.hlsl"), DOUBLE);
}

#[test]
fn a_test_is_drawn_too_but_takes_no_resources() {
    let folder = Folder::new();
    folder.write(
        "a.test",
        include_str!("../../shaders/convergence/waterfall.test"),
    );
    assert_has(
        &folder.run("run a.test --trace=lanes.svg"),
        "PASS a.test at wave 32",
    );
    assert_has(&folder.text("lanes.svg"), "WaveReadLaneFirst(value)");
    assert_has(
        &folder.fail("run a.test --groups 2"),
        "a test has its own resources",
    );
    assert_has(
        &folder.fail("run a.test a.hlsl"),
        "shaders are run one at a time",
    );
}

#[test]
fn a_picture_without_its_equals_sign_is_explained() {
    let refusal = Folder::new().fail("run a.hlsl --trace lanes.svg");
    assert_has(&refusal, "write --trace=lanes.svg");
}

#[test]
fn a_file_without_a_compute_shader_is_refused_as_such() {
    let folder = Folder::new();
    folder.write("pixel.hlsl", "float4 shade() : SV_Target { return 1; }");
    assert_has(
        &folder.fail("run pixel.hlsl"),
        "'main' or any other compute shader",
    );
}

#[test]
fn one_wave_size_is_no_comparison() {
    let folder = Folder::new();
    folder.write(
        "fixed.hlsl",
        "[WaveSize(64)] [numthreads(1, 1, 1)] void main() {}",
    );
    let printed = folder.run("run fixed.hlsl --wave-size all");
    assert_eq!(printed, "The shader allows only wave size 64.\n");
}
