//! Tests that need Wine or vkd3d. They are marked as ignored, and `test.sh` runs those whose
//! referee it has set up.

use std::path::Path;
use std::process::Command;

/// Whether it succeeded, and all that it printed.
fn conform(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
    command
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
        .args(arguments);
    let output = command.output().unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[path = "../../tests/vectors/generate.rs"]
mod vectors;

mod windows_validator {
    use conform::Dxc;
    use shaderc_rs::{Compiler, Job};
    use std::collections::HashMap;
    use testcase::Container;

    fn validators() -> Dxc {
        let dxc = Dxc::load().unwrap();
        assert!(
            dxc.has_windows_validator(),
            "SHADERC_WINDOWS_VALIDATOR is not set"
        );
        dxc
    }

    /// A shader whose signatures have this many rows. Scalars share registers, and so tie wherever
    /// they share a name.
    fn with_ties(rows: usize, names: usize, profile: &str) -> Vec<u8> {
        let fields: String = (1..rows)
            .map(|row| {
                format!(
                    "float f{row} : {}{row};\n",
                    ["A", "B", "C"][row / 2 % names]
                )
            })
            .collect();
        let source = format!(
            "struct Vertex {{ float4 position : SV_Position; {fields} }};
            Vertex vs(float x : X) {{ return (Vertex)x; }}
            float ps(Vertex vertex) : SV_Target {{ return vertex.f1; }}"
        );
        let compiler = Compiler::with_files(HashMap::from([("ties".into(), source)]));
        compiler
            .compile(&Job::new("ties", ["-T", profile, "-E", &profile[..2]]).unwrap())
            .unwrap()
            .container
    }

    /// The sorts of the two validators part ways above 16 rows, and Windows's changes its method
    /// above 32 and 41.
    #[test]
    #[ignore = "needs the Windows validator"]
    fn takes_our_order_of_ties_in_signatures() {
        let dxc = validators();
        for rows in (15..=48).chain([64, 65, 83, 100, 125]) {
            for names in 1..=3 {
                for profile in ["vs_6_0", "ps_6_0"] {
                    let verdict = dxc.validate(&with_ties(rows, names, profile));
                    verdict.unwrap_or_else(|error| {
                        panic!("{profile}, {rows} rows, {names} names: {error}")
                    });
                }
            }
        }
    }

    #[test]
    #[ignore = "needs the Windows validator"]
    fn refuses_another_order_of_ties() {
        const HEADER: usize = 8;
        const ROW: usize = 32;
        let mut container = with_ties(24, 1, "ps_6_0");
        let part = Container(&container).part("ISG1").unwrap();
        let second_row = part.as_ptr().addr() - container.as_ptr().addr() + HEADER + ROW;
        container[second_row..][..2 * ROW].rotate_left(ROW);
        assert!(hassle_rs::fake_sign_dxil_in_place(&mut container));
        let reasons = validators().validate(&container).unwrap_err().to_string();
        assert!(
            reasons.contains("on Windows") && reasons.contains("Input Signature"),
            "{reasons}"
        );
    }

    /// dxil-spirv takes no native vector of more than four.
    #[test]
    #[cfg(feature = "gpu")]
    #[ignore = "needs the Windows validator"]
    fn takes_vectors_and_the_device_runs_them() {
        for (test, flag) in [
            ("long", "-Od"),
            ("long", "--scalar-vectors"),
            ("native", "-O3"),
        ] {
            let test = format!("runtime-tests/tests/model-6.9/{test}-vectors.test");
            let flag = format!("--flag={flag}");
            let (passed, printed) =
                super::conform(&["--wave-size", "8", "--at-least", "1", &flag, &test]);
            assert!(passed, "{printed}");
        }
    }

    #[test]
    #[ignore = "needs the Windows validator"]
    fn takes_native_vectors_of_any_length() {
        let dxc = validators();
        for seed in 0..300 {
            let source = super::vectors::shader(seed);
            let compiler = Compiler::with_files(HashMap::from([("a".into(), source.clone())]));
            let shader = compiler.compile(&Job::new("a", super::vectors::FLAGS).unwrap());
            let verdict = dxc.validate(&shader.unwrap().container);
            verdict.unwrap_or_else(|error| panic!("{error}\n{source}"));
        }
    }

    #[test]
    #[ignore = "needs the Windows validator"]
    fn takes_a_library_of_every_stage() {
        for level in ["-Od", "-O3"] {
            let job = Job::new("tests/model-6.9/stages.hlsl", ["-T", "lib_6_9", level]).unwrap();
            let library = Compiler::new().compile(&job).unwrap();
            validators().validate(&library.container).unwrap();
        }
    }

    #[test]
    #[ignore = "needs the Windows validator"]
    fn refuses_a_wrong_digest() {
        let mut container = with_ties(4, 1, "ps_6_0");
        container[4] ^= 1;
        let reasons = validators().validate(&container).unwrap_err().to_string();
        assert!(reasons.contains("the digest is"), "{reasons}");
    }
}

mod vkd3d {
    use super::conform;

    /// vkd3d 2.1 gives a wave op the result of an equal one that more lanes ran, so DXC fails these
    /// too.
    const MERGED_BY_IT: [&str; 4] = [
        "shaders/convergence/early-returns-meet-after-the-call.test",
        "shaders/convergence/inner-op-is-not-its-outer-twin.test",
        "shaders/convergence/join-is-not-threaded.test",
        "shaders/convergence/unrolled-break.test",
    ];

    #[test]
    #[ignore = "needs vkd3d"]
    fn runs_our_tests() {
        for level in ["--flag=-Od", "--flag=-O3"] {
            let (_, printed) = conform(&[
                "--adapter",
                "vkd3d",
                "--wave-size",
                "8",
                "--verbose",
                level,
                "shaders",
            ]);
            for failure in printed
                .lines()
                .filter_map(|line| line.strip_prefix("FAIL "))
            {
                let is_known = MERGED_BY_IT.iter().any(|name| failure.starts_with(name));
                assert!(
                    is_known && failure.ends_with("values differ"),
                    "{failure}\n{printed}"
                );
            }
            for name in [
                "resources/buffers",
                "resources/root-signature",
                "resources/textures",
                "stages/five-stages",
            ] {
                assert!(
                    printed.contains(&format!("PASS shaders/{name}.test")),
                    "{printed}"
                );
            }
            assert!(
                printed.contains("passed through the Direct3D 12 API"),
                "{printed}"
            );
        }
    }

    #[test]
    #[ignore = "needs vkd3d"]
    fn gives_the_sums_of_the_readme() {
        const REST: &str = "#--- pipeline.yaml
Buffers:
  - { Name: Out, Format: UInt32, FillSize: 32 }
  - { Name: Expected, Format: UInt32, Data: [204, 4, 0, 0, 204, 4, 0, 0] }
Results: [{ Result: Sums, Rule: BufferExact, Actual: Out, Expected: Expected }]
DescriptorSets:
  - Resources: [{ Name: Out, Kind: RWByteAddressBuffer, DirectXBinding: { Register: 0 } }]
#--- end
# RUN: %dxc_target -T cs_6_5 -E CSMain -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o";
        let test = tempfile::NamedTempFile::new().unwrap();
        let source = include_str!("../../shaders/CSMain.hlsl");
        std::fs::write(&test, format!("#--- source.hlsl\n{source}{REST}")).unwrap();
        let (succeeded, printed) = conform(&[
            "--adapter",
            "vkd3d",
            "--wave-size",
            "8",
            test.path().to_str().unwrap(),
        ]);
        assert!(
            succeeded && printed.contains("1 passed through the Direct3D 12 API"),
            "{printed}"
        );
    }

    #[test]
    #[ignore = "needs vkd3d"]
    fn translates_every_stage_that_it_takes_from_dxc() {
        for level in ["--flag=-Od", "--flag=-O3", "--flag=-Gis"] {
            let (succeeded, printed) = conform(&["corpus", "shaders/stages/jobs.jsonl", level]);
            assert!(
                succeeded && printed.contains("100.0%  translated by vkd3d"),
                "{printed}"
            );
        }
    }
}
