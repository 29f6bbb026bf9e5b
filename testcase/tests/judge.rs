//! Reads small tests and judges buffers filled by hand.

use testcase::{BindPoint, Case, Checks, Class};

fn test(format: &str, actual: &str, expected: &str, rule: &str) -> String {
    format!(
        "#--- a.hlsl
void main() {{}}
//--- p.yaml
Buffers:
  - {{ Name: Out, Format: {format}, Data: {actual} }}
  - {{ Name: Want, Format: {format}, Data: {expected} }}
Results:
  - {{ Result: r, Actual: Out, Expected: Want, Rule: {rule} }}
DescriptorSets:
  - Resources:
    - {{ Name: Out, Kind: RWBuffer, DirectXBinding: {{ Register: 2, Space: 1 }} }}
#--- end
# RUN: %dxc_target -T cs_6_0 %if Vulkan %{{ -spirv %}} %else %{{ -Zpr %}} -fvk-x \\
# RUN:   -Fo %t.o %t/a.hlsl
# RUN: %offloader %t/p.yaml %t.o
"
    )
}

fn verdict(format: &str, actual: &str, expected: &str, rule: &str) -> String {
    let case = Case::parse(&test(format, actual, expected, rule)).unwrap();
    let run = &case.runs[0];
    run.judge(&run.pipeline)
        .map_or_else(|mismatch| mismatch.to_string(), |()| "pass".to_owned())
}

#[test]
fn exact_differences_name_each_value() {
    assert_eq!(
        verdict("Int32", "[1, -2]", "[1, -2]", "BufferExact"),
        "pass"
    );
    assert_eq!(
        verdict("Int16", "[1, -2, 3]", "[1, 2]", "BufferExact"),
        "2 values differ\n  Out[1]: expected 2, got -2\n  Out[2]: expected nothing, got 3"
    );
    assert_eq!(
        verdict("Float32", "[[1], [-0]]", "[[1], [0]]", "BufferExact"),
        "1 value differs\n  Out[1][0]: expected 0.0, got -0.0"
    );
}

#[test]
fn float_rules_have_sharp_edges() {
    let rows = [
        (
            "Float32",
            "[0x1.000002p0, nan, -0]",
            "[1, nan, 0]",
            "BufferFloatULP, ULPT: 1",
            true,
        ),
        (
            "Float32",
            "[0x1.000004p0]",
            "[1]",
            "BufferFloatULP, ULPT: 1",
            false,
        ),
        (
            "Float32",
            "[nan]",
            "[inf]",
            "BufferFloatULP, ULPT: 1000000000",
            false,
        ),
        (
            "Float32",
            "[-0]",
            "[-1e-40]",
            "BufferFloatULP, ULPT: 0",
            true,
        ),
        (
            "Float32",
            "[0]",
            "[-1e-40]",
            "BufferFloatULP, ULPT: 0",
            false,
        ),
        (
            "Float32",
            "[0]",
            "[1e-40]",
            "BufferFloatULP, ULPT: 0, DenormMode: Preserve",
            false,
        ),
        (
            "Float16",
            "[0x0]",
            "[0x5]",
            "BufferFloatULP, ULPT: 1",
            false,
        ),
        (
            "Float64",
            "[1.25]",
            "[1]",
            "BufferFloatEpsilon, Epsilon: 0.3",
            true,
        ),
        (
            "Float64",
            "[1.25]",
            "[1]",
            "BufferFloatEpsilon, Epsilon: 0.25",
            false,
        ),
    ];
    for (format, actual, expected, rule, passes) in rows {
        assert_eq!(
            verdict(format, actual, expected, rule) == "pass",
            passes,
            "{actual} against {expected}"
        );
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!(
        "\u{feff}{}",
        test("Hex32", "[[1], [2]]", "[1]", "BufferExact").replace('\n', "\r\n")
    );
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let case = Case::parse(&testcase::decode(&bytes)).unwrap();
    assert_eq!(case.compiles[0].flags, ["-T", "cs_6_0", "-Zpr", "-fvk-x"]);
    assert_eq!(
        case.sections[case.compiles[0].source].text,
        "void main() {}\n"
    );
    let element = |register| {
        case.runs[0]
            .pipeline
            .find(Class::Uav, BindPoint::Register { space: 1, register })
    };
    assert_eq!(
        [1, 2, 3, 4].map(|register| element(register).map(|found| found.1)),
        [None, Some(0), Some(1), None]
    );
}

#[test]
fn mistakes_are_reported_at_their_line() {
    let good = test("UInt16", "[1]", "[7]", "BufferExact");
    let error = |from, to| {
        Case::parse(&good.replace(from, to))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error("[7]", "[65536]"),
        "line 6: `65536` is not a UInt16 value"
    );
    assert_eq!(
        error("Expected: Want", "Expected: Wont"),
        "line 8: no buffer is named `Wont`"
    );
    assert_eq!(error("Results", "Rezults"), "line 8: unknown key `Rezults`");
    assert_eq!(
        error("--- a.hlsl", "--- ../a.hlsl"),
        "line 1: a section's name cannot hold a folder"
    );
    assert_eq!(
        error("p.yaml %t.o", "p.yaml %t.x"),
        "line 15: no earlier command writes `%t.x`"
    );
}

#[test]
fn checks_match_in_order() {
    let checks = Checks::read(
        "# C: a  b\n# C-NOT: x\n# C-NEXT: c\n# C-SAME: d\n# C-NOT: y",
        "C",
    )
    .unwrap();
    let failing_line = |output| checks.verify(output).err().map(|error| error.line);
    assert_eq!(failing_line("x y a\tb\nc d x"), None);
    assert_eq!(failing_line("c d\na b"), Some(3));
    assert_eq!(failing_line("a b x\nc d"), Some(2));
    assert_eq!(failing_line("a b\n\nc d"), Some(3));
    assert_eq!(failing_line("a b\nc\nd"), Some(4));
    assert_eq!(failing_line("a b\nc d\ny"), Some(5));
}
