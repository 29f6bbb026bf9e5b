// Neighbouring accesses merge, a store is forwarded up to a barrier, and an overwritten one goes.
// opt --passes=simplify,forward,clean -- -T cs_6_6
ByteAddressBuffer i;
RWByteAddressBuffer o;
groupshared uint tile[64];
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  tile[lane] = 1;
  tile[lane] = i.Load(8 * lane);
  uint before = tile[lane] + i.Load(8 * lane + 4);
  GroupMemoryBarrierWithGroupSync();
  uint after = tile[lane];
  o.Store(8 * lane, before);
  o.Store(8 * lane + 4, after);
}
