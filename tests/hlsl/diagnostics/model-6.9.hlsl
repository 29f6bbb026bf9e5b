// === -T ps_6_8
float main() : SV_Target { vector<float, 5> v = 1; return v[0]; }
// === -T ps_6_9 -spirv
float main() : SV_Target { vector<float, 5> v = 1; return v[0]; }
// === -T ps_6_9
cbuffer Constants { vector<float, 5> weights; };
Buffer<vector<float, 8> > typed;
static vector<float, 1025> too_long;
float main(vector<float, 6> input : INPUT) : SV_Target { return input[0]; }
// === -T ps_6_9
float main(float x : X) : SV_Target { vector<float, 5> v = x; return v.x; }
// === -T lib_6_8
[shader("raygeneration")] void main() { dx::MaybeReorderThread(1, 1); }
// === -T lib_6_9
struct [raypayload] Payload { float x : read(caller) : write(miss); };
[shader("miss")] void main(inout Payload payload) { dx::MaybeReorderThread(1, 1); payload.x = 1; }
// === -T lib_6_9
RWStructuredBuffer<dx::HitObject> hits;
groupshared dx::HitObject shared_hit;
dx::HitObject uniform_hit;
[shader("raygeneration")] void main() { hits[0] = uniform_hit; }
// === -T cs_6_9
RaytracingAccelerationStructure scene;
[numthreads(1, 1, 1)] void main() {
  RayQuery<RAY_FLAG_FORCE_OMM_2_STATE, RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS> allowed;
  RayQuery<RAY_FLAG_FORCE_OMM_2_STATE> forgotten;
}
// === -T cs_6_8
reordercoherent RWByteAddressBuffer early;
[numthreads(1, 1, 1)] void main() { early.Store(0, 1); }
