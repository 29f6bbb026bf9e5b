// Only the value that is not precise is reassociated.
// opt --passes=simplify,clean -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  float loose = (asfloat(lane) + 1) + 2;
  precise float exact = (asfloat(group) + 1) + 2;
  o.Store2(0, asuint(float2(loose, exact)));
}
