// What DXC writes and this compiler does not: vectors and aggregates in code, attributes of
// parameters, exact and non-wrapping operators, and every kind of debug node.
namespace scene {
enum class Kind { Point = -1, Spot = 2 };
struct Base { float3 position; };
struct Light : Base {
    Kind kind;
    row_major float2x3 shape;
    float glow(float by) { return position.x * by; }
};
}
template <typename T, int N> struct Few { T items[N]; };
typedef Few<int2, 3> Pairs;

cbuffer Frame : register(b1, space2) { scene::Light lights[2]; min16float tint; double precise_time; };
StructuredBuffer<Pairs> pairs;
RWByteAddressBuffer output;
Texture2DMS<unorm float4, 4> images[];
groupshared uint counters[4];
static const float3 corners[2] = { float3(1, 2.5, 1e-30), float3(0, -1, 3) };

[noinline] float4 mix(float4 value, inout float2x2 turn, out uint count) {
    turn = mul(turn, turn);
    count = 3;
    return value.wzyx + turn._m01;
}

export scene::Light first_light() { return lights[0]; }

[shader("compute")] [numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    float2x2 turn = float2x2(1, id, 3, 4);
    uint count, old;
    float4 sum = mix(images[NonUniformResourceIndex(id)].Load(0, 1), turn, count);
    [loop] for (int i = 0; i < int(id); i++) {
        switch (pairs[i].items[i].x) {
        case -1: sum.xyz += corners[i & 1]; break;
        case 7: InterlockedCompareExchange(counters[1], 1, count, old); count += old; break;
        default: InterlockedMax(counters[i], id); break;
        }
    }
    output.Store4(count, asuint(sum * lights[id].glow(tint) + float(precise_time)));
}
