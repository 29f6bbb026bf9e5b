//! SPIR-V and WGSL through the library: what is refused and where, and where resources and varyings
//! go.
//! `shaders/spirv` has the tests that run.
#![cfg(all(feature = "glsl", feature = "wgsl"))]

use std::collections::HashMap;

use shaderc_rs::{Compiler, Error, Job, Shader};

fn compile(name: &str, contents: impl Into<Vec<u8>>, flags: &str) -> Result<Shader, Error> {
    let compiler = Compiler::with_files(HashMap::from([(name.into(), contents.into())]));
    compiler.compile(&Job::new(name, flags.split(' ')).unwrap())
}

/// A compute shader whose function is %3 of the type %2, with `body` after its first label. Ids go
/// up to 19.
fn module(declarations: &[&[u32]], body: &[&[u32]]) -> Vec<u8> {
    const MAIN: u32 = u32::from_le_bytes(*b"main");
    let preamble: &[&[u32]] = &[
        &[17, 1],
        &[14, 0, 1],
        &[15, 5, 3, MAIN, 0],
        &[16, 3, 17, 1, 1, 1],
        &[19, 1],
        &[33, 2, 1],
    ];
    let instructions = [
        preamble,
        declarations,
        &[&[54, 1, 3, 0, 2], &[248, 4]],
        body,
        &[&[56]],
    ]
    .concat();
    let words = instructions
        .into_iter()
        .flat_map(|words| [&[(words.len() as u32) << 16 | words[0]], &words[1..]].concat());
    [0x0723_0203, 0x1_0300, 0, 20, 0]
        .into_iter()
        .chain(words)
        .flat_map(u32::to_le_bytes)
        .collect()
}

const RETURN: &[u32] = &[253];

#[test]
fn a_malformed_module_is_refused_at_the_instruction() {
    const INTEGERS: &[&[u32]] = &[
        &[21, 5, 32, 0],
        &[43, 5, 6, 7],
        &[22, 7, 32],
        &[43, 7, 8, 0],
    ];
    let whole = module(&[], &[RETURN]);
    let cases = [
        (
            b"#version 450\n".to_vec(),
            "1:1: error: this is not a SPIR-V binary",
        ),
        (
            whole[..12].to_vec(),
            "1:1: error: the file ends inside the header",
        ),
        (
            whole[..56].to_vec(),
            "4:1: error: OpEntryPoint: it has 5 words, but the file ends after 4",
        ),
        (
            whole[..whole.len() - 4].to_vec(),
            "8:1: error: OpFunction: the file ends before this function does",
        ),
        (
            module(&[&[0xFFFF]], &[RETURN]),
            "8:1: error: opcode 65535: SPIR-V has no such instruction",
        ),
        (
            module(&[&[19, 1]], &[RETURN]),
            "8:1: error: OpTypeVoid: %1 is defined twice",
        ),
        (
            module(INTEGERS, &[&[128, 5, 9, 6], RETURN]),
            "14:1: error: OpIAdd: it has 4 words, but needs 5",
        ),
        (
            module(INTEGERS, &[&[128, 5, 9, 6, 15], RETURN]),
            "14:1: error: OpIAdd: %15 is not defined",
        ),
        (
            module(INTEGERS, &[&[128, 5, 9, 6, 8], RETURN]),
            "14:1: error: OpIAdd: %8 must hold integers",
        ),
        (
            module(INTEGERS, &[&[128, 7, 9, 6, 6], RETURN]),
            "14:1: error: OpIAdd: its result type does not match",
        ),
        (
            module(&[], &[&[57, 1, 9, 3], RETURN]),
            "10:1: error: OpFunctionCall: %3 calls itself",
        ),
        (
            module(&[], &[&[249, 9], &[248, 9], &[249, 9]]),
            "11:1: error: OpLabel: a branch to this block breaks the rules",
        ),
        (
            module(&[&[21, 5, 8, 0]], &[&[1, 5, 9], RETURN]),
            "8:1: error: OpTypeInt: Direct3D has no 8-bit integers",
        ),
        (
            module(
                &[&[39, 5, 5349], &[30, 6, 5], &[32, 5, 5349, 6]],
                &[&[1, 6, 9], RETURN],
            ),
            "9:1: error: OpTypeStruct: Direct3D has no PhysicalStorageBuffer addresses",
        ),
        (
            // A private runtime array, and its element 7.
            module(
                &[
                    INTEGERS,
                    &[
                        &[29, 9, 5],
                        &[32, 10, 6, 9],
                        &[32, 11, 6, 5],
                        &[59, 10, 12, 6],
                    ],
                ]
                .concat(),
                &[&[65, 11, 13, 12, 6], &[61, 5, 14, 13], RETURN],
            ),
            "18:1: error: OpAccessChain: a runtime array must be in a buffer",
        ),
        (
            module(INTEGERS, &[&[5056, 5, 9, 6], RETURN]),
            "OpReadClockKHR, of the capability ShaderClockKHR, is not supported",
        ),
    ];
    for (bytes, wanted) in cases {
        let error = compile("a.spv", bytes, "-T cs_6_0")
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("a.spv:") && error.contains(wanted),
            "{error}"
        );
    }
}

