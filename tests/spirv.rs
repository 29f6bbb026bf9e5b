//! SPIR-V and WGSL through the library: what is refused and where, and where resources and varyings go.
//! `shaders/spirv` has the tests that run.
#![cfg(all(feature = "glsl", feature = "wgsl"))]

use std::collections::HashMap;

use shaderc_rs::{Compiler, Error, Job, Shader};

fn compile(name: &str, contents: impl Into<Vec<u8>>, flags: &str) -> Result<Shader, Error> {
    let compiler = Compiler::with_files(HashMap::from([(name.into(), contents.into())]));
    compiler.compile(&Job::new(name, flags.split(' ')).unwrap())
}

/// A compute shader whose function is %3 of the type %2, with `body` after its first label. Ids go up to 19.
fn module(declarations: &[&[u32]], body: &[&[u32]]) -> Vec<u8> {
    const MAIN: u32 = u32::from_le_bytes(*b"main");
    let preamble: &[&[u32]] =
        &[&[17, 1], &[14, 0, 1], &[15, 5, 3, MAIN, 0], &[16, 3, 17, 1, 1, 1], &[19, 1], &[33, 2, 1]];
    let instructions = [preamble, declarations, &[&[54, 1, 3, 0, 2], &[248, 4]], body, &[&[56]]].concat();
    let words = instructions
        .into_iter()
        .flat_map(|words| [&[(words.len() as u32) << 16 | words[0]], &words[1..]].concat());
    [0x0723_0203, 0x1_0300, 0, 20, 0].into_iter().chain(words).flat_map(u32::to_le_bytes).collect()
}

const RETURN: &[u32] = &[253];

#[test]
fn a_malformed_module_is_refused_at_the_instruction() {
    const INTEGERS: &[&[u32]] = &[&[21, 5, 32, 0], &[43, 5, 6, 7], &[22, 7, 32], &[43, 7, 8, 0]];
    let whole = module(&[], &[RETURN]);
    let cases = [
        (b"#version 450\n".to_vec(), "1:1: error: this is not a SPIR-V binary"),
        (whole[..12].to_vec(), "1:1: error: the file ends inside the header"),
        (whole[..56].to_vec(), "4:1: error: OpEntryPoint: it has 5 words, but the file ends after 4"),
        (
            whole[..whole.len() - 4].to_vec(),
            "8:1: error: OpFunction: the file ends before this function does",
        ),
        (module(&[&[0xFFFF]], &[RETURN]), "8:1: error: opcode 65535: SPIR-V has no such instruction"),
        (module(&[&[19, 1]], &[RETURN]), "8:1: error: OpTypeVoid: %1 is defined twice"),
        (module(INTEGERS, &[&[128, 5, 9, 6], RETURN]), "14:1: error: OpIAdd: it has 4 words, but needs 5"),
        (module(INTEGERS, &[&[128, 5, 9, 6, 15], RETURN]), "14:1: error: OpIAdd: %15 is not defined"),
        (module(INTEGERS, &[&[128, 5, 9, 6, 8], RETURN]), "14:1: error: OpIAdd: %8 must hold integers"),
        (
            module(INTEGERS, &[&[128, 7, 9, 6, 6], RETURN]),
            "14:1: error: OpIAdd: its result type does not match",
        ),
        (module(&[], &[&[57, 1, 9, 3], RETURN]), "10:1: error: OpFunctionCall: %3 calls itself"),
        (
            module(&[], &[&[249, 9], &[248, 9], &[249, 9]]),
            "11:1: error: OpLabel: a branch to this block breaks the rules",
        ),
        (
            module(&[&[21, 5, 8, 0]], &[&[1, 5, 9], RETURN]),
            "8:1: error: OpTypeInt: Direct3D has no 8-bit integers",
        ),
        (
            module(&[&[39, 5, 5349], &[30, 6, 5], &[32, 5, 5349, 6]], &[&[1, 6, 9], RETURN]),
            "9:1: error: OpTypeStruct: Direct3D has no PhysicalStorageBuffer addresses",
        ),
        (
            module(INTEGERS, &[&[5056, 5, 9, 6], RETURN]),
            "OpReadClockKHR, of the capability ShaderClockKHR, is not supported",
        ),
    ];
    for (bytes, wanted) in cases {
        let error = compile("a.spv", bytes, "-T cs_6_0").unwrap_err().to_string();
        assert!(error.starts_with("a.spv:") && error.contains(wanted), "{error}");
    }
}

