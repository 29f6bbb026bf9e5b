// === -T lib_6_3
typedef int Open[];
StructuredBuffer<Open> elements;
ByteAddressBuffer raw;
struct Holder { Open field; };
Open give();
void assign(inout int to[], int from[]) { to = from; }
int choose(bool which, int a[], int b[]) { return (which ? a : b)[0]; }
int flatten(int a[]) { return ((int2)a).y; }
int spread() { return ((Open)3)[1]; }
int load() { return raw.Load<Open>(0)[1]; }
// === -T vs_6_0
float4 main(float2 corners[] : CORNER) : SV_Position { return corners[1].xyxy; }
// === -T ps_6_0
void main(out float4 targets[] : SV_Target) { targets[1] = 1; }
// === -T gs_6_0
struct Vertex { float4 position : SV_Position; };
[maxvertexcount(1)] void main(triangle Vertex input[], inout PointStream<Vertex> output) { output.Append(input[2]); }
// === -T ms_6_5
struct Vertex { float4 position : SV_Position; };
[outputtopology("line")] [numthreads(1, 1, 1)]
void main(out vertices Vertex ends[2], out indices uint2 lines[]) { SetMeshOutputCounts(0, 0); }
// === -T hs_6_0
void factors(out float edges[] : SV_TessFactor) { edges[1] = 1; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(2)]
[patchconstantfunc("factors")] float4 main() : POINT { return 1; }
// === -T lib_6_3
export int exported(int a[]) { return a[1]; }
// === -T lib_6_3
int imported(int a[]);
export int caller() { int pair[2] = { 1, 2 }; return imported(pair); }
// === -T ps_6_0
int second(int pair[2]) { return pair[1]; }
int forward(int a[]) { return second(a); }
int main(int n : N) : SV_Target { int triple[3] = { n, n, n }; return forward(triple); }
// === -T ps_6_0
int gather(int a[]) { int b[] = { a, 5 }; return b[0]; }
int main(int n : N) : SV_Target { int pair[2] = { n, n }; return gather(pair); }
// === -T ps_6_0
struct Table { static int entries[]; };
int main(int n : N) : SV_Target { return Table::entries[n]; }