#[test]
fn what_is_declared_but_unused_is_no_error() {
    let (int8_capability, int8, half): (&[_], &[_], &[_]) =
        (&[17, 39], &[21, 5, 8, 0], &[22, 6, 16]);
    compile(
        "a.spv",
        module(&[int8_capability, int8, half], &[RETURN]),
        "-T cs_6_0",
    )
    .unwrap();
}

#[test]
fn an_endless_loop_is_only_a_warning() {
    let body: &[&[u32]] = &[
        &[249, 5],
        &[248, 5],
        &[246, 6, 5, 0],
        &[249, 5],
        &[248, 6],
        RETURN,
    ];
    let shader = compile("a.spv", module(&[], body), "-T cs_6_0").unwrap();
    assert!(
        shader.diagnostics[0]
            .to_string()
            .starts_with("a.spv:12:1: warning: this loop never ends")
    );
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
        let error = compile(name, source, flags)
            .map(drop)
            .expect_err(case)
            .to_string();
        assert!(
            error.starts_with(&format!("{name}:{line}:")) && error.contains(wanted),
            "{case}{error}"
        );
    }
}

#[test]
fn wgsl_that_nests_too_deeply_is_refused_for_that() {
    let value = format!("{}1{}", "(".repeat(300), ")".repeat(300));
    let source = format!("fn f() {{\nlet x = {value};\n}}");
    let error = compile("a.wgsl", source, "-T cs_6_0")
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("a.wgsl:2:1: error: parser recursion limit"),
        "{error}"
    );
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
    let bindings = bindings.map(|at| {
        format!(
            "{} {:?} {}.{}",
            at.name,
            at.class,
            at.space.unwrap(),
            at.register.unwrap()
        )
    });
    (
        bindings.collect::<Vec<_>>().join(", "),
        shader.diagnostics.iter().map(ToString::to_string).collect(),
    )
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
    assert_eq!(
        bindings,
        "level Cbv 1.4, linear Sampler 1.0, images Srv 0.8, input Uav 5.0, output Uav 1.3"
    );
    assert!(warnings.is_empty());

    let layout = "0.0=external-texture,0.1=texture[4],0.2=read-only-storage,1.0=sampler,1.3=storage,1.4=uniform";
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
    assert_eq!(
        signature("-T vs_6_0"),
        "TEXCOORD2@2 TEXCOORD0@1 TEXCOORD4@5 SV_Position0@0"
    );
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
            listing.lines().filter(move |line| {
                line.contains("storeOutput") && line.contains(&format!("float {value})"))
            })
        };
        negated
            .flat_map(stores)
            .map(|store| store.contains("i32 2, i32 0, i8 1,"))
            .collect::<Vec<_>>()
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
    let wgsl = "@vertex fn main(@location(0) a: vec4f) -> @builtin(position) MARK vec4f { return (a + a.y) * a.z; }";
    let start = "#version 450\nlayout(location = 0) in vec4 a;\n";
    let built_in = format!("{start}MARK void main() {{ gl_Position = (a + a.y) * a.z; }}");
    let varying = format!(
        "{start}layout(location = 0) MARK out vec4 b; void main() {{ b = (a + a.y) * a.z; }}"
    );
    // glslang decorates the product, but not the `mix`.
    let call = format!(
        "{start}void main() {{ MARK vec4 p = mix(a, a.wzyx, a.x) * a.z; gl_Position = p; }}"
    );
    let chosen = format!(
        "{start}MARK void main() {{ gl_Position = a; if (a.x * a.y > 1) gl_Position = a.wzyx; }}"
    );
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

