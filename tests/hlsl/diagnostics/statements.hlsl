// === -T lib_6_3
enum class Mode { Off, On };
struct Flags { uint low : 4; };
float4x4 world;
void expressions(Mode mode, Flags flags, float3 v, uint3 words) {
    float4 four = v;
    v.xx = 1;
    world[0] = 1;
    v = world[4].xyz + world[5];
    v = v > 0 ? 1 : 2;
    v = v && v;
    v = mode + 1;
    if (mode) {}
    v = sizeof(flags.low);
    v = ~v;
    words = AddUint64(words, words);
    v = dot2add(v.xy, v.xy, 0);
    v = float3(1, 2);
}
// === -T lib_6_3
void statements(int n) {
    [loop] [unroll] for (;;) {}
    [branch] [flatten] if (n) {}
    [noinline] n++;
    switch (n) { case 1: case 1: break; case n: break; }
    continue;
    int a = 1
    int b = (a + ;
    return a;
}
// === -T ps_6_0
cbuffer Placed { float a : packoffset(c0); float b; }
StructuredBuffer<row_major float2x2> ignored;
ByteAddressBuffer raw;
void forget(out float result) {}
float4 main(float4 colour : COLOR, int n : N) : SV_Target {
    float2 uv = colour;
    int whole = 1.5;
    n == 2;
    if (n = 3) {}
    if ((n = 4)) {}
    [unroll] if (n) whole /= n;
    [unroll(2.0)] for (int pass = 0; pass < 4; pass++) whole++;
    return whole % 0 + raw.Load<float2x2>(0)._11;
}
// === -T ps_6_0 -WX
// DXC has no such warning, so it does not fail the build.
StructuredBuffer<row_major float2x2> ignored;
#pragma dxc diagnostic ignored "-Wconversion"
float2 main(float4 colour : COLOR) : SV_Target { return colour; }
// === -T ps_6_0 -no-warnings
float main(int n : N) : SV_Target { if (n) return 1; }
// === -T ps_6_0 -Wno-return-type
float main(int n : N) : SV_Target { if (n) return 1; }
// === -T cs_6_7
[numthreads(1, 1, 1)] void main() { Barrier(ALL_MEMORY, DEVICE_SCOPE); }
// === -T ps_6_0
float main(int n : N) : SV_Target { return EvaluateAttributeCentroid(n); }
// === -T cs_6_0
groupshared RWBuffer<int> buffer;
[numthreads(1, 1, 1)] void main() { buffer[0] = 1; }
// === -T ps_6_0
#pragma pack_matrix(row_major)
static const float2x2 transposed_by_dxc = float2x2(1, 2, 3, 4);
static const float2x2 in_braces = { 1, 2, 3, 4 };
float2 main(float2 v : V) : SV_Target {
    const float2x2 not_constant = float2x2(v, 3, 4);
    return mul(transposed_by_dxc + in_braces + not_constant, v);
}
// === -T ps_6_0
int main(int n : N) : SV_Target { int sum = 1; [unroll] for (int i = 0; i < n; i++) sum *= n; return sum; }
// === -T ps_6_0
int main(int n : N) : SV_Target { int sum = 1; [unroll] for (int i = n; i < n + 3; i += 2) sum *= n; return sum; }
// === -T ps_6_0 -HV 2016
int main(int n : N) : SV_Target { int sum = 1; [unroll] for (int i = 0; i < n; i++) sum *= n; return sum; }
