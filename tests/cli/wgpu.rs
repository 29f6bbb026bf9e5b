//! `--wgpu-layout` for HLSL, and what `Build::wgpu` refuses. `runtime-tests/wgpu` runs its output.

use std::collections::HashMap;

use shaderc_rs::reflection::WgpuType;
use shaderc_rs::{Build, Compiler, Job, Shader};

use crate::{Folder, assert_has};

fn compile(name: &str, source: &str, flags: &str) -> Shader {
    let compiler = Compiler::with_files(HashMap::from([(name.into(), source.to_owned())]));
    let job = Job::new(name, flags.split(' ')).unwrap();
    compiler.compile(&job).unwrap()
}

/// Each resource that the code uses, with its register or its binding in Vulkan.
fn places(shader: &Shader) -> Vec<String> {
    let bindings = shader.reflection().bindings.iter();
    let mut places = Vec::from_iter(bindings.map(|binding| match binding.descriptor {
        Some(at) => format!("{} {}.{}", binding.name, at.set, at.binding),
        None => {
            let [space, register] = [binding.space, binding.register].map(Option::unwrap);
            format!("{} {:?} {space}.{register}", binding.name, binding.class)
        }
    }));
    places.sort();
    places
}

#[test]
fn both_targets_derive_the_same_entries() {
    for (declarations, wanted) in [
        (
            "Texture2D a; SamplerState b; float c;",
            "0.0 a, 0.1 b, 0.2 $Globals",
        ),
        (
            "Texture2D a : register(t5); SamplerState b : register(s2); Texture2D c;",
            "0.0 c, 0.2 b, 0.5 a",
        ),
        (
            "Texture2D a : register(t1); Texture2D b : register(t0); SamplerState c : register(s0);",
            "0.0 a, 0.1 b, 0.2 c",
        ),
        (
            "Texture2D a : register(t0); [[vk::binding(0)]] SamplerState b : register(s7);",
            "0.0 b, 0.1 a",
        ),
        (
            "cbuffer A : register(b3, space2) { Texture2D b; float x; }; Buffer<float> c; Texture2D d;",
            "0.0 b, 0.2 d, 2.3 A",
        ),
        (
            "struct S { Texture2D t; SamplerState s; }; S a[2] : register(t4);",
            "0.0 a.0.t, 0.1 a.0.s, 0.2 a.1.t, 0.3 a.1.s",
        ),
    ] {
        for target in ["", " -spirv"] {
            let source = format!("{declarations} void main() {{}}");
            let shader = compile(
                "a.hlsl",
                &source,
                &format!("-T ps_6_0 --wgpu-layout auto{target}"),
            );
            let entries = shader.reflection().wgpu.as_ref().unwrap().entries.iter();
            let found = entries.map(|at| format!("{}.{} {}", at.group, at.binding, at.name));
            assert_eq!(
                Vec::from_iter(found).join(", "),
                wanted,
                "{declarations}{target}"
            );
        }
    }
}

#[test]
fn hlsl_gets_the_registers_of_the_same_shader_in_wgsl() {
    let hlsl = "
        struct Level { float value; };
        Texture2D unused : register(t0);
        Texture2D<float> depths : register(t4);
        SamplerComparisonState less : register(s6);
        ConstantBuffer<Level> level : register(b1, space2);
        RWStructuredBuffer<float> output : register(u3, space2);
        [numthreads(1, 1, 1)] void main() {
            output[0] = depths.SampleCmpLevelZero(less, 0, level.value);
        }";
    let wgsl = "
        @group(0) @binding(0) var unused: texture_2d<f32>;
        @group(0) @binding(4) var depths: texture_depth_2d;
        @group(0) @binding(6) var less: sampler_comparison;
        @group(2) @binding(1) var<uniform> level: f32;
        @group(2) @binding(3) var<storage, read_write> output: f32;
        @compute @workgroup_size(1) fn main() {
            output = textureSampleCompareLevel(depths, less, vec2f(), level);
        }";
    let wanted = [
        "comparison_samplers Sampler 0.2048",
        "depths Srv 0.1",
        "level Cbv 0.0",
        "output Uav 0.0",
        "sampler_indices Srv 0.2",
    ];
    let flags = "-T cs_6_0 --wgpu-layout auto";
    assert_eq!(places(&compile("a.hlsl", hlsl, flags)), wanted);
    assert_eq!(places(&compile("a.wgsl", wgsl, flags)), wanted);

    // Vulkan's bindings have no gaps, and an external texture takes four.
    let list = "0.1=external-texture,0.4=texture,0.9=sampler:less,2.1=uniform,2.3=storage";
    let shader = compile(
        "a.hlsl",
        hlsl,
        &format!("-T cs_6_0 -spirv --wgpu-layout {list}"),
    );
    assert_eq!(
        places(&shader),
        ["depths 0.4", "less 0.5", "level 2.0", "output 2.1"]
    );
}

