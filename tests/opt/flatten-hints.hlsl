// A uniform branch stays round real work, and attributes overrule the cost.
// opt --passes=flatten -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  uint a = lane, b = lane, c = lane, d = lane;
  if (lane > 1) a = (a * 3 + 1) ^ 5;
  if (group > 1) b = (b * 7 + 2) ^ 9;
  [branch] if (lane > 2) c = 0;
  [flatten] if (group > 2) d = asuint(acos(d));
  o.Store4(0, uint4(a, b, c, d));
}
