// Run on seeded inputs, as SPIR-V and as DXC's DXIL. Some resources have registers, and some have none.
struct Vertex { float4 position : SV_Position; float2 uv : UV; };

float4x4 Turn;
Texture2D Images[2] : register(t3, space1);
SamplerState Smooth[2];
AppendStructuredBuffer<float4> Results;

Vertex vertexMain(float4 position : POSITION, float2 uv : UV) {
  Vertex vertex = { mul(Turn, position), uv.yx };
  return vertex;
}

float4 pixelMain(Vertex vertex) : SV_Target {
  return mul(Turn, Images[1].Sample(Smooth[1], vertex.uv)) * vertex.position.w;
}

[numthreads(1, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID) {
  if (all(id == 0)) Results.Append(mul(Turn, Images[0][uint2(2, 3)]));
}
