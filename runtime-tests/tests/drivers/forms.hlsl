// Where two forms are valid, a driver gets the one that DXC writes.

// === -T ps_6_0 -Gis
// both 1x !dx.precise.*; Sqrt
// both 0x !dx.precise.*; (Sample|BufferStore|StoreOutput)
Texture2D<float> Image;
SamplerState Filter;
RWBuffer<float> Out;
float main(float2 at : AT) : SV_Target { Out[0] = at.x; return sqrt(Image.Sample(Filter, at)); }

// === -T ps_6_0
// both 0x icmp \w+ i1
float main(float2 at : AT) : SV_Target { return (at.x > 0) == (at.y > 0) ? 2 : at.x; }

// === -T cs_6_2
// both 0x 64-Bit integer
// both 1x i32 5, i32 7, i32 undef, i32 undef, i8 3
RWStructuredBuffer<uint64_t> Out;
[numthreads(1, 1, 1)] void main() { Out[0] = 0x700000005ull; }

// === -T ms_6_5
// both 1x emitIndices\(i32 169, i32 0, i32 1, i32 0, i32 0\)
struct End { float4 position : SV_Position; };
[outputtopology("line")] [numthreads(2, 1, 1)]
void main(uint lane : SV_GroupIndex, out vertices End ends[2], out indices uint2 lines[1]) {
  SetMeshOutputCounts(2, 1);
  ends[lane].position = lane;
  lines[0] = uint2(1, 0);
}

// === -T lib_6_6
// both 1x IgnoreHit\(\)\s+unreachable
// both 1x !dx.typeAnnotations =
// both 0x dxrPayloadAnnotations
struct [raypayload] Ray { float shade : read(caller) : write(anyhit); };
[shader("anyhit")] void cut(inout Ray ray, BuiltInTriangleIntersectionAttributes hit) {
  if (hit.barycentrics.x > 0.5) IgnoreHit();
  ray.shade = 1;
}

// === -T lib_6_7
// both 1x !dx.dxrPayloadAnnotations =
struct [raypayload] Ray { float shade : read(caller) : write(miss); };
[shader("miss")] void sky(inout Ray ray) { ray.shade = 1; }

// === -T lib_6_7 -disable-payload-qualifiers
// both 0x dxrPayloadAnnotations
struct [raypayload] Ray { float shade : read(caller) : write(miss); };
[shader("miss")] void sky(inout Ray ray) { ray.shade = 1; }

// === -T vs_6_0 -O0
// both 0x i32 0, i64 1\}
float4 main(float4 at : AT) : SV_Position { return at; }

// === -T vs_6_0 -Od
// both 1x i32 0, i64 1\}
float4 main(float4 at : AT) : SV_Position { return at; }

// === -T vs_6_0 -Zi -Qembed_debug -D SCALE=3
// both 1x !"-D", !"SCALE=3"
float4 main(float4 at : AT) : SV_Position { return at * SCALE; }

// === -T vs_6_0
// both 1x uint plain;
// both 3x  int (negative|scoped|fixed);
// both 1x \} Base;
enum Plain { Zero };
enum Negative { Below = -1 };
enum class Scoped { Zero };
enum Fixed : int { Naught };
namespace parts { template <typename T> struct Base { T first; }; }
struct Derived : parts::Base<float> { float second; };
cbuffer Kinds { Plain plain; Negative negative; Scoped scoped; Fixed fixed; Derived derived; };
float4 main() : SV_Position { return derived.second; }
