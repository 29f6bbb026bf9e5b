// Comparisons, in the forms that model 6.0 has.
#version 450
layout(binding = 0) uniform sampler2DShadow plain;
layout(binding = 1) uniform sampler2DArrayShadow layered;
layout(binding = 2) uniform samplerCubeShadow cube;
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;

void main() {
  colour = vec4(texture(plain, at.xyz), textureProj(plain, at), textureLodOffset(plain, at.yzx, 0, ivec2(1, -2)),
                textureGrad(layered, at, vec2(0), vec2(0)) + 2 * texture(cube, vec4(at.xyz - 0.5, at.w)));
  colour += 4 * textureGather(plain, at.xy, at.z);
}
