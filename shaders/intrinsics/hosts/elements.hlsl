// compile: -T ps_6_8
#define RESOURCES(T) Texture2D<T> Image_##T; RWBuffer<T> Typed_##T; RWStructuredBuffer<T> Structured_##T;
RESOURCES(int)
RESOURCES(float3)
RESOURCES(double2)
RESOURCES(uint64_t)
RESOURCES(min16float3)
#if __HLSL_ENABLE_16_BIT
RESOURCES(half4)
RESOURCES(int16_t2)
#endif
RWByteAddressBuffer Raw;

void main() {
  CALLS;
}
