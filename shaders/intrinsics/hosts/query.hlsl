// compile: -T cs_6_5
RaytracingAccelerationStructure Scene : register(t0);
RayDesc ray(float3 origin, float near, float3 direction, float far) {
  RayDesc made = { origin, near, direction, far };
  return made;
}

[numthreads(1, 1, 1)]
void main() {
  RayQuery<RAY_FLAG_FORCE_NON_OPAQUE> query;
  CALLS;
}
