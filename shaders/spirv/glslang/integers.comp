// Integer instructions at the edges of their ranges.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint results[64][48]; };

uint next = 0;
void put(uint value) { results[gl_LocalInvocationIndex][next++] = value; }
void put(int value) { put(uint(value)); }
void put(uvec2 value) { put(value.x); put(value.y); }

const int EDGES[8] = int[](0, 1, -1, 7, -13, 0x7FFFFFFF, int(0x80000001), 0x12345678);
const ivec2 FIELDS[8] = ivec2[](ivec2(0, 0), ivec2(0, 32), ivec2(31, 1), ivec2(4, 12), ivec2(0, 1), ivec2(16, 16), ivec2(32, 0), ivec2(3, 28));

void main() {
  int a = EDGES[gl_LocalInvocationIndex % 8], b = EDGES[gl_LocalInvocationIndex / 8];
  ivec2 field = FIELDS[gl_LocalInvocationIndex / 8];
  uint high, low;
  int signedHigh, signedLow;
  if (b != 0) { put(a / b); put(a % b); put(uint(a) / uint(b)); put(uint(a) % uint(b)); }
  put(uaddCarry(uint(a), uint(b), high)); put(high);
  put(usubBorrow(uint(a), uint(b), high)); put(high);
  umulExtended(uint(a), uint(b), high, low); put(high); put(low);
  imulExtended(a, b, signedHigh, signedLow); put(signedHigh); put(signedLow);
  put(bitfieldExtract(a, field.x, field.y)); put(bitfieldExtract(uint(a), field.x, field.y));
  put(bitfieldInsert(a, ~a * 3, field.x, field.y));
  put(bitfieldReverse(a)); put(bitCount(a)); put(findLSB(a)); put(findMSB(a)); put(findMSB(uint(a)));
  put(abs(a)); put(sign(a)); put(clamp(a, -5, 9)); put(min(uint(a), uint(b)));
  put(a >> (b & 31)); put(uint(a) >> (b & 31)); put(a << (b & 31));

  int64_t wide = int64_t(a) * int64_t(b) + int64_t(pack64(uvec2(a, b)));
  put(unpack32(uint64_t(wide >> (b & 63))));
  put(unpack32(uint64_t(sign(wide))));
  put(int(unpack16(wide).z));
  i16vec2 narrow = unpack16(a);
  put(int(narrow.x * narrow.y >> int16_t(3)));
  put(pack32(u16vec2(narrow.yx)));
  put(unpackDouble2x32(packDouble2x32(uvec2(a, b & 0x3FFFFFFF))));
}