fn listing(name: &str, contents: impl Into<Vec<u8>>, flags: &str) -> String {
    compile(name, contents, &format!("{flags} -Fc -"))
        .unwrap()
        .text
        .unwrap()
}

#[test]
fn listings_have_what_they_must() {
    for case in include_str!("spirv-listings.txt").split("=== ").skip(1) {
        let (command, source) = case.split_once('\n').unwrap();
        let (name, flags) = command.trim().split_once(' ').unwrap();
        let text = listing(name, source, flags);
        for line in source.lines() {
            match line.split_at_checked(4) {
                Some(("//+ ", wanted)) => assert!(text.contains(wanted), "{line}\n{case}{text}"),
                Some(("//- ", unwanted)) => {
                    assert!(!text.contains(unwanted), "{line}\n{case}{text}")
                }
                _ => {}
            }
        }
    }
}

#[test]
fn root_constants_are_read_at_constant_rows() {
    let wgsl = "var<immediate> m: mat4x4f;
        @vertex fn main(@location(0) i: u32) -> @builtin(position) vec4f { var copy = m; return READ; }";
    let glsl = "#version 450
        layout(push_constant) uniform Pushed { float few[3]; layout(row_major) mat4 m; vec4 many[11]; };
        layout(location = 0) in uint i;
        void main() { mat4 copy = m; gl_Position = READ; }";
    let common = ["m[i]", "copy[i]", "vec4(m[i][i / 4])"];
    let only_glsl = ["vec4(few[i])", "many[i]", "i > 0 ? many[1] : many[5]"];
    for (name, source, flags, reads) in [
        ("a.wgsl", wgsl, "-T vs_6_0 --wgpu-layout immediates", common),
        ("a.vert", glsl, "-T vs_6_0", common),
        ("a.vert", glsl, "-T vs_6_6", only_glsl),
    ] {
        for read in reads {
            let text = listing(name, source.replace("READ", read), flags);
            let loads: Vec<_> = text
                .lines()
                .filter(|line| line.contains("= call %dx.types.CBufRet"))
                .collect();
            assert!(
                !loads.is_empty() && loads.iter().all(|load| !load.contains("i32 %")),
                "{read}\n{text}"
            );
        }
    }
}

#[test]
fn generated_inputs_follow_the_locations() {
    let rows = |declarations: &str, value: &str| {
        let source = format!(
            "#version 450\n{declarations}\nlayout(location = 0) out float o;
            void main() {{ o = gl_FrontFacing ? {value} : 0; }}"
        );
        let shader = compile("a.frag", source, "-T ps_6_0").unwrap();
        shader.reflection().entry_points[0]
            .inputs
            .iter()
            .map(|at| at.register.unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(rows("", "1"), [0]);
    // A geometry or a mesh shader may write the id, so its place is fixed.
    assert_eq!(rows("", "gl_FragCoord.x + gl_PrimitiveID"), [1, 0, 31]);
    assert_eq!(rows("layout(location = 3) in float a;", "a"), [4, 5]);
    assert_eq!(rows("layout(location = 30) in float a;", "a"), [31, 0]);
}

/// A compute shader that works on the buffers `%in`, which is read-only, and `%out`. `notes` are
/// lines 7 and on.
fn assemble(notes: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %in %out
        OpExecutionMode %main LocalSize 1 1 1
        OpName %in "in"
        {notes}
        OpDecorate %in Binding 0
        OpDecorate %in NonWritable
        OpDecorate %out Binding 1
        OpMemberDecorate %Inner 0 Offset 0
        OpMemberDecorate %Outer 0 Offset 0
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0
        %device = OpConstant %uint 1
        %all_fast = OpConstant %uint 0x7000F
        %Inner = OpTypeStruct %float
        %Outer = OpTypeStruct %Inner
        %to_Outer = OpTypePointer StorageBuffer %Outer
        %to_float = OpTypePointer StorageBuffer %float
        %in = OpVariable %to_Outer StorageBuffer
        %out = OpVariable %to_Outer StorageBuffer
        %unused = OpVariable %to_Outer StorageBuffer
        %getter = OpTypeFunction %float %to_float
        %get = OpFunction %float None %getter
        %parameter = OpFunctionParameter %to_float
        %inside = OpLabel
        %got = OpLoad %float %parameter
        OpReturnValue %got
        OpFunctionEnd
        %main = OpFunction %void None %action
        %start = OpLabel
        %from = OpAccessChain %to_float %in %zero %zero
        %to = OpAccessChain %to_float %out %zero %zero
        {body}
        OpReturn
        OpFunctionEnd"#
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), text).unwrap();
    let status = std::process::Command::new("spirv-as")
        .arg("a")
        .current_dir(&folder)
        .status();
    assert!(status.expect("spirv-as").success(), "{notes}\n{body}");
    std::fs::read(folder.path().join("out.spv")).unwrap()
}

