// Samples, gathers, fetches and queries. Each column of pixels shows another.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DArray layered;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCubeArray cubes;
layout(binding = 4) uniform sampler1D line;
layout(binding = 5) uniform isamplerBuffer table;
layout(set = 1, binding = 0) uniform texture2D many[];
layout(set = 1, binding = 1) uniform sampler filters[2];
layout(location = 1) in vec4 at;
layout(location = 0) out vec4 colour;

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  const ivec2 CORNERS[4] = ivec2[](ivec2(0, 0), ivec2(-2, 1), ivec2(3, -1), ivec2(1, 2));
  vec4 shown[16] = vec4[](
    texture(plain, at.xy * 3, 0.75),
    textureOffset(plain, at.xy, ivec2(-3, 2)),
    textureProjLod(plain, at, 1.0),
    textureGradOffset(layered, at.xyz * 2, vec2(0.1, 0), vec2(0, 0.2), ivec2(1, 1)),
    textureProj(volume, at) + texture(line, at.z),
    textureLod(cubes, vec4(at.xyz - 0.5, pixel.y % 2), 1.0),
    textureGather(plain, at.xy, 2),
    textureGatherOffset(layered, at.xyz, ivec2(pixel.y - 8, 1), 1),
    textureGatherOffsets(plain, at.xy, CORNERS, 3),
    texelFetchOffset(plain, ivec2(pixel.y / 4, 1), 1, ivec2(2, -1)),
    texelFetch(layered, ivec3(pixel.y, 2, 1), 0) + vec4(texelFetch(table, pixel.y)),
    vec4(textureSize(layered, 1), textureQueryLevels(plain)),
    vec4(textureSize(cubes, pixel.y % 2), textureSize(table)),
    vec4(textureQueryLod(plain, at.xy * 9), textureSize(volume, 0).z, textureSize(line, 2)),
    textureLod(nonuniformEXT(sampler2D(many[pixel.y], filters[1])), at.xy, 0),
    dFdxFine(at) * 50 + dFdyFine(at.yzwx) * 70 + fwidthFine(at.zwxy) * 30);
  colour = shown[pixel.x];
}
