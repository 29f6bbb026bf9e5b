//! What goes into a run, and what comes out.

use shaderc_rs::simulate::{Address, Dispatch, Filter, Number, Words};

use crate::{assert_has, compile, kernel};

#[test]
fn constants_are_set_by_their_paths_and_land_where_the_shader_reads_them() {
    let declarations = "struct Base { int bias; }; struct Light : Base { float3 colour; bool on; };
        cbuffer Scene { float scale; Light lights[2]; float2x3 m; row_major float2x3 n; half h; };
        struct More { uint64_t big; }; ConstantBuffer<More> more;
        RWStructuredBuffer<double> o;";
    let body =
        "o[0] = scale; o[1] = lights[1].colour.z; o[2] = lights[1].bias; o[3] = lights[0].on;
        o[4] = m._13; o[5] = n._21; o[6] = h; o[7] = more.big >> 32;";
    let kernel = kernel(declarations, 1, body);
    let dispatch = kernel
        .dispatch()
        .set("Scene.scale", [2])
        .set("lights[1].colour", [1.0, 2.0, 3.5])
        .set("lights[1].bias", [-4])
        .set("lights[0]", [0, 0, 0, 0, 1])
        .set("m", 1..7)
        .set("n", 1..7)
        .set("h", [0.25])
        .set("more.big", [9u64 << 32]);
    let values = dispatch.run().unwrap().get::<f64>("o");
    assert_eq!(values, [2.0, 3.5, -4.0, 1.0, 3.0, 4.0, 0.25, 9.0]);
}

#[test]
fn results_are_printed_by_their_declared_types() {
    let declarations = "struct Item { float2 at; int id; bool on; uint2x2 m; half pair[2];
            uint low : 4; int high : 4; };
        StructuredBuffer<Item> given; RWStructuredBuffer<Item> items;
        RWBuffer<int> numbers; RWByteAddressBuffer raw; RWTexture2D<float2> image;
        AppendStructuredBuffer<float> kept;";
    let body = "Item item = given[0]; item.m._12 += 10; items[0] = item;
        for (int i = 0; i < 9; i++) numbers[i] = -i;
        raw.Store(4, 255); image[uint2(1, 0)] = float2(0.1, 1e20); kept.Append(3);";
    let kernel = kernel(declarations, 1, body);
    let item = Number::parse_list("{ (1.5f, 2), -3, true, [1..5], 0.5, 8, 0xe7 }").unwrap();
    let dispatch = kernel.dispatch().groups(1, 1, 1).set("given", item);
    let dispatch = dispatch.size("image", [2, 1]).words("raw", Words::Hex);
    let printed = "\
items: RWStructuredBuffer<Item>, 1 element
  [0] { at: (1.5, 2.0), id: -3, on: true, m: ((1, 12), (3, 4)), pair: [0.5, 8.0], low: 7, high: -2 }
numbers: RWBuffer<int>, 9 elements
  [0] 0, -1, -2, -3, -4, -5, -6, -7
  [8] -8
raw: RWByteAddressBuffer, 2 words
  [0] 0x00000000, 0x000000ff
image: RWTexture2D<float2>, 2 x 1
  [0, 0] (0.0, 0.0)
  [1, 0] (0.1, 1e20)
kept: AppendStructuredBuffer<float>, 1 element, counter 1
  [0] 3.0
";
    assert_eq!(dispatch.run().unwrap().to_string(), printed);
}

#[test]
fn a_buffer_without_a_size_has_an_element_for_each_thread_and_grows() {
    let body = "uint len, stride; b.GetDimensions(len, stride); if (id.x == 0) b[20] = len;";
    let kernel = kernel("RWStructuredBuffer<uint2> b;", 4, body);
    let values = kernel
        .dispatch()
        .groups(3, 1, 1)
        .run()
        .unwrap()
        .get::<u32>("b");
    assert_eq!(values, [&[0; 40][..], &[12, 12]].concat());

    let far = crate::kernel("RWBuffer<uint> b;", 1, "b[id.x - 1] = 1;");
    assert_has(far.dispatch().run().unwrap_err(), "grows only to 64 MiB");
}

#[test]
fn words_arrays_counters_and_sizes() {
    let declarations = "ByteAddressBuffer raw; Buffer<uint> ones;
        Buffer<float> parts[] : register(t0, space1);
        ConsumeStructuredBuffer<uint> stack; RWByteAddressBuffer o;";
    let body = "o.Store<float>(0, raw.Load<float>(0) + raw.Load<int>(4) + parts[7][0]);
        o.Store<float>(4, ones[99] + stack.Consume());";
    let kernel = kernel(declarations, 1, body);
    let dispatch = kernel
        .dispatch()
        .set("raw", [Number::from(0.5), Number::from(-2)])
        .set_bytes("parts[7]", &10f32.to_le_bytes())
        .set("ones", [1])
        .size("ones", [100])
        .set("stack", [10, 20, 30]);
    let outputs = dispatch.run().unwrap();
    assert_eq!(outputs.get::<f32>("o"), [8.5, 31.0]);
    assert_eq!(outputs.counter("stack"), 2);
}