#[test]
fn what_is_declared_but_unused_is_no_error() {
    let (int8_capability, int8, half): (&[_], &[_], &[_]) = (&[17, 39], &[21, 5, 8, 0], &[22, 6, 16]);
    compile("a.spv", module(&[int8_capability, int8, half], &[RETURN]), "-T cs_6_0").unwrap();
}

#[test]
fn an_endless_loop_is_only_a_warning() {
    let body: &[&[u32]] = &[&[249, 5], &[248, 5], &[246, 6, 5, 0], &[249, 5], &[248, 6], RETURN];
    let shader = compile("a.spv", module(&[], body), "-T cs_6_0").unwrap();
    assert!(shader.diagnostics[0].to_string().starts_with("a.spv:12:1: warning: this loop never ends"));
}

#[test]
fn sources_are_refused_at_a_line() {
    for case in include_str!("spirv-refusals.txt").split("=== ").skip(1) {
        let (command, source) = case.split_once('\n').unwrap();
        let (name, flags) = command.trim().split_once(' ').unwrap();
        let (line, wanted) = (1..)
            .zip(source.lines())
            .find_map(|(line, text)| Some((line, text.split_once("//! ")?.1)))
            .unwrap();
        let error = compile(name, source, flags).map(drop).expect_err(case).to_string();
        assert!(error.starts_with(&format!("{name}:{line}:")) && error.contains(wanted), "{case}{error}");
    }
}

const RESOURCES: &str = "
    enable wgpu_binding_array;
    @group(0) @binding(1) var images: binding_array<texture_2d<f32>, 4>;
    @group(0) @binding(2) var<storage> input: vec2f;
    @group(1) @binding(0) var linear: sampler;
    @group(1) @binding(3) var<storage, read_write> output: vec4f;
    @group(1) @binding(4) var<uniform> level: f32;
    @compute @workgroup_size(1) fn blur() { output = textureSampleLevel(images[1], linear, input, level); }";

fn registers(flags: &str) -> (String, Vec<String>) {
    let shader = compile("a.wgsl", RESOURCES, flags).unwrap();
    let bindings = shader.reflection().bindings.iter();
    let bindings = bindings
        .map(|at| format!("{} {:?} {}.{}", at.name, at.class, at.space.unwrap(), at.register.unwrap()));
    (bindings.collect::<Vec<_>>().join(", "), shader.diagnostics.iter().map(ToString::to_string).collect())
}

#[test]
fn bindings_become_registers() {
    let (bindings, warnings) = registers("-T cs_6_0");
    assert_eq!(
        bindings,
        "level Cbv 1.4, linear Sampler 1.0, images Srv 10000.1, input Srv 0.2, output Uav 1.3"
    );
    assert!(
        matches!(&warnings[..], [only] if only.contains("'images' would overlap 'input'")),
        "{warnings:?}"
    );

    let (bindings, warnings) = registers("-T cs_6_0 --bind 0.1=t8 --bind=0.2=u0,space5");
    assert_eq!(bindings, "level Cbv 1.4, linear Sampler 1.0, images Srv 0.8, input Uav 5.0, output Uav 1.3");
    assert!(warnings.is_empty());

    let layout =
        "0.0=external-texture,0.1=texture[4],0.2=read-only-storage,1.0=sampler,1.3=storage,1.4=uniform";
    let (bindings, _) = registers(&format!("-T cs_6_0 --wgpu-layout {layout}"));
    let wanted = "level Cbv 0.1, samplers Sampler 0.0, images Srv 0.3, input Srv 0.7, sampler_indices Srv 0.8, output Uav 0.0";
    assert_eq!(bindings, wanted);
}

const STAGES: &str = "
    struct Link { @location(0) unread: f32, @location(4) colour: vec3f, @builtin(position) position: vec4f }
    @vertex fn place(@location(2) at: vec4f) -> Link { return Link(at.x, at.xyz, at); }
    @fragment fn shade(@location(4) colour: vec3f) -> @location(1) vec4f { return colour.xyzz; }";

