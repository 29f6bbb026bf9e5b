// Inputs that share, span and skip locations, and are indexed at run time.
#version 450
struct Light { vec2 place; float power[2]; };
layout(location = 0) in vec2 low;
layout(location = 0, component = 3) in float high;
layout(location = 3) in Block { mat3x2 basis; Light lights[2]; flat ivec3 numbers; noperspective float level; };
layout(location = 0) out vec3 colour;
layout(location = 0, component = 3) out float alpha;

void main() {
  int index = int(gl_FragCoord.x);
  if (gl_FragCoord.y > 14) discard;
  colour.xy = basis[index % 3] + lights[index / 8].place + low * high;
  colour.z = lights[index % 2].power[index / 2 % 2] + numbers[index % 3] + float(gl_FrontFacing);
  alpha = gl_FragCoord.w + gl_FragCoord.z + level;
}
