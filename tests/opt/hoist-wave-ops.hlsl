// Twins merge across the uniform branch only. Pure work leaves both branches and the loop.
// opt --passes=hoist --remarks -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  if (group > 1) o.Store(0, WaveActiveSum(lane)); else o.Store(4, WaveActiveSum(lane));
  if (lane > 1) o.Store(8, WaveActiveMax(lane * 3)); else o.Store(12, WaveActiveMax(lane * 3));
  [loop] for (uint i = 0; i < lane; i++) o.Store(16, WaveActiveMin(lane) + (group ^ 5));
}
