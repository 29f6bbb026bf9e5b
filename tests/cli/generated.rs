//! The Rust that `shaderc_rs::Build` writes, as rustc takes it.

use shaderc_rs::Build;

use crate::Folder;
use crate::build_targets::run_rust;

const LIGHT: &str = "struct Light { float3 position; float reach; };\n";

#[test]
fn a_struct_from_a_header_is_one_type() {
    let folder = Folder::new();
    folder.write("light.h", LIGHT);
    let shader = |declaration, value| {
        format!(
            "#include \"light.h\"\n{declaration} float main() : SV_Target {{ return {value}; }}"
        )
    };
    folder.write(
        "a.hlsl",
        shader("cbuffer Scene { Light sun; float w[40]; };", "sun.reach"),
    );
    let second = "StructuredBuffer<Light> all; cbuffer Scene { uint index; };";
    folder.write("b.hlsl", shader(second, "all[index].reach"));
    Build::new()
        .shader(folder.path("a.hlsl"), "main", "ps_6_0")
        .shader(folder.path("b.hlsl"), "main", "ps_6_0")
        .emit(folder.path("shaders.rs"))
        .unwrap();
    run_rust(
        &folder,
        "fn main() {
            let sun = b_main::Light { reach: 2.0, ..Default::default() };
            let scene = a_main::Scene { sun, ..Default::default() };
            assert_eq!((scene.sun.reach, scene.w[39][0]), (2.0, 0.0));
            assert_eq!(b_main::Scene::default(), b_main::Scene::ZERO);
            assert_eq!(b_main::SHADER.bindings[1].layout, Some(\"Light\"));
        }",
    );
}

/// The user may have items of any other name beside the module, and derive `Default`.
#[test]
fn the_module_keeps_its_released_names_and_fields() {
    let folder = Folder::new();
    let source = "struct VertexElement { float4 a; }; ConstantBuffer<VertexElement> c;
        float4 main(float4 b : B) : SV_Position { return c.a + b * N; }";
    folder.write("a.hlsl", source);
    Build::new()
        .derive(["Default"])
        .shader(folder.path("a.hlsl"), "main", "vs_6_0")
        .axis("N", [-1, 2])
        .emit(folder.path("shaders.rs"))
        .unwrap();
    run_rust(
        &folder,
        "pub struct VertexElement; pub struct Layout; pub struct Group;
        fn main() {
            let shader = a_main::get(a_main::Key { n: a_main::N::Minus1 }).unwrap();
            let Shader { dxil: _, threads: _, bindings } = shader;
            assert_eq!((bindings[0].class, bindings[0].register), ('b', Some(0)));
            assert_eq!(a_main::VertexElement::default().a, [0.0; 4]);
        }",
    );
}

#[test]
fn axes_have_names_and_conversions() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        "float main() : SV_Target { return QUALITY + FOG; }",
    );
    Build::new()
        .shader(folder.path("a.hlsl"), "main", "ps_6_0")
        .named_axis("QUALITY", [("very high", 4), ("Error", -1), ("Low", 0)])
        .axis("FOG", [true, false])
        .emit(folder.path("shaders.rs"))
        .unwrap();
    run_rust(
        &folder,
        r#"use a_main::*;
        fn main() {
            assert_eq!(Quality::try_from(-1), Ok(Quality::Error));
            assert_eq!(Quality::try_from(4usize), Ok(Quality::VeryHigh));
            assert_eq!(Quality::try_from(u64::MAX), Err("QUALITY must be one of -1, 0, 4"));
            assert_eq!(i64::from(Quality::VeryHigh), 4);
            assert_eq!(Key::default(), Key { quality: Quality::VeryHigh, fog: true.into() });
            assert_eq!(Fog::from(false), Fog::V0);
            assert!(ALL.iter().all(|&(key, shader)| get(key).unwrap().dxil == shader.dxil));
        }"#,
    );
}

#[test]
fn entry_points_and_vertex_inputs_are_listed() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        "float4 place(uint id : SV_VertexID, float3 p : POSITION
        #if SKINNED
            , uint4 bones : BLENDINDICES1
        #endif
        ) : SV_Position { return p.xyzz + id; }
        [shader(\"compute\")] [numthreads(1, 1, 1)] void only() {}",
    );
    let file = folder.path("a.hlsl");
    Build::new()
        .shader(&file, "place", "vs_6_0")
        .axis("SKINNED", [0, 1])
        .shader(&file, "place", "vs_6_0")
        .name("plain")
        .targets([shaderc_rs::Target::Spirv])
        .shader(&file, "", "lib_6_3")
        .emit(folder.path("shaders.rs"))
        .unwrap();
    run_rust(
        &folder,
        r#"use a_place::*;
        fn main() {
            assert_eq!((ENTRY_POINT, a::ENTRY_POINTS), ("place", &["only"][..]));
            let [_, bones] = vertex_inputs(Key { skinned: Skinned::V1 }).unwrap() else { panic!() };
            assert_eq!((bones.semantic, bones.index), ("BLENDINDICES", 1));
            assert_eq!((bones.scalar, bones.components), ("u32", 4));
            let [position] = vertex_inputs(Key::default()).unwrap() else { panic!() };
            assert_eq!(plain::VERTEX_INPUTS, [VertexElement { location: Some(0), ..*position }]);
        }"#,
    );
}

