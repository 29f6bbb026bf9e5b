// compile: -T ps_6_0 -E pixelMain
// compile: -T vs_6_0 -E vertexMain
[[vk::input_attachment_index(0)]] SubpassInput Colour : register(t0);
[[vk::input_attachment_index(2)]] SubpassInput<int2> Words : register(t1);
[[vk::input_attachment_index(3)]] SubpassInputMS<float3> Samples : register(t2);

float4 vertexMain(float2 corner : POSITION) : SV_Position { return float4(corner, 0, 1); }

float4 pixelMain(float4 position : SV_Position) : SV_Target {
  if (position.x > 1) {
    CALLS;
  }
  return 0;
}
