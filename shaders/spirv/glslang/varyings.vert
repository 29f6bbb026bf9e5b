// Attributes that span and skip locations, outputs that are read back, and clip distances.
#version 450
layout(location = 1) in mat2x3 corner;
layout(location = 4) in ivec2 choice[2];
layout(location = 0) out vec3 first;
layout(location = 5) out Block { float list[3]; flat uint vertex; };
invariant gl_Position;
out float gl_ClipDistance[2];

void main() {
  gl_Position = vec4(corner[0].xy * 2 - 1, 0.5, 1);
  first = corner[choice[0].x % 2];
  list = float[](1, 2, 3);
  list[choice[1].y % 3] += first.z;
  vertex = gl_VertexIndex + gl_InstanceIndex;
  gl_ClipDistance[0] = gl_Position.x + 0.7;
  gl_ClipDistance[1] = 0.8 - gl_Position.y;
}
