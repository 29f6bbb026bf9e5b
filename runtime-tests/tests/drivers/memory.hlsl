// === -T cs_6_0
// both 0x = getelementptr inbounds .*addrspace\(3\)
// both 2x = getelementptr \[
groupshared uint one[1], many[8];
RWBuffer<uint> Out;
[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) {
  one[lane] = lane;
  many[lane + 1] = 1;
  GroupMemoryBarrierWithGroupSync();
  Out[lane] = one[0] + many[2];
}

// === -T cs_6_0
// 0x internal global
// 1x alloca \[3 x i32\]
static uint counts[3] = { 4, 5, 6 };
RWBuffer<uint> Out;
[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) { Out[lane] = ++counts[lane % 3] + counts[1]; }

// === -T cs_6_7 -res-may-alias
// both 2x call .*rawBufferLoad
// both 2x call .*textureLoad
// both 2x call .*sampleLevel
StructuredBuffer<float> In;
Texture1D<float> Image;
SamplerState Filter;
RWStructuredBuffer<float> Out;
float gather() { return In[0] + Image[0] + Image.SampleLevel(Filter, 0.5, 0); }
[numthreads(1, 1, 1)] void main() { Out[0] = gather(); Out[1] = gather(); }

// === -T cs_6_7 -res-may-alias
// 1x (?s)call [^\n]*rawBufferLoad.*call [^\n]*rawBufferStore.*call [^\n]*rawBufferStore
// 0x (?s)call [^\n]*rawBufferStore.*call [^\n]*rawBufferLoad
struct Pair { uint values[2]; };
StructuredBuffer<Pair> In;
RWByteAddressBuffer Out;
[numthreads(1, 1, 1)] void main() { Pair copy = In[0]; Out.Store(0, 1); Out.Store(64, copy.values[0]); }

// === -T cs_6_6
// 7x ResourceProperties \{ i32 20491,
// 1x ResourceProperties \{ i32 4107,
struct Flags { globallycoherent RWByteAddressBuffer coherent; RWByteAddressBuffer plain; };
RWByteAddressBuffer entry(uint index) { return ResourceDescriptorHeap[index]; }
void signal(globallycoherent RWByteAddressBuffer buffer) { buffer.Store(0, 1); }
[numthreads(2, 1, 1)] void main(uint lane : SV_GroupIndex) {
  Flags assigned;
  assigned.coherent = ResourceDescriptorHeap[0];
  assigned.coherent.Store(0, 1);
  Flags listed = { entry(1), entry(2) };
  listed.coherent.Store(0, 1);
  listed.plain.Store(0, 1);
  globallycoherent RWByteAddressBuffer pair[2] = { entry(3), entry(4) };
  pair[1].Store(0, 1);
  pair[lane].Store(4, 1);
  globallycoherent RWByteAddressBuffer returned = entry(5);
  returned.Store(0, 1);
  signal(entry(6));
  if (lane) assigned.coherent = entry(7);
  assigned.coherent.Store(8, 1);
}
