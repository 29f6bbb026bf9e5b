cbuffer Shading : register(b0) { uint alpha; };

float4 main(float4 position : SV_Position, nointerpolation uint2 numbers : NUMBERS) : SV_Target
{
    return float4(numbers, position.w, alpha) / 255;
}
