//! Microsoft's own tools judge the containers for every stage in `shaders/stages`.

use conform::Dxc;
use shaderc_rs::{Compiler, Job, MarksError, Shader, read_branch_marks};
use testcase::Container;

const FOLDER: &str = "../shaders/stages";

/// Calls `check` with a way to compile each job with more flags.
fn for_each_job(check: impl Fn(&Dxc, &dyn Fn(&[&str]) -> Shader)) {
    #[derive(serde::Deserialize)]
    struct Listed {
        file: String,
        args: Vec<String>,
    }
    let dxc = Dxc::load().unwrap();
    let compiler = Compiler::new();
    for line in std::fs::read_to_string(format!("{FOLDER}/jobs.jsonl"))
        .unwrap()
        .lines()
    {
        println!("{line}");
        let Listed { file, args } = serde_json::from_str(line).unwrap();
        check(&dxc, &|more| {
            let job = Job::new(
                format!("{FOLDER}/{file}"),
                args.iter().map(String::as_str).chain(more.iter().copied()),
            );
            compiler.compile(&job.unwrap().with_listing()).unwrap()
        });
    }
}

fn part<'a>(shader: &'a Shader, name: &str) -> Option<&'a [u8]> {
    Container(&shader.container).part(name)
}

/// The kind of each `!dx.BranchKind` in a listing, in order.
fn marks_in(listing: &str) -> Vec<u32> {
    let kind = |node: &str| {
        let definition = listing
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{node} = !{{i32 ")));
        definition.unwrap().trim_end_matches('}').parse().unwrap()
    };
    listing
        .split("!dx.BranchKind ")
        .skip(1)
        .map(|rest| kind(rest.split([',', ' ', '\n']).next().unwrap()))
        .collect()
}

#[test]
fn signatures_bindings_and_reflection_equal_dxcs() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
    let output = command
        .args(["corpus", &format!("{FOLDER}/jobs.jsonl"), "--compare"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

#[test]
fn nothing_that_dxc_always_writes_is_missing() {
    let forms = |flags: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
        let output = command
            .args(["forms", &format!("{FOLDER}/jobs.jsonl")])
            .args(flags)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    // So few shaders show too little of DXC's code to compare instructions, but enough of its
    // layout.
    let plain = forms(&[]);
    assert!(
        plain.contains("12 of 12 jobs compared") && !plain.contains("writes part"),
        "{plain}"
    );
    assert!(!plain.contains("always writes DXIL"), "{plain}");
    let marked = forms(&["--flag=--branch-kind=inline"]);
    assert!(
        marked.contains("DXC never writes DXIL: !dx.BranchKind on br"),
        "{marked}"
    );
}

#[test]
fn reflection_tells_which_variables_are_used() {
    let job = Job::new(
        format!("{FOLDER}/tessellation.hlsl"),
        ["-T", "hs_6_0", "-E", "hullMain"],
    )
    .unwrap();
    let lines = Dxc::load()
        .unwrap()
        .reflect(&Compiler::new().compile(&job).unwrap().container)
        .unwrap()
        .code;
    assert_eq!(
        lines
            .iter()
            .filter_map(|line| line.strip_prefix("uses "))
            .collect::<Vec<_>>(),
        ["count"]
    );
}

#[test]
fn flags_keep_the_container_valid() {
    for_each_job(|dxc, compile| {
        for flags in [
            "-Od",
            "-Zi -Zss",
            "-Zs",
            "-pack-optimized -Zpr -Gis",
            "-Qstrip_reflect -Qstrip_priv",
            "-Gfa",
        ] {
            dxc.validate(&compile(&flags.split(' ').collect::<Vec<_>>()).container)
                .expect(flags);
        }
    });
}

#[test]
fn corner_cases_are_valid() {
    const PAYLOAD: &str =
        "struct P { half h; }; [numthreads(1, 1, 1)] void main() { DispatchMesh(1, 1, 1, (P)0); }";
    const TYPED: &str = "RWBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b[0] = 1; }";
    let dxc = Dxc::load().unwrap();
    let compiler = Compiler::with_files(std::collections::HashMap::from([
        ("payload".into(), PAYLOAD),
        ("typed".into(), TYPED),
    ]));
    let mut lines = vec![
        "payload -T as_6_5 -enable-16bit-types".to_owned(),
        "typed -T cs_6_7 -res-may-alias".to_owned(),
    ];
    lines.extend((5..=8).map(|minor| format!("typed -T cs_6_5 -validator-version 1.{minor}")));
    lines.push("typed -T cs_6_7 -validator-version 1.7".into());
    for line in lines {
        dxc.validate(
            &compiler
                .compile(&Job::from_args(line.split(' ')).unwrap())
                .unwrap()
                .container,
        )
        .expect(&line);
    }
    for (file, minor) in [("tessellation", 8), ("rays", 5), ("rays", 6), ("rays", 7)] {
        let flags = [
            format!("-Tlib_6_{minor}"),
            format!("-validator-version=1.{minor}"),
        ];
        let library = Job::new(format!("{FOLDER}/{file}.hlsl"), flags).unwrap();
        dxc.validate(&Compiler::new().compile(&library).unwrap().container)
            .expect(file);
    }
}

#[test]
fn the_digest_equals_hassles_at_every_length() {
    // The name of the PDB file moves the end of the container through a whole block of the hash.
    let compiler = Compiler::new();
    let mut lengths = std::collections::HashSet::new();
    for len in 1..=64 {
        let job = Job::new(
            "../shaders/CSMain.hlsl",
            ["-T", "cs_6_0", "-Zs", "-Fd", &"x".repeat(len)],
        )
        .unwrap();
        let ours = compiler.compile(&job).unwrap().container;
        let mut signed = ours.clone();
        signed[4..20].fill(0);
        assert!(hassle_rs::fake_sign_dxil_in_place(&mut signed));
        assert_eq!(signed, ours);
        lengths.insert(ours.len() % 64);
    }
    assert_eq!(lengths.len(), 16);
}

#[test]
fn the_listing_less_its_marks_assembles_to_a_valid_container() {
    for_each_job(|dxc, compile| {
        let unmarked = |line: &str| match line.split_once(", !dx.BranchKind !") {
            Some((before, after)) => {
                before.to_owned() + after.trim_start_matches(|c: char| c.is_ascii_digit()) + "\n"
            }
            None => line.to_owned() + "\n",
        };
        let shader = compile(&[]);
        let assembled = dxc
            .assemble(
                &shader
                    .text
                    .as_ref()
                    .unwrap()
                    .lines()
                    .map(unmarked)
                    .collect::<String>(),
            )
            .unwrap();
        dxc.validate(&assembled).unwrap();
        let calls = |container| dxc.disassemble(container).unwrap().matches("call ").count();
        assert_eq!(calls(&assembled), calls(&shader.container));
    });
}

#[test]
fn marks_go_where_the_flag_says() {
    for_each_job(|dxc, compile| {
        let [side, inline, none] =
            ["side", "inline", "none"].map(|place| compile(&["--branch-kind", place]));
        let functions = read_branch_marks(&side.container).unwrap();
        let table: Vec<_> = functions
            .iter()
            .flat_map(|function| function.blocks.iter().flatten().map(|&kind| kind as u32))
            .collect();
        assert_eq!(marks_in(side.text.as_ref().unwrap()), table);
        assert_eq!(
            marks_in(&dxc.disassemble(&inline.container).unwrap()),
            table
        );
        assert_eq!(marks_in(&dxc.disassemble(&side.container).unwrap()), [0; 0]);
        assert_eq!(marks_in(none.text.as_ref().unwrap()), [0; 0]);
        assert_eq!((part(&inline, "PRIV"), part(&none, "PRIV")), (None, None));
        assert!(part(&side, "PRIV").unwrap().starts_with(b"BRKD"));

        let default = compile(&[]);
        assert_eq!(part(&default, "PRIV"), None);
        assert_eq!(read_branch_marks(&default.container).unwrap(), functions);
        assert_eq!(default.text, side.text);
        for flag in ["-Qstrip_reflect", "-Qstrip_priv"] {
            assert_eq!(
                read_branch_marks(&compile(&[flag]).container),
                Err(MarksError::Absent)
            );
        }

        dxc.validate(&none.container).unwrap();
        let refusal = dxc
            .validate(&inline.container)
            .err()
            .map(|reasons| reasons.to_string());
        assert_eq!(
            refusal.is_some_and(|reasons| reasons.contains("All metadata must be used")),
            !table.is_empty()
        );
    });
}

#[test]
fn debug_information_leaves_the_code_alone() {
    for_each_job(|dxc, compile| {
        let [plain, embedded, apart] =
            [&[][..], &["-Zi", "-Qembed_debug"], &["-Zi", "-Fd", "a.pdb"]].map(compile);
        assert_eq!(part(&plain, "DXIL"), part(&embedded, "DXIL"));
        assert_eq!(part(&plain, "DXIL"), part(&apart, "DXIL"));
        assert_eq!(part(&apart, "ILDB"), None);
        // DXC opens the PDB file, and finds the same lines and sources there.
        for bytes in [&embedded.container, &apart.debug_file.unwrap().1] {
            let listing = dxc.disassemble(bytes).unwrap();
            assert!(
                listing.contains("; line:") && listing.contains("!dx.source.contents"),
                "{listing}"
            );
        }
    });
}

#[test]
fn dxc_reads_our_line_numbers() {
    let job = Job::new("../shaders/CSMain.hlsl", ["-T", "cs_6_6", "-Zi"]).unwrap();
    let listing = Dxc::load()
        .unwrap()
        .disassemble(&Compiler::new().compile(&job).unwrap().container)
        .unwrap();
    let source = std::fs::read_to_string(job.file()).unwrap();
    for (operation, written) in [
        ("waveAllOp", "WaveActiveCountBits"),
        ("waveActiveOp", "WaveActiveSum"),
        ("rawBufferStore", ".Store"),
    ] {
        let line = 1 + source
            .lines()
            .position(|line| line.contains(written))
            .unwrap();
        let call = listing
            .lines()
            .find(|text| text.contains("call") && text.contains(operation))
            .unwrap();
        assert!(call.contains(&format!("; line:{line} ")), "{call}");
    }
}

#[test]
fn the_validate_flag_has_the_last_word() {
    let compile = |place| {
        Compiler::new().compile(
            &Job::new(
                "../shaders/CSMain.hlsl",
                ["-Tcs_6_6", "--validate", "--branch-kind", place],
            )
            .unwrap(),
        )
    };
    compile("side").unwrap();
    assert!(
        compile("inline")
            .unwrap_err()
            .to_string()
            .contains("All metadata must be used")
    );
}
