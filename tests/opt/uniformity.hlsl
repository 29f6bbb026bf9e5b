// Disagreement spreads through operands, branches, loop exits and private memory.
// opt --print=uniformity -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  uint first = WaveReadLaneFirst(lane), trips = 0, chosen = 1, array[2] = { 1, 2 };
  if (lane > 3) chosen = group;
  [loop] while (trips < lane) trips++;
  array[lane & 1] = 5;
  o.Store4(4 * group, uint4(first + group, chosen, trips, array[group & 1]));
}
