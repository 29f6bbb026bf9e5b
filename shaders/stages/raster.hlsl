#include "common.hlsli"

#define ROOT "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT), CBV(b0), CBV(b1), DescriptorTable(SRV(t0, numDescriptors = 5)), " \
             "StaticSampler(s0, filter = FILTER_ANISOTROPIC)"

namespace art
{
    Texture2D albedo[4];
}
class Material
{
    float4 color;
    uint flags : 4;
    uint layer : 28;
};
StructuredBuffer<Material> materials;
SamplerState smooth;
cbuffer Planes : register(b1)
{
    float4 water, mirror;
};

struct Glow
{
    float2 uv : GLOW;
};

[RootSignature(ROOT)]
[clipplanes(water, mirror)]
Vertex vertexMain(float3 position : POSITION, float2 uv : TEXCOORD, uint view : SV_ViewID)
{
    return shade(position + view, uv);
}

[maxvertexcount(4)]
[instance(2)]
void geometryMain(line Vertex ends[2], uint instance : SV_GSInstanceID, inout PointStream<Vertex> near, inout PointStream<Glow> far)
{
    near.Append(ends[instance]);
    if (ends[0].material > 1)
    {
        Glow glow = {ends[1].uv};
        far.Append(glow);
    }
}

[RootSignature(ROOT)]
float4 pixelMain(Vertex vertex, out float depth : SV_Depth) : SV_Target
{
    Material material = materials[vertex.material];
    depth = vertex.position.z;
    for (uint layer = 0; layer < material.layer; layer++)
    {
        if (WaveActiveAnyTrue(material.flags == layer))
            return art::albedo[NonUniformResourceIndex(layer)].Sample(smooth, vertex.uv);
    }
    return material.color * lights[1].power;
}
