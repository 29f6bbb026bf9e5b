// Its descriptors, layouts and locations are compared with DXC's.
namespace scene {
struct Id { uint bits; };
template <typename T> struct Range {
  struct End { T at; };
  End ends[2];
};
struct Draw { uint first; float2 shift; };
}
struct Light { float3 direction; float4x3 turn; float2 falloff[2]; bool is_on; scene::Range<scene::Id> ids; };
struct Bend { float2 steps[2]; float2 rest; };
struct Vertex { float4 position : SV_Position; float2 uv : UV; nointerpolation uint id : ID; };

cbuffer Frame : register(b3, space1) { Light Sun; float Time; };
tbuffer Colours { float4 Tint; };
[[vk::push_constant]] scene::Draw Pushed;
[[vk::constant_id(4)]] const float Scale = 2;
StructuredBuffer<Light> Lights;
ConsumeStructuredBuffer<uint64_t> Unseen;
AppendStructuredBuffer<uint64_t> Seen;
StructuredBuffer<min16float2> Rough;
RWTexture2D<float2> Motion : register(u7);
Texture2D Images[2];
SamplerState Smooth;

Vertex vertexMain(float3 position : POSITION, float2 uv : UV, Bend bend : BEND, uint id : ID) {
  Vertex vertex = { mul(Sun.turn, position) * Scale, uv + Pushed.shift + bend.steps[1] + bend.rest, id };
  return vertex;
}

float4 pixelMain(Vertex vertex) : SV_Target1 {
  Seen.Append(Unseen.Consume());
  Motion[uint2(vertex.position.xy)] = Lights[vertex.id].falloff[1] * Time + Rough[0];
  return Tint * Images[0].Sample(Smooth, vertex.uv) * Images[1].Sample(Smooth, vertex.uv);
}
