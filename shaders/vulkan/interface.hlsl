// Its descriptors, layouts and locations are compared with DXC's.
struct Light { float3 direction; float4x3 turn; float2 falloff[2]; bool is_on; };
struct Draw { uint first; float2 shift; };
struct Vertex { float4 position : SV_Position; float2 uv : UV; nointerpolation uint id : ID; };

cbuffer Frame : register(b3, space1) { Light Sun; float Time; };
tbuffer Colours { float4 Tint; };
[[vk::push_constant]] Draw Pushed;
[[vk::constant_id(4)]] const float Scale = 2;
StructuredBuffer<Light> Lights;
AppendStructuredBuffer<uint> Seen;
RWTexture2D<float2> Motion : register(u7);
Texture2D Images[2];
SamplerState Smooth;

Vertex vertexMain(float3 position : POSITION, float2 uv : UV, uint id : ID) {
  Vertex vertex = { mul(Sun.turn, position) * Scale, uv + Pushed.shift, id };
  return vertex;
}

float4 pixelMain(Vertex vertex) : SV_Target1 {
  Seen.Append(vertex.id);
  Motion[uint2(vertex.position.xy)] = Lights[vertex.id].falloff[1] * Time;
  return Tint * Images[0].Sample(Smooth, vertex.uv) * Images[1].Sample(Smooth, vertex.uv);
}
