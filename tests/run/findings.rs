//! Races and reads of unwritten memory are found where they are planted, and nowhere else.

use shaderc_rs::simulate::Kernel;

use crate::{assert_has, compile};

#[test]
fn each_planted_fault_is_found_with_both_lines() {
    let mut cases = include_str!("findings.txt").split("\n=== ");
    let (_, prologue) = cases.next().unwrap().split_once("\n\n").unwrap();
    for case in cases {
        let source = format!("{prologue}// {case}");
        let kernel = compile("a.hlsl", &source, &[]).unwrap();
        let mut dispatch = kernel.dispatch().groups(2, 1, 1).wave_size(8);
        if kernel.reflection().binding("data").is_some() {
            dispatch = dispatch.size("data", [64]);
        }
        if kernel.reflection().binding("image").is_some() {
            dispatch = dispatch.size("image", [32, 1]);
        }
        let outcome = dispatch.run();
        let fails = outcome.is_err();
        let found = outcome.map_or_else(|error| error.diagnostics, |outputs| outputs.diagnostics);

        let marked = |mark| {
            (1..)
                .zip(source.lines())
                .find(|(_, line)| line.contains(mark))
        };
        let Some((line, text)) = marked("//! ") else {
            assert_eq!(found, [], "{case}");
            continue;
        };
        let wanted = text.split_once("//! ").unwrap().1.trim_end_matches(" //~");
        let (name, words) = wanted.split_once(": ").unwrap();
        let own = found
            .iter()
            .find(|it| it.location.as_ref().unwrap().line == line);
        let own = own.unwrap_or_else(|| panic!("{case}\n{found:#?}"));
        assert_eq!(own.name.as_deref(), Some(name), "{case}");
        assert_has(own, words);
        let noted = own.notes.first().and_then(|note| note.location.as_ref());
        assert_eq!(
            noted.map(|at| at.line),
            marked("//~").map(|it| it.0),
            "{case}"
        );
        let lines = found.iter().map(|it| it.location.as_ref().unwrap().line);
        assert!(
            lines.into_iter().all(|other| other == line),
            "{case}\n{found:#?}"
        );
        assert_eq!(fails, matches!(name, "race" | "unwritten-memory"), "{case}");
    }
}

/// What two groups find at three wave sizes.
fn run_kernel(kernel: &Kernel) -> Result<Vec<shaderc_rs::Diagnostic>, shaderc_rs::Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let input = (0..1 << 16).map(|_| 1.0 + random.f32());
    let dispatch = kernel.dispatch().groups(2, 1, 1).set("input", input);
    let sizes = [4, 32, 128].map(|size| dispatch.clone().wave_size(size).run());
    let runs = sizes.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(runs.into_iter().flat_map(|run| run.diagnostics).collect())
}

#[test]
fn our_kernels_have_no_race_until_any_barrier_is_taken_out() {
    const BARRIER: &str = "GroupMemoryBarrierWithGroupSync();";
    let mut planted = 0;
    for file in std::fs::read_dir("shaders/kernels").unwrap() {
        let path = file.unwrap().path();
        let found = run_kernel(&Kernel::new(&path).unwrap());
        assert_eq!(found.unwrap(), [], "{}", path.display());

        let source = std::fs::read_to_string(&path).unwrap();
        for (at, _) in source.match_indices(BARRIER) {
            let broken = [&source[..at], &source[at + BARRIER.len()..]].concat();
            let found = run_kernel(&compile("a.hlsl", &broken, &[]).unwrap());
            assert_has(found.unwrap_err(), "a race on");
            planted += 1;
        }
    }
    assert_eq!(planted, 9);
}

#[test]
fn a_flag_lets_a_race_pass() {
    let source = "RWBuffer<uint> b; [numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) {
        b[0] = t; }";
    let run = |flags| compile("a.hlsl", source, flags).unwrap().dispatch().run();
    assert!(run(&[]).is_err());
    assert_eq!(run(&["-Wno-error=race"]).unwrap().diagnostics.len(), 1);
    assert_eq!(run(&["-Wno-race"]).unwrap().diagnostics, []);
}
