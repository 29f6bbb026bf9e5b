// compile: -T cs_6_8
[numthreads(LANES, 1, 1)]
void main(uint lane : SV_GroupIndex) {
  CALLS;
}
