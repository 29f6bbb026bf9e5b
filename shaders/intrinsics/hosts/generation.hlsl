// compile: -T lib_6_9
struct [raypayload] Payload { float weight : read(caller, closesthit) : write(caller, closesthit); };
struct Attributes { float weight; };
RaytracingAccelerationStructure Scene : register(t0);
RayDesc ray(float3 origin, float near, float3 direction, float far) {
  RayDesc made = { origin, near, direction, far };
  return made;
}

[shader("raygeneration")] void main() {
  const RayDesc aim = ray(DispatchRaysIndex(), 0, float3(0, 0, 1), 100);
  Payload payload = { 1 };
  dx::HitObject hit = dx::HitObject::TraceRay(Scene, 0, 1, 0, 1, 0, aim, payload);
  RayQuery<RAY_FLAG_NONE> query;
  query.TraceRayInline(Scene, 0, 1, aim);
  query.Proceed();
  CALLS;
}