#[test]
fn a_sampler_is_set_or_static_or_linear() {
    let declarations = "Texture2D<float> t; SamplerState a, b; SamplerState c : register(s5);
        RWBuffer<float> o;
        [RootSignature(\"DescriptorTable(SRV(t0), UAV(u0)), DescriptorTable(Sampler(s0), \
        Sampler(s1)), StaticSampler(s5, filter = FILTER_MIN_MAG_MIP_POINT)\")]";
    let body = "o[0] = t.SampleLevel(a, 0.5, 0); o[1] = t.SampleLevel(b, 1.9, 0);
        o[2] = t.SampleLevel(c, 1.3, 0);";
    let kernel = kernel(declarations, 1, body);
    let dispatch = kernel
        .dispatch()
        .groups(1, 1, 1)
        .size("t", [2, 1])
        .set("t", [10, 20]);
    let outputs = dispatch
        .sampler("b", Filter::Nearest, Address::Mirror)
        .run();
    assert_eq!(outputs.unwrap().get::<f32>("o"), [15.0, 10.0, 10.0]);
}

fn encode(colour: png::ColorType, depth: png::BitDepth, bytes: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == png::ColorType::Indexed {
        encoder.set_palette(&[0, 0, 0, 255, 51, 0][..]);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(bytes)
        .unwrap();
    file
}

#[test]
fn every_kind_of_png_is_read_and_the_groups_cover_it() {
    use png::{BitDepth::*, ColorType::*};
    let kernel = kernel(
        "Texture2D t; RWTexture2D<float4> o;",
        1,
        "o[id.xy] = t[id.xy];",
    );
    for (colour, depth, bytes, second) in [
        (
            Rgba,
            Eight,
            &[0, 0, 0, 0, 255, 51, 0, 102][..],
            [255, 51, 0, 102],
        ),
        (Rgb, Eight, &[0, 0, 0, 255, 51, 0], [255, 51, 0, 255]),
        (Grayscale, Sixteen, &[0, 0, 51, 51], [51, 51, 51, 255]),
        (GrayscaleAlpha, Eight, &[0, 0, 51, 102], [51, 51, 51, 102]),
        (Grayscale, One, &[0b0100_0000], [255; 4]),
        (Indexed, Eight, &[0, 1], [255, 51, 0, 255]),
    ] {
        let file = encode(colour, depth, bytes);
        let outputs = kernel.dispatch().set_png("t", &file).run().unwrap();
        let floats = second.map(|channel: u8| f32::from(channel) / 255.0);
        assert_eq!(outputs.get::<f32>("o")[4..], floats, "{colour:?}");

        let saved = std::io::Cursor::new(outputs.png("o").unwrap());
        let mut pixels = [0; 8];
        let mut reader = png::Decoder::new(saved).read_info().unwrap();
        reader.next_frame(&mut pixels).unwrap();
        assert_eq!(pixels[4..], second);
    }
}

#[test]
#[cfg(feature = "wgsl")]
fn wgsl_has_its_types_and_its_number_of_workgroups() {
    let source = "struct Params { offset: vec2f, scale: f32 }
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> points: array<vec3f>;
        @compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u) {
            points[id.x] = vec3f(params.scale, f32(count.x), f32(arrayLength(&points)));
        }";
    let kernel = compile("a.wgsl", source, &[]).unwrap();
    let mistake = kernel.dispatch().set("size", [1]).run().unwrap_err();
    assert_has(mistake, "it has offset, scale, points");
    let outputs = kernel
        .dispatch()
        .groups(2, 1, 1)
        .set("params.scale", [5])
        .run();
    assert_has(
        outputs.unwrap(),
        "2 elements\n  [0] (5.0, 2.0, 2.0)\n  [1] (5.0, 2.0, 2.0)\n",
    );
}

#[test]
fn a_mistake_is_named() {
    let declarations = "float2 scale; StructuredBuffer<uint3> b; Texture2D t; RWBuffer<float> o;";
    let kernel = kernel(declarations, 1, "o[0] = scale.x + b[0].x + t[id.xy].x;");
    type Mistake = fn(Dispatch) -> Dispatch;
    let cases: [(Mistake, &str); 12] = [
        (
            |it| it.set("scal", [1]),
            "'scal': the shader uses nothing of that name; it has scale, b,",
        ),
        (
            |it| it.set("scale", [1]),
            "it takes 2 numbers, but is given 1",
        ),
        (
            |it| it.set("b", [1, 2]),
            "3 numbers for each element, but is given 2",
        ),
        (|it| it.set("b", [1.5; 3]), "1.5 is no uint"),
        (|it| it.set("b", [-1; 3]), "-1 is no uint"),
        (
            |it| it.set("b", 0..6).size("b", [3]),
            "it has 3 elements, which the 2",
        ),
        (
            |it| it.set_bytes("b", &[0; 13]),
            "12 bytes for each element",
        ),
        (
            |it| it.size("t", [4]),
            "the size of a Texture2D is 2 numbers",
        ),
        (|it| it.size("t", [u32::MAX; 2]), "the limit of 1 GiB"),
        (
            |it| it.set_png("t", b"GIF89a, not a PNG"),
            "the PNG file cannot be read",
        ),
        (|it| it.words("b", Words::Float), "it has a declared type"),
        (|it| it.groups(0, 1, 1), "from 1 to 65535 groups"),
    ];
    for (mistake, wanted) in cases {
        assert_has(mistake(kernel.dispatch()).run().unwrap_err(), wanted);
    }
    let pixel = compile("a.hlsl", "void main() {}", &["-T", "ps_6_0"]);
    assert_has(pixel.unwrap_err(), "only a compute shader");
}
