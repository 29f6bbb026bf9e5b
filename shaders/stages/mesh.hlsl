#include "common.hlsli"

struct Payload
{
    uint meshlets[32];
};
groupshared Payload chosen;

[numthreads(32, 1, 1)]
void amplificationMain(uint lane : SV_GroupIndex, uint meshlet : SV_DispatchThreadID)
{
    bool visible = meshlet < count;
    if (visible)
        chosen.meshlets[WavePrefixCountBits(true)] = meshlet;
    DispatchMesh(WaveActiveCountBits(visible), 1, 1, chosen);
}

struct Primitive
{
    uint meshlet : MESHLET;
    bool hidden : SV_CullPrimitive;
};

[numthreads(3, 1, 1)]
[outputtopology("triangle")]
void meshMain(uint lane : SV_GroupIndex, uint group : SV_GroupID, in payload Payload sent,
              out vertices Vertex corners[3], out primitives Primitive faces[1], out indices uint3 triangles[1])
{
    SetMeshOutputCounts(3, 1);
    corners[lane] = shade(lane, sent.meshlets[group]);
    if (lane == 0)
    {
        triangles[0] = uint3(0, 1, 2);
        faces[0].meshlet = sent.meshlets[group];
        faces[0].hidden = false;
    }
}