const DOUBLE: &str =
    "%x = OpFunctionCall %float %get %from\n%y = OpFAdd %float %x %x\nOpStore %to %y";

#[test]
fn what_cannot_be_honoured_is_refused_at_its_place() {
    for (notes, wanted) in [
        (
            "OpDecorate %y SaturatedConversion",
            "7:1: error: OpDecorate: the decoration SaturatedConversion",
        ),
        (
            "OpDecorate %out BindlessImageNV",
            "7:1: error: OpDecorate: the decoration BindlessImageNV",
        ),
        (
            "OpMemberDecorate %Inner 0 PerViewNV",
            "7:1: error: OpMemberDecorate: the decoration PerViewNV",
        ),
        (
            "OpDecorate %parameter FuncParamAttr Zext",
            "7:1: error: OpDecorate: the decoration FuncParamAttr",
        ),
        (
            "OpDecorate %get FunctionDenormModeINTEL 32 Preserve",
            "7:1: error: OpDecorate: the decoration",
        ),
        (
            "OpDecorateId %Inner !5124 %zero",
            "7:1: error: OpDecorateId: the decoration",
        ),
        (
            "OpDecorate %g CPacked\n%g = OpDecorationGroup\nOpGroupDecorate %g %Inner",
            "7:1: error: OpDecorate:",
        ),
        (
            "OpDecorate %y FPRoundingMode RTP",
            "7:1: error: OpDecorate: the decoration FPRoundingMode",
        ),
        (
            "OpDecorate %y FPRoundingMode RTZ",
            "OpFAdd: the decoration FPRoundingMode is supported only on",
        ),
        (
            "OpExecutionMode %main RoundingModeRTZ 16",
            "7:1: error: OpExecutionMode: the execution mode",
        ),
        (
            "OpExecutionMode %main DenormPreserve 32",
            "DenormPreserve is not supported for floats of 32 bits",
        ),
        (
            "OpExecutionMode %main DenormFlushToZero 16",
            "7:1: error: OpExecutionMode: the execution mode",
        ),
        (
            "OpExecutionMode %main SubgroupSize 8",
            "7:1: error: OpExecutionMode: the execution mode",
        ),
    ] {
        let error = compile("a.spv", assemble(notes, DOUBLE), "-T cs_6_0")
            .map(drop)
            .expect_err(notes);
        assert!(error.to_string().contains(wanted), "{notes}\n{error}");
    }
    let error = compile(
        "a.spv",
        assemble("", "%x = OpLoad %float %from !0x400"),
        "-T cs_6_0",
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("OpLoad: the memory operands 0x400"),
        "{error}"
    );
    for notes in [
        "OpDecorate %unused BindlessImageNV",
        "OpExecutionMode %main DenormPreserve 16",
    ] {
        compile("a.spv", assemble(notes, DOUBLE), "-T cs_6_0").expect(notes);
    }
}

