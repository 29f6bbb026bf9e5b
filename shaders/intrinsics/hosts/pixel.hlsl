// compile: -T ps_6_8
void main(float3 smooth : SMOOTH, float2x2 turn : TURN, nointerpolation int2 flat : FLAT) {
  CALLS;
}
