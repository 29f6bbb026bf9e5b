// Reordering puts the lanes into new waves. So the second sum and the second index are not the first ones, nothing
// crosses the call, and what one wave agreed on may vary within another.
// opt --print=uniformity -- -T lib_6_9
reordercoherent RWByteAddressBuffer o;
[shader("raygeneration")] void main() {
  const uint ray = DispatchRaysIndex().x;
  const uint before = WaveActiveSum(ray) + WaveGetLaneIndex() + o.Load(0);
  dx::MaybeReorderThread(ray, 4);
  o.Store2(8 * ray, uint2(before, WaveActiveSum(ray) + WaveGetLaneIndex() + o.Load(0)));
}
