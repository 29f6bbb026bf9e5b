// === -T lib_6_3
#include "header.h"
// === -T lib_6_3
struct Light { float3 colour; float range; };
Texture2D albedo;
SamplerState linearClamp;
float4 slips(Light light, float2 uv) {
    float brightness = light.rnage;
    flaot3 tint = 1;
    float4 texel = albedo.Sampel(linearClamp, uv);
    return saturat(texel) * brigthness * tint.x;
}
// === -T lib_6_3
namespace a { static int count; }
namespace b { static int count; }
using namespace a;
using namespace b;
int ambiguous() { return count; }
int twice(int x) { int x; return x; }
static int new;
float16_t small;
vector<float, 8> wide;
template<typename T> T neverUsed(T value) { T copy = value; return cpoy; }
// === -T lib_6_3
void shade(int2 pixel) {}
void shade(uint2 pixel) {}
void shade(Texture2D image, out float result) { result = 0; }
template<typename T> T first(T pair) { return pair.first; }
void calls(float2 uv, Texture2D image) {
    shade(uv);
    shade(image);
    shade(image, uv.xx);
    cross(image, uv);
}
// === -T lib_6_3
template<typename T> T first(T pair) { return pair.first; }
int user() { return first(1); }
// === -T cs_6_0 -E mian
[numthreads(1, 1, 1)] void main() {}
// === -T cs_6_0
int even(int n);
int odd(int n) { return even(n - 1); }
int even(int n) { return odd(n - 1); }
[numthreads(1, 1, 1)] void main() { even(2); }
// === -T lib_6_3
namespace near { cbuffer Near { float depth; } }
namespace far { cbuffer Far { float depth; } }
Texture2D image;
int next(int x) { return x + 1; }
template <typename T> int value_of(int value = T::VALUE) { return value; }
template <typename T> int endless(int value = endless<T>()) { return value; }
template <typename T> struct Twice { struct Inner {}; };
namespace shapes { template <typename T> struct Square {}; }
template <typename T> struct shapes::Square {};
void misuse() {
    near::depth + depth;
    (1 + next)(2);
    image.operator+(1);
    value_of<int>();
    endless<int>();
}
