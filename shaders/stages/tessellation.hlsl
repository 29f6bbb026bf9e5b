#include "common.hlsli"

struct Point
{
    float3 position : POSITION;
};

struct Patch
{
    float edges[3] : SV_TessFactor;
    float inside : SV_InsideTessFactor;
    float2 centre : CENTRE;
};

Patch measure(InputPatch<Point, 3> before, OutputPatch<Point, 3> after)
{
    Patch patch;
    for (uint edge = 0; edge < 3; edge++)
        patch.edges[edge] = distance(before[edge].position, after[edge].position);
    patch.inside = count;
    patch.centre = after[0].position.xy;
    return patch;
}

[shader("hull")]
[domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("measure")]
Point hullMain(InputPatch<Point, 3> points, uint index : SV_OutputControlPointID)
{
    Point moved = {points[index].position * 2};
    return moved;
}

[shader("domain")]
[domain("tri")]
Vertex domainMain(Patch patch, OutputPatch<Point, 3> points, float3 at : SV_DomainLocation)
{
    return shade(at.x * points[0].position + at.y * points[1].position + at.z * points[2].position, patch.centre);
}
