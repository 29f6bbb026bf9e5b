// === -T lib_6_3
void a(in in float x) {}
void b(uniform out float x) {}
void c(nointerpolation centroid float x) {}
void d(out float x = 1) {}
void e(float x = 1); void e(float x = 1) {}
void f(inout vertices float4 x[3]) {}
export static void g() {}
float2x2 row_major h;
row_major float4 i;
[numthreads(1, 1, 1)] float j;
string k() { return "k"; }
// === -T lib_6_3
float a : register(t0);
float b : register(c0, space1);
Texture2D c : register(u0);
cbuffer D : register(ps, b0) { float d; }
cbuffer E { float3 e : packoffset(c0.z); }
struct F { float f : packoffset(c0); };
struct Mixed { float a; int b; };
Buffer<Mixed> g;
Buffer<float4x4> h;
ConstantBuffer<float4> i;
// === -T lib_6_3
interface Shape { float area; };
interface Solid : Shape {};
struct S {
    typedef int Index;
    static int count = 1;
    uint low : 40;
    uint high : 4 : HIGH;
    int operator+(int a, int b);
    int operator<<(int amount);
    void operator=(S other);
};
// === -T lib_6_8
[WaveSize(24)] void a() {}
[WaveSize(64, 32)] void b() {}
[WaveSize(32, 64, 16)] void c() {}
float height;
[clipplanes(height)] void d() {}
// === -T ps_6_0
[numthreads(1, 1, 1)] float4 main() : SV_Target { return 0; }
// === -T hs_6_0
struct Point { float4 position : POSITION; };
void factors(out float edges[2] : SV_TessFactor) { edges[0] = edges[1] = 1; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(2)]
[patchconstantfunc("factors")]
void main(inout InputPatch<Point, 2> points) {}
// === -T ps_6_0 -rootsig-define LAYOUT
// Less usual forms that are all legal.
#define LAYOUT DescriptorTable(SRV(t0))
struct Late;
typedef StructuredBuffer<Late> Lates;
struct Late { float value; };
Lates lates;
template<typename T> struct Box { T held; };
template<template<typename> class Holder> struct Outer { Holder<float> inner; };
void touch(float x) {}
void touch(out float x) { x = 0; }
_Static_assert(asuint(1.0f) == 0x3f800000 && 0x1.8p1 == 3, "bits");
float4 main() : SV_Target {
    Outer<Box> outer = { lates[0].value };
    touch(1.0f);
    return outer.inner.held * 1.xxxx.wzyx;
}
// === -T lib_6_7
struct Vertex { float4 position : SV_Position; };
void emit(TriangleStream<Vertex> stream) {}
void mesh(payload Vertex shared_data) {}
float loose : read(caller);
namespace inner { StateObjectConfig config = { 1 }; }
GlobalRootSignature signature = { "" };
template<int N> void sized() { int items[N]; }
template void sized<0>();
// === -T lib_6_3
float elsewhere();
static float early = elsewhere();
export float get() { return early; }
// === -T lib_6_3
RWByteAddressBuffer first;
static RWByteAddressBuffer chosen;
export void choose() { chosen = first; }
export void store() { chosen.Store(0, 1); }
