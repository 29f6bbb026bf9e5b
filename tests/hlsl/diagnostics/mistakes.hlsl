// === -T ps_6_0
const float PI = 3.14;
groupshared float counter = 1;
enum Light { Sun, Spot, Area };
[[nodiscard]] float measure(float x) { return x; }
float4 main(float x : X, uint n : N) : SV_Target {
  float3 colour = (1, 0, 0);
  if (n & 1 == 0) x++;
  if (x > 1);
  for (uint i = 0; i < n; i++);
    x *= 2;
  if (n > 1) if (n > 2) x = 1; else x = 2;
  x + 1;
  normalize(colour);
  measure(x);
  x != 2;
  n = n << 1 + n;
  int narrow = 0x100000001;
  x += 1e50f;
  switch ((Light)n) { case Sun: x = 0; break; case Spot: break; }
  return float4(colour, x * PI + n + narrow);
}
// === -T ps_6_0 -WX
static const float PI = 3.14;
enum Light { Sun, Spot, Area };
[[nodiscard]] float measure(float x) { return x; }
#define CHECK(x)
float4 main(float x : X, uint n : N) : SV_Target {
  float3 colour = float3(1, 0, 0);
  if ((n & 1) == 0) x++;
  if (x > 1) CHECK(x);
  if (n > 1) { if (n > 2) x = 1; else x = 2; }
  (void)measure(x);
  n = n << (1 + n);
  int bits = 0xFFFFFFFF;
  switch ((Light)n) { case Sun: x = 0; break; default: break; }
  float later;
  if (n > 3) later = x;
  if (n > 4) x += later;
  return float4(colour, x * PI + n + bits);
}
// === -T ps_6_0
float4 main(float x : X) : SV_Target {
  float sum;
  sum += x;
  return sum;
}
// === -T ps_6_0
void main(float x : X, out float4 colour : SV_Target) { colour.rgb = x; }
// === -T ps_6_0
struct Light { float3 colour; }
float4 main() : SV_Target { return 0; }
// === -T ps_6_0
float shade(float x) {
  if (x > 0) {
    x = 1;
  return x;
}
float4 main() : SV_Target { return shade(1); }
// === -T ps_6_0 -I shared -I engine/shaders
#include "missing.h"
// === -T vs_6_0
float4x4 projection;
float4 main(float4 position : POSITION) : SV_Position { return projection * position; }
// === -T ps_6_2 -enable-16bit-types -WX
float4 main(float3 x : X) : SV_Target {
  auto copy = x;
  const auto half_one = 1.0f16;
  auto wide = 1.0f64;
  float sized[sizeof(copy) == 12 && sizeof(half_one) == 2 && sizeof(wide) == 8 && sizeof(1.0f32) == 4 ? 1 : -1] = { 1 };
  return float4(copy, half_one + sized[0] + isnormal(x.x));
}
// === -T ps_6_0
float4 main() : SV_Target {
  auto nothing;
  return 0;
}
