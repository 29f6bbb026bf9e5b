// compile: -T lib_6_8
struct [raypayload] Payload { float weight : read(caller, anyhit, closesthit) : write(caller, anyhit, closesthit); };
struct Attributes { float weight; };
RaytracingAccelerationStructure Scene : register(t0);
RayDesc ray(float3 origin, float near, float3 direction, float far) {
  RayDesc made = { origin, near, direction, far };
  return made;
}

#if defined(CLOSEST_HIT)
[shader("closesthit")] void main(inout Payload payload, Attributes attributes)
#elif defined(ANY_HIT)
[shader("anyhit")] void main(inout Payload payload, Attributes attributes)
#else
[shader("intersection")] void main()
#endif
{
  CALLS;
}
