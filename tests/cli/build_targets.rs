//! `shaderc_rs::Build` with SPIR-V among its targets.

use shaderc_rs::{Build, Error, Target};

use crate::{Folder, assert_has};

const BOTH: [Target; 2] = [Target::Dxil, Target::Spirv];

/// Compiles and runs `main` beside the module `shaders.rs`.
pub fn run_rust(folder: &Folder, main: &str) {
    let heading = "#![forbid(unsafe_code)] #![deny(warnings)] include!(\"shaders.rs\");";
    folder.write("main.rs", format!("{heading} {main}"));
    folder.run_program("rustc", "--edition 2024 main.rs -o main");
    folder.run_program(folder.path("main").to_str().unwrap(), "");
}

#[test]
fn one_module_has_both_targets_and_one_set_of_structs() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        "struct Light { float3 position; float reach; int2x4 cells; };
        struct Draw { float2 origin; uint first; };
        cbuffer Scene : register(b1) { float4x4 view; Light sun; float weights[2]; };
        RWStructuredBuffer<Light> lights : register(u2, space1);
        [[vk::push_constant]] ConstantBuffer<Draw> draw : register(b9);
        [numthreads(SIZE, 1, 1)] void main() {
            lights[lights.IncrementCounter()].reach = view[0][draw.first];
        }",
    );
    let build = Build::new()
        .targets(BOTH)
        .args_for(Target::Spirv, ["-fvk-u-shift", "10", "all"])
        .include(folder.path("inc"))
        .shader(folder.path("b.hlsl"), "main", "cs_6_0")
        .axis("SIZE", [4, 8])
        .shader(folder.path("a.hlsl"), "main", "cs_6_0")
        .targets([Target::Dxil])
        .shader(folder.path("b.hlsl"), "main", "cs_6_0")
        .name("vulkan")
        .args(["-DSIZE=2"])
        .targets([Target::Spirv]);
    let emit = || build.emit(folder.path("shaders.rs")).unwrap();
    assert_eq!(emit().compiled, 6);
    assert_eq!(emit().cached, 6);
    folder.run("b.hlsl -T cs_6_0 -DSIZE=8 -spirv -fvk-u-shift 10 all -Fo single.spv");
    run_rust(
        &folder,
        r#"use {b_main::*, std::mem::offset_of};
        fn main() {
            let shader = get(Key { size: Size::V8 }).unwrap();
            assert!(shader.dxil.starts_with(b"DXBC"));
            assert_eq!(shader.spirv, include_bytes!("single.spv"));
            assert!(shader.spirv.as_ptr().cast::<u32>().is_aligned());
            assert_eq!(shader.spirv_words()[0], 0x0723_0203);
            assert_eq!(shader.spirv_words().len() * 4, shader.spirv.len());
            assert_eq!(shader.threads, Some([8, 1, 1]));

            let [scene, lights] = shader.descriptors else { panic!() };
            assert_eq!((scene.set, scene.binding, scene.ty as i32), (0, 1, 6));
            assert_eq!((lights.set, lights.binding, lights.counter_binding), (1, 12, Some(0)));
            assert_eq!(lights.ty, DescriptorType::StorageBuffer);
            let [draw] = shader.push_constants else { panic!() };
            assert_eq!((draw.size, draw.layout), (size_of::<Draw>() as u32, Some("Draw")));
            for (name, layout) in [("Scene", scene.layout), ("lights", lights.layout)] {
                let twin = shader.bindings.iter().find(|binding| binding.name == name);
                assert_eq!(twin.unwrap().layout.unwrap(), layout.unwrap());
            }
            assert_eq!(offset_of!(Scene, sun), 64);

            assert!(a_main::SHADER.spirv.is_empty() && !a_main::SHADER.dxil.is_empty());
            assert!(vulkan::SHADER.dxil.is_empty() && vulkan::SHADER.bindings.is_empty());
            assert_eq!(vulkan::SHADER.threads, Some([2, 1, 1]));
            assert_eq!(offset_of!(vulkan::Draw, first), 8);
        }"#,
    );
}

#[test]
fn a_module_without_spirv_takes_none_of_its_names() {
    let folder = Folder::new();
    let build = Build::new().include(folder.path("inc"));
    let build = build.shader(folder.path("a.hlsl"), "main", "cs_6_0");
    build.emit(folder.path("shaders.rs")).unwrap();
    run_rust(
        &folder,
        "pub struct Descriptor;
        fn main() { let Shader { dxil: _, threads: _, bindings: _ } = a_main::SHADER; }",
    );
}

