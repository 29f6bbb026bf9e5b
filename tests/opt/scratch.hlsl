// No copy of a constant buffer is left, nor a constant column of an array, nor a member of groupshared memory that nothing reads.
// opt --passes=simplify,mirror,sweep,clean -- -T cs_6_0
struct Table { float2x4 turns[20]; };
struct Bundle { SamplerState filter; Table table; };
struct Cached { uint used; uint spare; };
ConstantBuffer<Table> table;
groupshared Cached cached;
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint n : SV_GroupIndex) {
  Bundle bundle;
  bundle.table = table;
  const uint2 corners[2] = { uint2(n, 4), uint2(n + 1, 5) };
  if (n == 0) cached = o.Load<Cached>(0);
  GroupMemoryBarrierWithGroupSync();
  o.Store4(16 * n, uint4(bundle.table.turns[n][1].y, corners[n & 1], cached.used));
}
