// A library with each stage that validator 1.9 wants described in RDAT. Two shaders have equal records.
RWByteAddressBuffer Out;
struct Vertex { float4 position : SV_Position; float2 uv[2] : UV3; nointerpolation uint id : ID; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 extra : EXTRA; };
struct Payload { uint3 ids; };
groupshared Payload payload;
groupshared min16float weights[5];

[shader("vertex")] Vertex vertexMain(float3 p : POSITION, uint id : SV_VertexID, uint view : SV_ViewID) {
  Vertex vertex = (Vertex)p.y;
  vertex.uv[id & 1] = view;
  return vertex;
}

[shader("pixel")] float4 pixelMain(Vertex vertex, uint index : SV_SampleIndex, out float depth : SV_Depth) : SV_Target1 {
  depth = vertex.uv[index].y;
  return vertex.position;
}

[shader("pixel")] void emptyMain() {}

Patch factors(InputPatch<Vertex, 4> points) { return (Patch)points[1].position.x; }

[shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
Vertex hullMain(InputPatch<Vertex, 4> points, uint id : SV_OutputControlPointID) { return points[id]; }

[shader("domain")] [domain("tri")]
Vertex domainMain(Patch patch, OutputPatch<Vertex, 3> points, float3 at : SV_DomainLocation) {
  return (Vertex)(points[0].position.x * at.x + patch.extra.z);
}

[shader("geometry")] [maxvertexcount(7)]
void geometryMain(triangle Vertex corners[3], inout LineStream<Vertex> strip) {
  strip.Append(corners[0]);
  strip.Append(corners[2]);
}

[shader("compute")] [numthreads(8, 2, 1)] void computeMain(uint id : SV_GroupIndex) {
  weights[id] = (min16float)id;
  GroupMemoryBarrierWithGroupSync();
  Out.Store(0, Out.Load<vector<float, 6> >(32) * weights[id / 2]);
}

[shader("compute")] [numthreads(4, 1, 1)] void firstTwin() { Out.Store(0, 1); }
[shader("compute")] [numthreads(4, 1, 1)] void secondTwin() { Out.Store(0, 2); }

[shader("amplification")] [numthreads(4, 1, 1)] void amplificationMain() {
  payload.ids = 1;
  DispatchMesh(1, 1, 1, payload);
}

struct Primitive { uint tag : TAG; bool isCulled : SV_CullPrimitive; };

[shader("mesh")] [numthreads(3, 1, 1)] [outputtopology("triangle")]
void meshMain(uint id : SV_GroupIndex, in payload Payload given, out vertices Vertex corners[3],
              out indices uint3 triangles[1], out primitives Primitive faces[1]) {
  SetMeshOutputCounts(3, 1);
  corners[id] = (Vertex)given.ids.y;
  triangles[0] = uint3(0, 1, 2);
  faces[0] = (Primitive)id;
}

[shader("raygeneration")] void generationMain() { Out.Store(0, 3); }