/// Builds both targets of a shader that has `declarations` and reads `value`.
fn emit(declarations: &str, value: &str, flags: &[&str]) -> Result<(), Error> {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        format!("{declarations}\nfloat main() : SV_Target {{ return {value}; }}"),
    );
    let build = Build::new().targets(BOTH).args(flags);
    let build = build.shader(folder.path("b.hlsl"), "main", "ps_6_0");
    build.emit(folder.path("shaders.rs")).map(drop)
}

#[test]
fn layouts_that_differ_are_refused_until_vulkan_has_those_of_direct3d() {
    for (declarations, value, reason) in [
        (
            "cbuffer B { float a[2]; float b; };",
            "b",
            "'b' is at byte 20 in DXIL and 32 in SPIR-V",
        ),
        (
            "float3x3 m; float b;",
            "b",
            "'b' is at byte 44 in DXIL and 48 in SPIR-V",
        ),
        (
            "StructuredBuffer<float3> B;",
            "B[0].x",
            "its stride is 12 in DXIL and 16 in SPIR-V",
        ),
        (
            "StructuredBuffer<float3x3> B;",
            "B[0][0].x",
            "its element has a stride of 12",
        ),
        (
            "struct S { float3 a[2]; }; struct T { S s; }; StructuredBuffer<T> B;",
            "B[0].s.a[1].x",
            "'s.a' has a stride of 12 in DXIL and 16 in SPIR-V",
        ),
        (
            "struct S { StructuredBuffer<float3> b; }; S s[2];",
            "s[1].b[0].x",
            "'s.1.b' is not laid out alike",
        ),
        (
            "cbuffer B { float1x2 m; };",
            "m[0].y",
            "'m' has a stride of 16 in DXIL and 4 in SPIR-V",
        ),
    ] {
        let error = emit(declarations, value, &[]).unwrap_err().to_string();
        assert_has(&error, reason);
        assert_has(&error, "scalarBlockLayout");
        emit(declarations, value, &["-fvk-use-dx-layout"]).unwrap();
    }
    let build = Build::new().targets(BOTH);
    build
        .shader("tests/cli/layouts.hlsl", "main", "cs_6_2")
        .args(["-enable-16bit-types", "-fvk-use-dx-layout"])
        .emit(Folder::new().path("shaders.rs"))
        .unwrap();
}

#[test]
fn what_no_flag_reconciles_is_refused_too() {
    let only_in = |condition: &str, first: &str, second: &str| {
        format!("cbuffer B {{\n#if {condition}\n{first}\n#else\n{second}\n#endif\nfloat b; }};")
    };
    let push = "struct P { float a[2]; }; [[vk::push_constant]]";
    for (declarations, value, reason) in [
        (
            only_in("__spirv__", "int a;", "float a;"),
            "b",
            "'a' has another type",
        ),
        (
            only_in("__spirv__", "row_major float4x4 a;", "float4x4 a;"),
            "b",
            "'a' has another type",
        ),
        (
            only_in("__spirv__", "float a;", "float c;"),
            "b",
            "only SPIR-V has 'a'",
        ),
        (
            format!("{push} ConstantBuffer<P> p;"),
            "p.a[1]",
            "'a' has a stride of 16",
        ),
        (format!("{push} P p;"), "p.a[1]", "'a' has a stride of 16"),
    ] {
        let error = emit(&declarations, value, &["-fvk-use-dx-layout"]).unwrap_err();
        assert_has(&error.to_string(), reason);
    }
    let error = emit("", "1", &["-spirv"]).unwrap_err().to_string();
    assert_has(&error, "-spirv is among the flags for DXIL");
    assert_has(&error, "b.hlsl for DXIL");
}

#[test]
fn equal_bytes_agree_however_they_are_declared() {
    for (declarations, value) in [
        ("namespace n { float a; }", "n::a"),
        (
            "cbuffer B { int3x2 a; row_major bool2x4 b; float4x1 c; };",
            "c[0]",
        ),
        (
            "struct A { float4 a; }; struct S : A { uint b : 3; uint c : 4; }; ConstantBuffer<S> B;",
            "B.c",
        ),
        ("struct S { Texture2D t; float4 a; }; S s;", "s.a.x"),
        (
            "float a; [[vk::constant_id(1)]] const float b = 2;",
            "a * b",
        ),
        (
            "namespace n { StructuredBuffer<float2> B; } StructuredBuffer<float4> B;",
            "n::B[0].x + B[0].x",
        ),
    ] {
        emit(declarations, value, &[]).expect(declarations);
    }
}
