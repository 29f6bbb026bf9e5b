GlobalRootSignature root = {"DescriptorTable(UAV(u0)), SRV(t0)"};
TriangleHitGroup solid = {"anyHit", "closestHit"};
RaytracingShaderConfig sizes = {16, 8};
RaytracingPipelineConfig depth = {1};

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> picture : register(u0);
float exposure;

struct [raypayload] Ray
{
    float4 color : read(caller) : write(closesthit, miss);
};

struct Sphere
{
    float2 uv;
};

float3 sky(float3 direction);

export float weigh(inout float weights[2], const float scales[2], Sphere sphere)
{
    weights[1] *= scales[0];
    return sphere.uv.x;
}

[shader("raygeneration")]
void generate()
{
    RayDesc ray = {float3(DispatchRaysIndex()), 0, float3(0, 0, 1), 100};
    Ray payload;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 1, 0, ray, payload);
    Sphere called = {payload.color.xy};
    CallShader(0, called);
    picture[DispatchRaysIndex().xy] = payload.color * exposure * called.uv.x;
}

[shader("intersection")]
void intersect()
{
    Sphere sphere = {ObjectRayOrigin().xy};
    ReportHit(RayTMin(), 0, sphere);
}

[shader("anyhit")]
void anyHit(inout Ray payload, BuiltInTriangleIntersectionAttributes hit)
{
    if (hit.barycentrics.x < 0.1)
        IgnoreHit();
}

[shader("closesthit")]
void closestHit(inout Ray payload, BuiltInTriangleIntersectionAttributes hit)
{
    payload.color = float4(mul(ObjectToWorld3x4(), float4(hit.barycentrics, 0, 1)), PrimitiveIndex());
}

[shader("miss")]
void miss(inout Ray payload)
{
    payload.color = float4(sky(WorldRayDirection()), 1);
}

[shader("callable")]
void call(inout Sphere sphere)
{
    sphere.uv = sphere.uv.yx;
}