#[test]
fn a_location_fixes_its_register() {
    let signature = |flags| {
        let shader = compile("a.wgsl", STAGES, flags).unwrap();
        let entry = &shader.reflection().entry_points[0];
        let elements = entry.inputs.iter().chain(&entry.outputs);
        elements
            .map(|at| format!("{}{}@{}", at.semantic, at.index, at.register.unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(signature("-T vs_6_0"), "TEXCOORD2@2 TEXCOORD0@1 TEXCOORD4@5 SV_Position0@0");
    assert_eq!(signature("-T ps_6_0"), "TEXCOORD4@5 SV_Target1@1");
    assert!(signature("-T vs_6_0 --wgpu-layout none").starts_with("LOC2@2 "));
}

#[test]
fn flipping_negates_only_y() {
    let negations = |flags| {
        let listing = compile("a.wgsl", STAGES, flags).unwrap().text.unwrap();
        let negated = listing
            .lines()
            .filter(|line| line.contains("= fsub"))
            .filter_map(|line| line.split_whitespace().next());
        let stores = |value| {
            listing
                .lines()
                .filter(move |line| line.contains("storeOutput") && line.contains(&format!("float {value})")))
        };
        negated.flat_map(stores).map(|store| store.contains("i32 2, i32 0, i8 1,")).collect::<Vec<_>>()
    };
    assert_eq!(negations("-T vs_6_0 -Fc -"), [false; 0]);
    assert_eq!(negations("-T vs_6_0 -Fc - --flip-y"), [true]);
}

#[test]
fn a_source_as_editors_save_it_gives_the_same_shader() {
    let marked = format!("\u{feff}{}", STAGES.replace('\n', "\r\n"));
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [plain, marked, wide] = [STAGES.into(), marked.into(), wide]
        .map(|bytes| compile("A.WGSL", bytes, "-T ps_6_0").unwrap().container);
    assert!(plain == marked && plain == wide);
}

#[test]
fn flags_for_one_language_are_refused_for_another() {
    let refusal = |name, flags: &str| Job::new(name, flags.split(' ')).unwrap_err().to_string();
    assert!(refusal("a.hlsl", "-T cs_6_0 --flip-y").contains("not for HLSL"));
    assert!(refusal("a.wgsl", "-P").contains("not for WGSL"));
    assert!(refusal("a.spv", "-T cs_6_0 --bind 0.0=x1").contains("expected a register"));
    assert!(refusal("a.spv", "-T cs_6_0 --push-constants t1").contains("expected a b register"));
    assert!(refusal("a.spv", "-T cs_6_0 --wgpu-layout 0.0=buffer").contains("'buffer' is none of"));
}

#[test]
fn invariant_and_precise_reach_all_that_a_value_is_made_from() {
    let wgsl =
        "@vertex fn main(@location(0) a: vec4f) -> @builtin(position) MARK vec4f { return (a + a.y) * a.z; }";
    let start = "#version 450\nlayout(location = 0) in vec4 a;\n";
    let built_in = format!("{start}MARK void main() {{ gl_Position = (a + a.y) * a.z; }}");
    let varying =
        format!("{start}layout(location = 0) MARK out vec4 b; void main() {{ b = (a + a.y) * a.z; }}");
    // glslang decorates the product, but not the `mix`.
    let call = format!("{start}void main() {{ MARK vec4 p = mix(a, a.wzyx, a.x) * a.z; gl_Position = p; }}");
    let chosen =
        format!("{start}MARK void main() {{ gl_Position = a; if (a.x * a.y > 1) gl_Position = a.wzyx; }}");
    for (name, source, mark) in [
        ("a.wgsl", wgsl, "@invariant"),
        ("a.vert", &built_in, "invariant gl_Position;"),
        ("a.vert", &chosen, "invariant gl_Position;"),
        ("a.vert", &varying, "invariant"),
        ("a.vert", &call, "precise"),
    ] {
        let is_fast = |mark| {
            let shader = compile(name, source.replace("MARK", mark), "-T vs_6_0 -Fc -").unwrap();
            shader.text.unwrap().contains(" fast ")
        };
        assert!(is_fast("") && !is_fast(mark), "{source}");
    }
}