#[test]
fn a_storage_texture_has_its_format_and_its_access() {
    let source = r#"
        [[vk::image_format("rgba8")]] RWTexture2D<float4> written;
        RWTexture3D<uint> read;
        [numthreads(1, 1, 1)] void main() { written[uint2(0, 0)] = read[uint3(0, 0, 0)]; }"#;
    let shader = compile("a.hlsl", source, "-T cs_6_0 --wgpu-layout auto");
    let entries = shader.reflection().wgpu.as_ref().unwrap().entries.iter();
    let found = entries.map(|entry| match &entry.ty {
        WgpuType::StorageTexture {
            dimension,
            format,
            is_read,
            is_written,
            ..
        } => (
            &**dimension,
            format.as_deref().unwrap(),
            *is_read,
            *is_written,
        ),
        other => panic!("{other:?}"),
    });
    let wanted = [
        ("D2", "Rgba8Unorm", false, true),
        ("D3", "R32Uint", true, false),
    ];
    assert_eq!(Vec::from_iter(found), wanted);
}

#[test]
fn a_vertex_shader_gets_wgpus_semantics_and_the_offsets_of_the_draw() {
    let source = "
        float4 main(uint instance : SV_InstanceID, float4 a : A, row_major float2x4 b : B)
            : SV_Position { return a + b[1] + instance; }";
    let shader = compile("a.hlsl", source, "-T vs_6_0 --wgpu-layout 0.0=uniform");
    let inputs = shader.reflection().entry_points[0].inputs.iter();
    let semantics = inputs.map(|input| format!("{}{}", input.semantic, input.index));
    assert_eq!(
        Vec::from_iter(semantics),
        ["SV_InstanceID0", "LOC0", "LOC1", "LOC2"]
    );
    assert_eq!(places(&shader), ["draw_parameters Cbv 0.1"]);
}

#[test]
fn what_wgpu_cannot_take_is_refused_at_the_flag() {
    let folder = Folder::new();
    let refusal = |arguments| folder.fail(&format!("{arguments} --wgpu-layout auto"));
    assert_has(
        &refusal("a.hlsl -I inc -T lib_6_3"),
        "as wgpu cannot run them",
    );
    assert_has(&refusal("a.spv -T cs_6_0"), "for SPIR-V, list the entries");
    let flattened = refusal("a.hlsl -T cs_6_0 -spirv -fspv-flatten-resource-arrays");
    assert_has(&flattened, "cannot be used together");
}

#[test]
fn a_pipeline_whose_shaders_disagree_is_refused() {
    let read = "float4 main() : SV_Target { return x.Load(0).x; }";
    for (first, second, reason) in [
        ("Texture2D x;", "Texture3D x;", "'x' has another type"),
        (
            "Texture2D x;",
            "Texture2D x : register(space1);",
            "another group or binding",
        ),
        (
            "[[vk::binding(1)]] Texture2D x;",
            "[[vk::binding(1)]] Texture2D y;\n#define x y",
            "'x' and 'y' are in one pipeline",
        ),
        (
            "Texture2D x;",
            "RWTexture2D<float3> x;",
            "wgpu needs the format of 'x'",
        ),
        (
            "Texture2D x;",
            "Texture2D x;",
            "'x' is to have a dynamic offset",
        ),
    ] {
        let folder = Folder::new();
        folder.write("a.hlsl", format!("{first}\n{read}"));
        folder.write("b.hlsl", format!("{second}\n{read}"));
        let mut build = Build::new().wgpu().pipeline("both");
        for name in ["a.hlsl", "b.hlsl"] {
            build = build.shader(folder.path(name), "main", "ps_6_0");
        }
        if first == second {
            build = build.dynamic_offset("x");
        }
        let error = build.emit(folder.path("shaders.rs")).unwrap_err();
        assert_has(&error.to_string(), reason);
    }
}
