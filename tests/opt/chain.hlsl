// Tests of one value become one switch.
// opt --passes=chain -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  uint a = 0, b = 0;
  if (lane == 1) a = o.Load(0);
  else if (lane == 5) b = o.Load(4);
  else if (lane != 7) a = b = 9;
  o.Store2(8, uint2(a, b));
}
