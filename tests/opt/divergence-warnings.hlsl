// Only the barrier and the derivative under a varying condition are reported.
// opt --passes=lint -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  if (group > 2) GroupMemoryBarrierWithGroupSync();
  if (lane > 2) GroupMemoryBarrierWithGroupSync();
  if (group > 3) o.Store(0, ddx(float(lane)));
  if (lane > 3) o.Store(4, ddy(float(lane)));
}
