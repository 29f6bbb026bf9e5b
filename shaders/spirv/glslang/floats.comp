// GLSL.std.450 and the matrix products, in three widths.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer In { mat4 matrices[32]; dvec4 doubles[32]; f16vec4 halves[32]; };
layout(binding = 1) buffer Out { vec4 results[32][64]; };

uint next = 0;
void put(vec4 value) { results[gl_LocalInvocationIndex][next++] = value; }
void put(vec3 value) { put(vec4(value, 0)); }
void put(dvec4 value) { put(vec4(value)); }
void put(uint word) { put(vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 255u)); }

void main() {
  mat4 m = matrices[gl_LocalInvocationIndex];
  vec4 x = m[0] * 8 - 4, unit = m[1] * 0.8, positive = m[2] + 0.2, whole;
  ivec4 exponent;
  put(floor(x)); put(ceil(x)); put(trunc(x)); put(roundEven(x)); put(fract(x)); put(sign(trunc(x)));
  put(mod(x, positive)); put(mod(x, -positive)); put(modf(x, whole)); put(whole);
  put(frexp(x * 1000, exponent)); put(vec4(exponent)); put(ldexp(x, exponent - 5));
  put(asinh(x)); put(acosh(positive + 1)); put(atanh(unit)); put(atan(x, unit - 0.4));
  put(pow(positive, x)); put(exp(x)); put(log(positive)); put(inversesqrt(positive)); put(degrees(x));
  put(mix(x, unit, positive)); put(step(unit, x)); put(smoothstep(unit, unit + 2, x)); put(fma(x, unit, positive));
  put(cross(x.xyz, unit.xyz)); put(normalize(x)); put(reflect(x, unit)); put(faceforward(x, unit, x));
  put(refract(normalize(x), normalize(unit), positive.x * 2));
  put(vec4(length(x), distance(x, unit), dot(x, unit), determinant(m)));

  mat4 steady = m + mat4(4);
  put(inverse(steady)[1]); put(inverse(mat3(steady))[2]); put(inverse(mat2(steady))[0].xyx);
  put(m * x); put(x * m); put((mat4x3(m) * mat2x4(steady))[1]); put(transpose(mat3x4(m))[3]);
  put(outerProduct(x.xyz, unit.xy)[1]);

  uint word = floatBitsToUint(x.x) * 2654435761u;
  put(packUnorm4x8(x / 3)); put(packSnorm4x8(x / 3)); put(packUnorm2x16(unit.xy)); put(packSnorm2x16(x.xy / 3));
  put(unpackUnorm4x8(word)); put(unpackSnorm4x8(word)); put(vec4(unpackUnorm2x16(word), unpackSnorm2x16(word)));
  put(unpackHalf2x16(packHalf2x16(trunc(x.xy * 64))).xyy);

  dvec4 d = doubles[gl_LocalInvocationIndex] * 8 - 4, wholes;
  put(floor(d)); put(ceil(d)); put(trunc(d)); put(roundEven(d)); put(fract(d)); put(mod(d, 1.5lf)); put(normalize(d));
  dvec4 root = sqrt(abs(d) * 1e100lf);
  put((root * root / (abs(d) * 1e100lf) - 1) * 1e9lf + 1);
  put(frexp(d * 1e200lf, exponent)); put(ldexp(d * 1e-200lf, exponent));

  f16vec4 h = halves[gl_LocalInvocationIndex];
  put(vec4(floor(h * float16_t(8)) - max(h, h.yzwx)));
}
