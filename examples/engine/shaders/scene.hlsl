struct Palette
{
    float4 even;
    float4 odd;
};
ConstantBuffer<Palette> palette : register(b0);
[[vk::image_format("rgba8")]] RWTexture2D<unorm float4> canvas : register(u0);

// Paints a chequerboard.
[numthreads(8, 8, 1)]
void paint(uint2 texel : SV_DispatchThreadID)
{
    canvas[texel] = (texel.x + texel.y) % 2 ? palette.odd : palette.even;
}

struct Varyings
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD;
};
Texture2D picture : register(t0);
SamplerState nearest : register(s0);

Varyings vertex(float2 position : POSITION, float2 uv : TEXCOORD)
{
    Varyings result = { float4(position, 0, 1), uv };
    return result;
}

float4 pixel(Varyings input) : SV_Target
{
    return picture.Sample(nearest, input.uv);
}
