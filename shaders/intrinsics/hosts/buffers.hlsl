// compile: -T cs_6_8
struct Item { uint id; float2 at; };
ByteAddressBuffer Raw : register(t0);
StructuredBuffer<Item> Items : register(t1);
Buffer<float2> Typed : register(t2);
RWByteAddressBuffer RWRaw : register(u0);
RWStructuredBuffer<Item> RWItems : register(u1);
RWBuffer<float2> RWTyped : register(u2);
AppendStructuredBuffer<int2> Queue : register(u3);
ConsumeStructuredBuffer<int2> Stack : register(u4);

// A place of each kind and type for atomics.
RWStructuredBuffer<int> Structured_int : register(u5);
RWStructuredBuffer<uint> Structured_uint : register(u6);
RWStructuredBuffer<float> Structured_float : register(u7);
RWStructuredBuffer<int64_t> Structured_int64_t : register(u8);
RWStructuredBuffer<uint64_t> Structured_uint64_t : register(u9);
RWBuffer<int> Typed_int : register(u10);
RWBuffer<uint> Typed_uint : register(u11);
groupshared int Shared_int[4];
groupshared uint Shared_uint[4];
groupshared float Shared_float[4];
groupshared int64_t Shared_int64_t[4];
groupshared uint64_t Shared_uint64_t[4];

[numthreads(LANES, 1, 1)]
void main(uint lane : SV_GroupIndex) {
  CALLS;
}
