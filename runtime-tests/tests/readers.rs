//! The readers of containers, bitcode and PDB files, on the output of both compilers.

use std::path::Path;

use backend::bitcode;
use backend::container::{self, Container, DuplicatePart, Part, pdb};
use conform::Dxc;
use shaderc_rs::{Compiler, Job, Shader};

const STAGES: &str = "../shaders/stages/jobs.jsonl";
const LIBRARY: &str = "tests/readers.hlsl";
const DEBUG: [&str; 2] = ["-Zi", "-Qembed_debug"];

fn stage_jobs() -> Vec<conform::Job> {
    #[derive(serde::Deserialize)]
    struct Listed {
        file: String,
        args: Vec<String>,
    }
    let job = |line| {
        let Listed { file, args } = serde_json::from_str(line).unwrap();
        conform::Job {
            file: Path::new(STAGES).with_file_name(file),
            flags: args,
        }
    };
    std::fs::read_to_string(STAGES)
        .unwrap()
        .lines()
        .map(job)
        .collect()
}

fn library_job(flags: &[&str]) -> conform::Job {
    let job = conform::Job {
        file: LIBRARY.into(),
        flags: vec!["-T".into(), "lib_6_6".into()],
    };
    job.with(flags)
}

fn ours(job: &conform::Job) -> Shader {
    let job = Job::new(&job.file, &job.flags).unwrap();
    Compiler::new().compile(&job).unwrap()
}

fn dxcs(dxc: &Dxc, job: &conform::Job) -> Vec<u8> {
    dxc.compile(job).unwrap().unwrap()
}

/// DXC's PDB file for `job`, whose sources are compressed in a part of their own.
fn dxcs_pdb(dxc: &Dxc, job: &conform::Job, level: &str) -> Vec<u8> {
    let container = dxcs(dxc, &job.with(&[level, "-Qpdb_in_private"]));
    container::find(&container, Part::PRIVATE).unwrap().to_vec()
}

#[test]
fn every_stage_is_listed_as_dxc_lists_it() {
    for flags in [
        &[][..],
        &["--with=-Zi", "--with=-Qembed_debug", "--with=-Od"],
    ] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shaderc-conform"));
        let output = command
            .args(["dumpbin", STAGES])
            .args(flags)
            .output()
            .unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success() && !report.contains("other tables"),
            "{report}"
        );
    }
}

#[test]
fn forms_that_only_dxc_writes_are_listed_as_it_lists_them() {
    use conform::disassembly::{Verdict, judge};
    let dxc = Dxc::load().unwrap();
    let mut all = String::new();
    for flags in [
        &[][..],
        &DEBUG,
        &["-Od", "-Zi", "-Qembed_debug"],
        &["-T", "lib_6_x"],
    ] {
        let container = dxcs(&dxc, &library_job(flags));
        let theirs = dxc.disassemble(&container).unwrap();
        assert_eq!(judge(&container, &theirs), Verdict::Equal, "{flags:?}");
        let spoilt = theirs.replace("fadd", "fsub");
        assert!(matches!(
            judge(&container, &spoilt),
            Verdict::ModuleDiffers(_)
        ));
        all += &theirs;
    }
    for form in [
        "add nuw nsw",
        "cmpxchg",
        "noalias",
        "@llvm.dbg.value",
        "inlinedAt",
        "DW_OP_bit_piece",
        "DIEnumerator",
        "DINamespace",
        "DITemplateValueParameter",
    ] {
        assert!(all.contains(form), "{form}");
    }
}

#[test]
fn our_modules_are_written_back_as_they_were_read() {
    let mut count = 0;
    for job in stage_jobs() {
        let shader = ours(&job.with(&DEBUG));
        for part in [Part::PROGRAM, Part::REFLECTION, Part::DEBUG_MODULE] {
            let program = container::find(&shader.container, part).unwrap();
            let original = container::bitcode_of(program).unwrap();
            let again = bitcode::write(&bitcode::read(original).unwrap());
            if again == original {
                count += 1;
                continue;
            }
            // A struct of zeros is read as a null, so its members are no longer listed.
            let text = backend::disassemble(original).unwrap();
            assert!(text.contains("zeroinitializer"), "{job} {part}");
            assert_eq!(backend::disassemble(&again).unwrap(), text, "{job} {part}");
        }
    }
    assert!(count >= 24, "{count}");
}

#[test]
fn debug_information_gives_back_the_sources_and_the_arguments() {
    let dxc = Dxc::load().unwrap();
    let plain = stage_jobs()[0].with(&["-D", "FOG=2"]);
    let job = plain.with(&DEBUG);
    let shader = ours(&job);
    let (name, file) = shader.debug_file.clone().unwrap();
    assert_eq!(pdb::read(&file).unwrap().name, Some(name));
    assert_eq!(pdb::read(&file).unwrap().hash.unwrap().digest, shader.hash);
    for bytes in [
        file,
        shader.container,
        dxcs(&dxc, &job),
        dxcs_pdb(&dxc, &plain, "-Zi"),
        dxcs_pdb(&dxc, &plain, "-Zs"),
    ] {
        let info = pdb::read(&bytes).unwrap();
        assert_eq!(info.defines, ["FOG=2"]);
        assert_eq!(Some(&*info.target), job.value("-T"));
        assert_eq!(Some(&*info.entry), job.value("-E"));
        let main = info
            .sources
            .iter()
            .find(|source| source.name == info.main_file);
        assert_eq!(main.unwrap().contents, std::fs::read(&job.file).unwrap());
    }
}