#[test]
fn math_is_fast_only_if_all_of_it_is_allowed() {
    // Older assemblers lack the names: 0x7000F allows everything, 4 is NSZ, and 6028 is
    // FPFastMathDefault.
    for (notes, is_fast) in [
        ("", true),
        ("OpDecorate %y FPFastMathMode !0x7000F", true),
        ("OpDecorate %y FPFastMathMode !0x7000B", false),
        ("OpDecorate %y FPFastMathMode None", false),
        ("OpExecutionModeId %main !6028 %float %all_fast", true),
        ("OpExecutionModeId %main !6028 %float %zero", false),
        ("OpExecutionMode %main SignedZeroInfNanPreserve 32", false),
    ] {
        assert_eq!(
            listing("a.spv", assemble(notes, DOUBLE), "-T cs_6_0").contains(" fast "),
            is_fast,
            "{notes}"
        );
    }
}

#[test]
fn coherence_is_never_lost() {
    // In the metadata of a UAV, the kind of a raw buffer is followed by whether it is coherent.
    let count = |notes, body, flags| {
        let text = listing("a.spv", assemble(notes, body), flags);
        let uavs = text
            .lines()
            .filter(|line| line.starts_with('!') && line.contains("i32 1, i32 11, i1 "));
        uavs.filter(|line| line.contains("i32 11, i1 true")).count()
    };
    for (notes, body, wanted) in [
        ("", DOUBLE, 0),
        ("OpDecorate %in Coherent", DOUBLE, 1),
        ("OpDecorate %in Volatile", DOUBLE, 1),
        ("OpDecorate %parameter Coherent", DOUBLE, 1),
        ("OpMemberDecorate %Inner 0 Coherent", DOUBLE, 2),
        (
            "",
            "%x = OpLoad %float %from MakePointerVisible|NonPrivatePointer %device\nOpStore %to %x",
            1,
        ),
        (
            "",
            "%x = OpAtomicLoad %float %from %device %zero\nOpStore %to %x",
            1,
        ),
        ("", "OpCopyMemory %to %from NonPrivatePointer", 2),
        ("", "OpCopyMemory %to %from Aligned 4 NonPrivatePointer", 1),
    ] {
        assert_eq!(count(notes, body, "-T cs_6_0"), wanted, "{notes}{body}");
    }
    assert_eq!(
        count("OpDecorate %in Coherent", DOUBLE, "-T cs_6_0 --bind 0.0=t0"),
        0
    );
}

#[test]
fn every_volatile_access_is_made() {
    for declaration in [
        "layout(binding = 1) volatile buffer B { uint v; };",
        "layout(binding = 1) buffer B { uint other; volatile uint v; };",
        "layout(binding = 1, r32ui) volatile uniform uimage1D i;\n#define v imageLoad(i, 0).x\n#define SET(x) imageStore(i, 0, uvec4(x))",
    ] {
        let source = format!(
            "#version 450\n{declaration}\n#ifndef SET\n#define SET(x) v = x\n#endif
            layout(binding = 0) buffer Out {{ uint o; }};
            void main() {{ SET(1); SET(2); o = v * v; }}",
        );
        let text = listing("a.comp", source, "-T cs_6_0");
        let calls = |kind| {
            text.lines()
                .filter(|line| line.contains("call ") && line.contains(kind))
                .count()
        };
        assert_eq!(
            [calls("Store."), calls("Load.")],
            [3, 2],
            "{declaration}\n{text}"
        );
    }
}

#[test]
fn drivers_are_told_of_aliases() {
    const RESOURCES_DO_NOT_ALIAS: u64 = 1 << 33;
    let promises_no_aliases = |notes| {
        let text = listing("a.spv", assemble(notes, DOUBLE), "-T cs_6_7");
        let flags = text
            .split_once("!{i32 0, i64 ")
            .unwrap()
            .1
            .split(',')
            .next()
            .unwrap();
        flags.parse::<u64>().unwrap() & RESOURCES_DO_NOT_ALIAS != 0
    };
    assert!(promises_no_aliases("") && !promises_no_aliases("OpDecorate %in Aliased"));
}

#[test]
fn a_read_only_alias_is_read_again_after_a_store() {
    let body = format!(
        "{DOUBLE}\n%again = OpLoad %float %from\n%z = OpFMul %float %again %y\nOpStore %to %z"
    );
    let loads = |notes| {
        listing("a.spv", assemble(notes, &body), "-T cs_6_0")
            .matches("= call %dx.types.ResRet")
            .count()
    };
    assert_eq!([loads(""), loads("OpDecorate %in Aliased")], [1, 2]);
}
