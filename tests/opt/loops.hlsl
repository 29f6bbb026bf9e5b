// A small loop is unrolled, one under [loop] is not, and tests move to the bottom.
// opt --passes=rotate,clean -- -T cs_6_6
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  uint sum = 0;
  for (uint i = 0; i < 2; i++) sum = sum * lane + group;
  [loop] for (uint j = 0; j < 2; j++) sum += o.Load(sum);
  for (uint k = 0; k < lane; k++) sum ^= WaveActiveSum(k);
  o.Store(0, sum);
}
