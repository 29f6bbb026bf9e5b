//! Wave sizes, and traces.

use crate::{assert_has, kernel};

#[test]
fn a_result_that_depends_on_the_wave_size_is_traced_to_its_wave_op() {
    let body = "uint same = WaveActiveMax(id.y);
        uint sum = WaveActiveSum(id.x);
        sums[id.x] = id.x < 3 ? same : sum;";
    let kernel = kernel("RWBuffer<uint> sums;", 8, body);
    let error = kernel.dispatch().run_at_every_wave_size().unwrap_err();
    let [found] = &error.diagnostics[..] else {
        panic!("{error}")
    };
    assert_has(found, "a.hlsl:6:9: error: sums[3] depends on the wave size");
    assert_has(found, "it is 6 at wave size 4\n");
    assert_has(found, "it is 28 at wave sizes 8, 16, 32, 64 and 128\n");
    assert_has(
        found,
        "a.hlsl:5:20: note: thread 0 gets 6 here at wave size 4, and 28 at 32",
    );
    assert_eq!(found.notes.len(), 3);
}

#[test]
fn masks_and_large_integers_are_not_shown_as_merely_negative() {
    let compare = |body| {
        let kernel = kernel("RWBuffer<uint> b;", 32, body);
        kernel.dispatch().run_at_every_wave_size().unwrap_err()
    };
    assert_has(
        compare("b[id.x] = WaveActiveBallot(true).x;"),
        "gets 0x0000000f here at wave size 4, and 0xffffffff at 32",
    );
    assert_has(
        compare("b[id.x] = WaveActiveBitOr(1u << id.x);"),
        "gets 15 here at wave size 4, and -1 (unsigned 4294967295) at 32",
    );
}

#[test]
fn a_trace_names_each_wave_size_and_keeps_its_columns() {
    let kernel = kernel("RWBuffer<uint> b;", 64, "b[id.x] = WaveActiveMax(id.y);");
    let outputs = kernel.dispatch().traced().run_at_every_wave_size().unwrap();
    assert_has(&outputs.trace, "group [0, 0, 0], waves of 4,");
    assert_has(&outputs.trace, "group [0, 0, 0], waves of 128,");
    assert_has(&outputs.trace, "wave 9   ####  line");
    assert_has(&outputs.trace, "wave 10  ####  line");
}

#[test]
fn a_write_or_a_count_that_only_some_sizes_make_is_a_difference() {
    let compare = |declaration, body| {
        let kernel = kernel(declaration, 8, body);
        kernel.dispatch().run_at_every_wave_size().unwrap_err()
    };
    let written = compare("RWBuffer<uint> b;", "if (WaveIsFirstLane()) b[id.x] = 1;");
    assert_has(written, "a.hlsl:4:24: error: b[4] depends");
    let counted = compare(
        "AppendStructuredBuffer<uint> b;",
        "if (WaveIsFirstLane()) b.Append(0);",
    );
    assert_has(counted, "the counter of b depends");
}

#[test]
fn floats_may_round_differently() {
    let body = "parts[id.x] = 0;
        float sum = WaveActiveSum(0.1 * (id.x + 1));
        if (WaveIsFirstLane()) parts[id.x] = sum;
        GroupMemoryBarrierWithGroupSync();
        if (id.x > 0) return;
        float total = 0;
        for (uint i = 0; i < 128; i++) total += parts[i];
        b[0] = total;";
    let kernel = kernel(
        "RWBuffer<float> b; groupshared float parts[128];",
        128,
        body,
    );
    let total = |size| {
        kernel
            .dispatch()
            .wave_size(size)
            .run()
            .unwrap()
            .get::<f32>("b")
    };
    assert!(
        [4, 8, 16, 64, 128]
            .iter()
            .any(|&size| total(size) != total(32))
    );
    let outputs = kernel.dispatch().run_at_every_wave_size().unwrap();
    assert!(outputs.is_same_at_every_size);
}

#[test]
fn the_attribute_limits_the_wave_sizes() {
    let kernel = kernel(
        "RWBuffer<uint> b; [WaveSize(64, 128)]",
        1,
        "b[0] = WaveGetLaneCount();",
    );
    assert_eq!(kernel.dispatch().run().unwrap().get::<u32>("b"), [64]);
    let refusal = kernel.dispatch().wave_size(32).run().unwrap_err();
    assert_has(refusal, "runs at wave sizes 64 and 128, not at 32");
}

#[test]
fn a_trace_shows_the_lanes_as_text_and_as_a_picture() {
    let body = "if (id.x % 3 < 1) b[id.x] = WaveActiveSum(id.x); // <b>&";
    let kernel = kernel("RWBuffer<uint> b;", 8, body);
    let trace = kernel.dispatch().wave_size(4).traced().run().unwrap().trace;
    assert_has(&trace, "wave 0  #..#  line 4    if (id.x % 3 < 1)");
    assert_has(&trace, "wave 1  ..#.  line 4");

    let picture = trace.picture();
    assert_has(&picture, "// &lt;b&gt;&amp;</text>");
    let paths = picture.lines().filter(|line| line.starts_with("<path"));
    let boxes: Vec<_> = paths.map(|path| path.matches('M').count()).collect();
    assert_eq!(boxes, [5, 3]);
}
