// A loop whose results are unused goes, unless it may be waiting for another thread.
// opt --passes=clean -- -T cs_6_6
globallycoherent RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex) {
  for (uint bits = lane; bits != 0; bits &= bits - 1) {}
  while (o.Load(4) == 0) {}
  o.Store(0, lane);
}
