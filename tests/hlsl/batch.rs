//! A compiler shares tokens, checked declarations and whole results between jobs. That must never
//! show.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use shaderc_rs::{Compiler, FileSystem};

use crate::{compile, compiler, messages};

/// The parts of a header. Each `#if` changes how later code is judged or compiled, mostly without
/// changing the tokens of that code.
const SECTIONS: &[&str] = &[
    "#if A\n#pragma pack_matrix(row_major)\n#endif
    float pragma_ahead() { const float2x2 m = float2x2(1, 2, 3, 4); return m._12; }
    cbuffer Camera { float3x4 view; };
    #pragma pack_matrix(column_major)",
    "#if B\n#pragma dxc diagnostic error \"-Wconversion\"\n#endif
    template <typename T> struct Narrow { static const T VALUE = float2(1, 2); T field; };
    using Instance = Narrow<float>;",
    "int twin(int n) { return n; }
    void reached() {
    #if C
        Instance first_use;
    #endif
    #if D
        int twin(uint n);
    #endif
    }",
    "int ambiguous() { return twin(1); }",
    "uint binds_builtin() { return RAY_FLAG_NONE + ((int3x4)0)._11; }
    #if E\nstatic const uint RAY_FLAG_NONE = 0;\n#endif",
    "static float scale = 2;
    void dim() { static int calls; calls++; scale = 0.5; }
    template <typename T> T later(T value) { return adjusted(value); }",
    "Texture2D<float> staged : register(ps, t1) : register(vs, t2);
    half narrow(half x) { return x * 3; }",
    "#ifndef STEP\n#define STEP 1\n#endif
    float stepped(float x) { return x + STEP + EDITED; }
    #if F\n#define SIGNATURE \"CBV(b0)\"\n#else\n#define SIGNATURE \"CBV(b1)\"\n#endif",
    "cbuffer Last { float last; }",
];

const SHADER: &str = "
    float adjusted(float x) { return x * NUMBER; }
    float4 main(float x : X) : OUTPUT {
        reached();
    #if G
        dim();
    #endif
    #if H
        int3x5 misspelt;
    #endif
        return view[1] * later(stepped(x)) * scale + narrow(x) + staged[uint2(0, 0)] + last;
    }";

const SWITCHES: &[&str] = &[
    "-DA",
    "-DB",
    "-DC",
    "-DD",
    "-DE",
    "-DF",
    "-DG",
    "-DH",
    "-DSTEP=2",
    "-DUNUSED",
    "-Zpr",
    "-Zi",
    "-Od",
    "-WX",
    "-HV 202x",
    "-spirv",
    "-Gis",
    "-Qstrip_reflect",
    "-enable-16bit-types",
    "-rootsig-define SIGNATURE",
    "-Werror=matrix-orientation",
];

/// What a job is given. The files follow from it.
#[derive(Clone, Debug)]
struct Case {
    shader: usize,
    edit: usize,
    flags: String,
}

impl Case {
    fn random(random: &mut Rng) -> Self {
        let mut flags = String::from(
            random
                .choice([
                    "-T ps_6_2 -DOUTPUT=SV_Target",
                    "-T ps_6_2 -DOUTPUT=SV_Target",
                    "-T vs_6_6 -DOUTPUT=SV_Position",
                ])
                .unwrap(),
        );
        for switch in SWITCHES.iter().filter(|_| random.u8(..16) == 0) {
            flags = format!("{flags} {switch}");
        }
        Self {
            shader: random.usize(..3),
            edit: random.usize(..8).saturating_sub(4),
            flags,
        }
    }

    fn files(&self) -> HashMap<String, String> {
        // Work is shared in blocks of tokens, so each section must reach into another block.
        let mut header = String::from("#pragma once\n");
        for (index, section) in SECTIONS.iter().enumerate() {
            for filler in 0..20 {
                header += &format!("int filler_{index}_{filler}(int x) {{ return x + 1; }}\n");
            }
            header += section;
            header += "\n";
        }
        // An edit may keep every position, move what follows, or outgrow the file's place.
        let edited = ["1", "2", "1.25", &format!("{}1", " ".repeat(600))][self.edit].to_owned();
        let number = self.shader + 1;
        let shader = format!("#define NUMBER {number}\n#include \"common.h\"\n{SHADER}");
        HashMap::from([
            ("common.h".to_owned(), header.replace("EDITED", &edited)),
            (self.name(), shader),
        ])
    }

    fn name(&self) -> String {
        format!("shader{}.hlsl", self.shader)
    }
}

/// Files that can change under a compiler.
#[derive(Clone, Default)]
struct Folder(Arc<Mutex<HashMap<String, String>>>);

impl FileSystem for Folder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let files = self.0.lock().unwrap();
        let text = files.get(path.to_str().unwrap());
        Ok(text.ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }
}

struct Batch {
    folder: Folder,
    compiler: Compiler,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    said: String,
    code: Option<Vec<u8>>,
    debug_file: Option<(String, Vec<u8>)>,
}

impl Batch {
    fn new() -> Self {
        let folder = Folder::default();
        Self {
            compiler: Compiler::with_files(folder.clone()),
            folder,
        }
    }

    fn run(&self, case: &Case) -> Outcome {
        *self.folder.0.lock().unwrap() = case.files();
        self.compiler.invalidate_all();
        let result = compile(&self.compiler, &case.name(), &case.flags);
        let said = messages(&result);
        let shader = result.ok();
        Outcome {
            said,
            debug_file: shader.as_ref().and_then(|shader| shader.debug_file.clone()),
            code: shader.map(|shader| shader.container),
        }
    }
}

#[test]
fn shuffled_batches_give_what_each_job_gives_alone() {
    let mut random = Rng::with_seed(1);
    let mut jobs = Vec::new();
    for _ in 0..160 {
        let case = Case::random(&mut random);
        let alone = Batch::new().run(&case);
        jobs.push((case, alone));
    }
    for wanted in ["transposes", "truncated", "ambiguous", "unknown"] {
        let is_said = jobs.iter().any(|(_, alone)| alone.said.contains(wanted));
        assert!(is_said, "no job says '{wanted}'");
    }
    let compiled = jobs.iter().filter(|(_, alone)| alone.code.is_some());
    assert!(compiled.count() > jobs.len() / 2);
    for _ in 0..4 {
        random.shuffle(&mut jobs);
        let batch = Batch::new();
        for (case, alone) in &jobs {
            let batched = batch.run(case);
            assert_eq!(batched.said, alone.said, "{case:?}");
            assert!(batched == *alone, "{case:?}");
        }
    }
}

#[test]
fn a_write_to_a_global_counts_only_if_it_can_run() {
    let code = |declarations: &str, body: &str| {
        let source = format!(
            "static float scale[2] = {{ 2, 3 }};
            {declarations}
            float main(uint i : I) : SV_Target {{ {body}; return scale[i]; }}"
        );
        let compiler = compiler(&[("a.hlsl", &source)]);
        compile(&compiler, "a.hlsl", "-T ps_6_0 -Od").unwrap().hash
    };
    let writer = "float dim() { return scale[0] = 1; }";
    assert_eq!(code(writer, ""), code("", ""));

    // The default argument outlives the function that it is written in.
    let hidden = format!(
        "{writer} void uncalled() {{ void take(float x = dim()); }} void take(float x) {{}}"
    );
    let written = code(&format!("{writer} void take(float x) {{}}"), "take(dim())");
    assert_ne!(written, code("", ""));
    assert_eq!(code(&hidden, "take()"), written);
}
