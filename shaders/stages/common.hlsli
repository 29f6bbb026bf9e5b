#pragma once

struct Light
{
    float3 direction;
    float power;
    float2x3 cookie;
};

cbuffer Frame : register(b0)
{
    float4x4 projection;
    Light lights[2];
    float1x3 tint;
    uint count;
};

struct Vertex
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    nointerpolation uint material : MATERIAL;
};

Vertex shade(float3 position, float2 uv)
{
    Vertex vertex;
    vertex.position = mul(projection, float4(position, 1));
    vertex.uv = mul(lights[count % 2].cookie, lights[0].direction) + uv * tint._m01;
    vertex.material = count;
    return vertex;
}