#[test]
fn edits_keep_a_container_valid_and_never_sign_a_changed_one() {
    let dxc = Dxc::load().unwrap();
    let job = stage_jobs()[0].with(&DEBUG);
    for (original, is_ours) in [(ours(&job).container, true), (dxcs(&dxc, &job), false)] {
        assert_eq!(container::is_ours(&original), is_ours);
        let mut edited = Container::parse(&original).unwrap();
        assert_eq!(edited.finish(), original);
        assert!(edited.remove(Part::DEBUG_MODULE) && !edited.remove(Part::DEBUG_MODULE));
        edited.add(Part::PRIVATE, b"odd".to_vec()).unwrap();
        assert_eq!(
            edited.add(Part::PRIVATE, Vec::new()),
            Err(DuplicatePart(Part::PRIVATE))
        );
        let reflection = edited.get(Part::REFLECTION).unwrap().to_vec();
        edited.set(Part::REFLECTION, reflection);
        let edited = edited.finish();
        dxc.validate(&edited).unwrap();
        assert_eq!(
            container::is_intact(&edited),
            container::is_intact(&original)
        );
        assert!(edited.ends_with(b"odd"));

        let mut changed = original;
        *changed.last_mut().unwrap() ^= 1;
        assert!(!container::is_intact(
            &Container::parse(&changed).unwrap().finish()
        ));
    }
}

#[test]
fn private_data_takes_the_place_of_the_table_of_marks() {
    let shader = ours(&stage_jobs()[0].with(&["--branch-kind=side"]));
    let mut edited = Container::parse(&shader.container).unwrap();
    edited
        .add(Part::PRIVATE, b"BRKD, by chance".to_vec())
        .unwrap();
    assert!(edited.add(Part::PRIVATE, Vec::new()).is_err());
    let edited = edited.finish();
    assert_eq!(
        container::find(&edited, Part::PRIVATE),
        Some(&b"BRKD, by chance"[..])
    );
    Dxc::load().unwrap().validate(&edited).unwrap();
}

#[test]
fn a_root_signature_suits_a_shader_just_if_microsofts_validator_agrees() {
    const SHADER: &str = "Texture2D image : register(t1, space2); SamplerState smooth : register(s3);
        RWStructuredBuffer<float4> log : register(u0); cbuffer Frame : register(b4) { float2 at; };
        float4 main() : SV_Target { return log[log.IncrementCounter()] + image.Sample(smooth, at); }";
    const GOOD: &str = "RootFlags(0), CBV(b4), StaticSampler(s3), \
        DescriptorTable(SRV(t0, space = 2, numDescriptors = 2)), DescriptorTable(UAV(u0))";
    let dxc = Dxc::load().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.hlsl");
    let compile = |source: &str, flags: &[&str]| {
        std::fs::write(&file, source).unwrap();
        let job = conform::Job {
            file: file.clone(),
            flags: Vec::new(),
        };
        dxcs(&dxc, &job.with(flags))
    };
    let mut shader = Container::parse(&compile(SHADER, &["-T", "ps_6_0"])).unwrap();
    for (old, new, suits) in [
        ("CBV(b4)", "RootConstants(num32BitConstants = 2, b4)", true),
        (
            "CBV(b4)",
            "CBV(b4, visibility = SHADER_VISIBILITY_PIXEL)",
            true,
        ),
        ("numDescriptors = 2", "numDescriptors = unbounded", true),
        ("StaticSampler(s3)", "DescriptorTable(Sampler(s3))", true),
        (
            "CBV(b4)",
            "CBV(b4, visibility = SHADER_VISIBILITY_VERTEX)",
            false,
        ),
        ("numDescriptors = 2", "numDescriptors = 1", false),
        ("space = 2", "space = 1", false),
        ("s3", "s2", false),
        ("DescriptorTable(UAV(u0))", "UAV(u0)", false),
        (
            "DescriptorTable(SRV(t0, space = 2, numDescriptors = 2))",
            "SRV(t1, space = 2)",
            false,
        ),
        (
            "RootFlags(0)",
            "RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS)",
            false,
        ),
    ] {
        for version in ["rootsig_1_0", "rootsig_1_1"] {
            let source = format!("#define RS \"{}\"\n", GOOD.replace(old, new));
            let donor = compile(&source, &["-T", version, "-E", "RS"]);
            let part = container::find(&donor, Part::ROOT_SIGNATURE).unwrap();
            shader.set(Part::ROOT_SIGNATURE, part.to_vec());
            assert_eq!(
                backend::dxil::check_root_signature(&shader).is_ok(),
                suits,
                "{new}"
            );
            assert_eq!(dxc.validate(&shader.finish()).is_ok(), suits, "{new}");
        }
    }
}

/// `fuzz/` goes on where this stops.
#[test]
fn damaged_files_give_errors_and_no_panic() {
    let dxc = Dxc::load().unwrap();
    let job = &stage_jobs()[0];
    let seeds = [
        ours(job).container,
        ours(&job.with(&["-Zs"])).debug_file.unwrap().1,
        dxcs(&dxc, job),
        dxcs_pdb(&dxc, job, "-Zs"),
        dxcs(&dxc, &library_job(&DEBUG)),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut listed = 0;
    let mut refused = 0;
    for seed in seeds.iter().cycle().take(1200) {
        let mut bytes = seed.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..8) {
                0 => bytes[at] = 0xff,
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
        }
        match backend::disassemble(&bytes) {
            Ok(_) => listed += 1,
            Err(_) => refused += 1,
        }
        _ = pdb::read(&bytes);
        if let Some(container) = Container::parse(&bytes) {
            _ = backend::dxil::check_root_signature(&container);
        }
    }
    assert!(listed > 100 && refused > 100, "{listed} and {refused}");
}