#[test]
fn bit_fields_have_names_and_accessors() {
    let folder = Folder::new();
    folder.write(
        "a.hlsl",
        "struct Cell { uint kind : 4; int step : 5; uint type : 23; uint64_t all : 64; };
        StructuredBuffer<Cell> cells;
        int main() : SV_Target { return cells[0].step; }",
    );
    let build = Build::new().shader(folder.path("a.hlsl"), "main", "ps_6_0");
    build.emit(folder.path("shaders.rs")).unwrap();
    run_rust(
        &folder,
        "fn main() {
            let mut cell = a_main::Cell::ZERO;
            cell.set_type(1);
            cell.set_step(-2);
            cell.set_kind(0x13);
            cell.set_all(u64::MAX);
            assert_eq!(cell.bits, 1 << 9 | 0b11110 << 4 | 3);
            assert_eq!((cell.kind(), cell.step(), cell.type_()), (3, -2, 1));
            assert_eq!(cell.all(), u64::MAX);
        }",
    );

    folder.run("a.hlsl -T ps_6_0 -Fo a.dxil --reflect a.json");
    let declared: shaderc_rs::reflection::Reflection =
        serde_json::from_str(&folder.text("a.json")).unwrap();
    let read = shaderc_rs::reflection::Reflection::from_container(&folder.bytes("a.dxil"));
    assert_eq!(declared.bindings, read.unwrap().bindings);
    let json: String = folder.text("a.json").split_whitespace().collect();
    crate::assert_has(
        &json,
        r#"{"name":"step","first_bit":4,"width":5,"is_signed":true}"#,
    );
}

#[test]
fn the_buffers_of_wgsl_have_structs() {
    let folder = Folder::new();
    folder.write(
        "a.wgsl",
        "enable f16;
        struct Particle { position: vec3f, age: f16, turn: mat2x2f }
        struct Swarm { count: atomic<u32>, leader: Particle, all: array<Particle> }
        struct Camera { view: mat3x2f, zoom: f32 }
        struct Pair { a: f32, b: f32 }
        @group(0) @binding(0) var<storage, read_write> swarm: Swarm;
        @group(0) @binding(1) var<uniform> camera: Camera;
        @group(0) @binding(2) var<uniform> pair: Pair;
        @group(0) @binding(3) var<storage> pairs: array<Pair>;
        @compute @workgroup_size(1) fn main() {
            swarm.all[0].position.x = camera.zoom + pair.a + pairs[0].b;
        }",
    );
    let build = Build::new().shader(folder.path("a.wgsl"), "main", "cs_6_2");
    build.emit(folder.path("shaders.rs")).unwrap();
    run_rust(
        &folder,
        r#"use {a_main::*, std::mem::offset_of};
        fn main() {
            assert_eq!((offset_of!(Particle, age), offset_of!(Particle, turn)), (12, 16));
            assert_eq!((size_of::<Particle>(), size_of::<Swarm>()), (32, 48));
            let _: (u16, [[f32; 2]; 2]) = (Particle::ZERO.age, Swarm::ZERO.leader.turn);
            assert_eq!((offset_of!(Camera, zoom), size_of::<Camera>()), (24, 32));
            assert_eq!((size_of::<Pair>(), size_of::<PairStorage>()), (16, 8));
            assert_eq!(SHADER.bindings.last().unwrap().layout, Some("Swarm"));
        }"#,
    );
}

#[test]
fn the_buffers_of_spirv_have_structs() {
    let folder = Folder::new();
    folder.write(
        "b.hlsl",
        format!(
            "{LIGHT} struct Lamp {{ float2 size; Light light; float3x4 world; }};
            RWStructuredBuffer<Lamp> lamps;
            [numthreads(1, 1, 1)] void main() {{ lamps[0].light.reach = 1; }}"
        ),
    );
    folder.run("b.hlsl -T cs_6_0 -spirv -Fo b.spv");
    let build = Build::new().shader(folder.path("b.spv"), "main", "cs_6_0");
    build.emit(folder.path("shaders.rs")).unwrap();
    run_rust(
        &folder,
        "use {b_main::*, std::mem::offset_of};
        fn main() {
            assert_eq!((offset_of!(Lamp, light), offset_of!(Light, reach)), (16, 12));
            assert_eq!((offset_of!(Lamp, world), size_of::<Lamp>()), (32, 96));
        }",
    );
}

#[test]
fn a_huge_storage_buffer_has_only_the_struct_of_its_elements() {
    let folder = Folder::new();
    folder.write(
        "a.wgsl",
        "struct Cell { mass: f32 } struct Grid { cells: array<Cell, 200000000> }
        @group(0) @binding(0) var<storage, read_write> grid: Grid;
        @compute @workgroup_size(1) fn main() { grid.cells[0].mass = 1; }",
    );
    let build = Build::new().shader(folder.path("a.wgsl"), "main", "cs_6_0");
    build.emit(folder.path("shaders.rs")).unwrap();
    run_rust(
        &folder,
        "fn main() {
            assert_eq!(size_of::<a_main::Cell>(), 4);
            assert_eq!(a_main::SHADER.bindings[0].layout, None);
        }",
    );
}
