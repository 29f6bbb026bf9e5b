//! `-spirv` through `Compiler`: what a `Shader` holds, and its reflection.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};
use shaderc_rs::reflection::{DescriptorType, Reflection};
use shaderc_rs::{Compiler, Error, Job, Shader, Target};

fn compiler(source: &str) -> Compiler {
    let files = [(PathBuf::from("a.hlsl"), source.to_owned())];
    Compiler::with_files(HashMap::from(files))
}

fn compile_with(compiler: &Compiler, flags: &str) -> Result<Shader, Error> {
    compiler.compile(&Job::new("a.hlsl", flags.split_whitespace()).unwrap())
}

fn compile(source: &str, flags: &str) -> Shader {
    compile_with(&compiler(source), flags).unwrap()
}

/// The JSON of a shader's reflection, which must read back.
fn reflect(source: &str, flags: &str) -> Value {
    let shader = compile(source, flags);
    let json = serde_json::to_value(shader.reflection()).unwrap();
    let read: Reflection = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(read, *shader.reflection());
    json
}

/// What `path` leads to in each element of `list`.
fn each(list: &Value, path: &str) -> Value {
    let elements = list.as_array().unwrap().iter();
    elements
        .map(|element| element.pointer(path).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn a_shader_has_its_target_its_words_and_a_hash() {
    let source = "float main() : SV_Target { return VALUE; }";
    let shader = compile(source, "-T ps_6_0 -spirv -DVALUE=1");
    assert_eq!(shader.target, Target::Spirv);
    let words = shader.spirv.as_ref().unwrap();
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    assert_eq!((words[0], &bytes), (0x0723_0203, &shader.container));
    assert_eq!(
        compile(source, "-T ps_6_0 -spirv -DVALUE=2-1").hash,
        shader.hash
    );
    assert_ne!(
        compile(source, "-T ps_6_0 -spirv -DVALUE=2").hash,
        shader.hash
    );

    let dxil = compile(source, "-T ps_6_0 -DVALUE=1");
    assert_eq!((dxil.target, dxil.spirv), (Target::Dxil, None));
}

#[test]
fn each_descriptor_has_its_place_and_type() {
    use DescriptorType::*;
    let source = "
        Texture2D unused : register(t0);
        Texture2D textures[] : register(t1, space2);
        SamplerState plain : register(s0);
        [[vk::combinedImageSampler]] [[vk::binding(7, 3)]] Texture2D pair;
        [[vk::combinedImageSampler]] [[vk::binding(7, 3)]] SamplerState pair_sampler;
        [[vk::binding(1)]] RWTexture2D<float4> image;
        [[vk::binding(2)]] Buffer<float> texels;
        [[vk::binding(3)]] RWBuffer<float> written;
        [[vk::binding(4)]] tbuffer Table { float entry; };
        [[vk::binding(5)]] [[vk::counter_binding(9)]] RWStructuredBuffer<uint> counted;
        [[vk::binding(6)]] [[vk::input_attachment_index(2)]] SubpassInput earlier;
        float scale;
        float4 main() : SV_Target {
            written[counted.IncrementCounter()] = texels[0] * entry * scale;
            return textures[1].Sample(plain, 0) + pair.Sample(pair_sampler, 0) + image[uint2(0, 0)]
                + earlier.SubpassLoad();
        }";
    let shader = compile(source, "-T ps_6_0 -spirv -fvk-s-shift 20 0");
    let reflection = shader.reflection();
    let found = reflection.bindings.iter().map(|binding| {
        let at = binding.descriptor.unwrap();
        (&*binding.name, at.set, at.binding, at.ty)
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            ("$Globals", 0, 7, UniformBuffer),
            ("plain", 0, 20, Sampler),
            ("texels", 0, 2, UniformTexelBuffer),
            ("Table", 0, 4, StorageBuffer),
            ("earlier", 0, 6, InputAttachment),
            ("textures", 2, 1, SampledImage),
            ("pair", 3, 7, CombinedImageSampler),
            ("image", 0, 1, StorageImage),
            ("written", 0, 3, StorageTexelBuffer),
            ("counted", 0, 5, StorageBuffer),
        ]
    );
    let binding = |name| reflection.binding(name).unwrap();
    assert_eq!(binding("textures").count, None);
    assert_eq!(
        binding("counted").descriptor.unwrap().counter_binding,
        Some(9)
    );
    assert!(binding("counted").has_counter);
    assert_eq!(binding("earlier").descriptor.unwrap().attachment, Some(2));
    assert_eq!(binding("earlier").kind, "SubpassInput");
}

#[test]
fn split_arrays_and_heaps_are_listed_as_they_are_bound() {
    let source = "Texture2D list[3] : register(t4);
        float4 main() : SV_Target {
            Texture2D chosen = ResourceDescriptorHeap[1];
            return list[2][uint2(0, 0)] + chosen[uint2(0, 0)];
        }";
    let flags = "-T ps_6_6 -spirv -fspv-flatten-resource-arrays -fvk-bind-resource-heap 1 2";
    let json = reflect(source, flags);
    assert_eq!(each(&json["bindings"], "/name"), json!(["list[2]"]));
    assert_eq!(each(&json["bindings"], "/descriptor/binding"), json!([6]));
    assert_eq!(
        json["heaps"],
        json!([{ "kind": "resources", "set": 2, "binding": 1 }])
    );
}

#[test]
fn layouts_are_those_of_the_module() {
    let source = "struct S { float a; float2 b[2]; float2x2 m; float3 c; };
        ConstantBuffer<S> constants; StructuredBuffer<S> elements;
        float main() : SV_Target { return constants.a + elements[0].a; }";
    // The offsets of the four fields, and the strides of the array and the matrix.
    let std140 = json!([[0, 16, 48, 80], [null, 16, 16, null]]);
    let std430 = json!([[0, 8, 24, 48], [null, 8, 8, null]]);
    let rows = json!([[0, 16, 48, 80], [null, 16, 16, null]]);
    let scalars = json!([[0, 4, 20, 36], [null, 8, 8, null]]);
    for (flag, constants, elements, stride) in [
        ("-fvk-use-gl-layout", &std140, &std430, 64),
        ("-fvk-use-dx-layout", &rows, &scalars, 48),
        ("-fvk-use-scalar-layout", &scalars, &scalars, 48),
    ] {
        let json = reflect(source, &format!("-T ps_6_0 -spirv {flag}"));
        let layout = |ty: &Value| {
            assert_eq!(ty["name"], "S");
            json!(["/offset", "/type/stride"].map(|path| each(&ty["fields"], path)))
        };
        let [first, second] = [0, 1].map(|index| &json["bindings"][index]);
        assert_eq!(
            layout(&first["contents"]["fields"][0]["type"]),
            *constants,
            "{flag}"
        );
        assert_eq!(layout(&second["contents"]), *elements, "{flag}");
        assert_eq!(second["size"], stride, "{flag}");
    }
}

#[test]
fn constants_without_descriptors_are_listed_if_they_are_read() {
    let source = "struct Draw { uint first; [[vk::offset(32)]] float2 origin; };
        [[vk::push_constant]] Draw draw;
        [[vk::constant_id(7)]] const float gain = 1.5;
        [[vk::constant_id(3)]] const bool is_on = true;
        [[vk::constant_id(4)]] const int unused = 0;
        float main() : SV_Target { return is_on ? VALUE * gain : 0; }";
    let json = reflect(source, "-T ps_6_0 -spirv -DVALUE=draw.origin.x");
    assert_eq!(json["bindings"], json!([]));
    assert_eq!(each(&json["push_constants"], "/name"), json!(["draw"]));
    let contents = &json["push_constants"][0]["contents"];
    assert_eq!(
        (&contents["name"], &contents["size"]),
        (&json!("Draw"), &json!(40))
    );
    assert_eq!(each(&contents["fields"], "/offset"), json!([0, 32]));
    assert_eq!(
        json["specialization_constants"],
        json!([
            { "name": "is_on", "id": 3, "scalar": "bool", "default_bits": 1 },
            { "name": "gain", "id": 7, "scalar": "f32", "default_bits": 1.5f32.to_bits() },
        ])
    );
    assert_eq!(
        reflect(source, "-T ps_6_0 -spirv -DVALUE=2")["push_constants"],
        Value::Null
    );

    let library = "struct Record { float4 tint; }; struct Payload { float4 colour; };
        [[vk::shader_record_ext]] ConstantBuffer<Record> record;
        [shader(\"miss\")] void miss(inout Payload payload) { payload.colour = record.tint; }";
    let json = reflect(library, "-T lib_6_3 -spirv -fspv-target-env=vulkan1.2");
    assert_eq!(
        each(&json["shader_records"], "/contents/name"),
        json!(["Record"])
    );
}

#[test]
fn signatures_have_locations() {
    let source =
        "void vertex(float2 uv : UV, float2x4 rows : ROW, uint id : SV_VertexID, float last : LAST,
            out float4 position : SV_Position, [[vk::location(5)]] out float fog : FOG) {
            position = rows[id]; fog = uv.x + last;
        }";
    let json = reflect(
        source,
        "-T vs_6_0 -E vertex -spirv -fspv-entrypoint-name=main",
    );
    let entry = &json["entry_points"][0];
    assert_eq!(
        (&entry["name"], &entry["symbol"]),
        (&json!("vertex"), &json!("main"))
    );
    assert_eq!(
        each(&entry["inputs"], "/location"),
        json!([0, 1, 2, null, 3])
    );
    assert_eq!(each(&entry["outputs"], "/location"), json!([null, 5]));
}

#[test]
fn the_json_of_dxil_has_nothing_of_vulkan() {
    let json = reflect(
        "float a; float main() : SV_Target { return a; }",
        "-T ps_6_0",
    );
    let keys = |value: &Value| {
        let mut keys = Vec::from_iter(value.as_object().unwrap().keys().cloned());
        keys.sort();
        keys.join(" ")
    };
    let entry = &json["entry_points"][0];
    assert_eq!(keys(&json), "bindings entry_points profile version");
    assert_eq!(keys(entry), "inputs name outputs patch stage threads");
    assert_eq!(
        keys(&entry["outputs"][0]),
        "components first_component index register scalar semantic stream"
    );
    assert_eq!(
        keys(&json["bindings"][0]),
        "class contents count has_counter kind name register size space"
    );
}

#[test]
fn one_compiler_gives_each_target_and_flag_what_a_fresh_one_does() {
    let source = "cbuffer B : register(b0) { float a[2]; float b; };
        float main() : SV_Target {
        #if __spirv__
            return b + __SPIRV_MINOR_VERSION__;
        #else
            return b;
        #endif
        }";
    let shared = compiler(source);
    let mut hashes = std::collections::HashSet::new();
    let variants = [
        "",
        "-spirv",
        "-spirv -fvk-use-dx-layout",
        "-spirv -fvk-b-shift 1 0",
        "-spirv -fspv-target-env=vulkan1.2",
    ];
    for flags in variants.iter().chain(&variants) {
        let flags = format!("-T ps_6_0 {flags}");
        let shader = compile_with(&shared, &flags).unwrap();
        assert_eq!(
            shader.container,
            compile(source, &flags).container,
            "{flags}"
        );
        hashes.insert(shader.hash);
    }
    assert_eq!(hashes.len(), variants.len());
}

/// A function that is never called is checked only once, unless the options differ.
#[test]
fn a_body_that_was_right_for_vulkan_is_checked_again_for_direct3d() {
    let shared = compiler(
        "uint uncalled() { return vk::RawBufferLoad<uint>(0); }
        float main() : SV_Target { return 1; }",
    );
    for _ in 0..3 {
        compile_with(&shared, "-T ps_6_0 -spirv").unwrap();
    }
    let error = compile_with(&shared, "-T ps_6_0").unwrap_err();
    assert_eq!(error.diagnostics[0].location.as_ref().unwrap().line, 1);
}
