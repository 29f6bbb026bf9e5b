// This and shade.hlsl both use b0, for different buffers.
cbuffer Placement : register(b0) { float w; };

void main(uint vertex : SV_VertexID, uint instance : SV_InstanceID,
          [[vk::location(5)]] uint tag : TAG, [[vk::location(2)]] float2 corner : POSITION,
          out float4 position : SV_Position, out nointerpolation uint2 numbers : NUMBERS)
{
    position = float4(corner * w, 0, w);
    numbers = uint2(vertex + tag, instance);
}
