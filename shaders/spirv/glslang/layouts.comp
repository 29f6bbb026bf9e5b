// Explicit layouts, read and written whole, by parts and by indices that only the run knows.
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 4) in;

struct Inner { vec3 direction; float weights[3]; mat3x2 basis; uint tag; };
layout(binding = 0, std140) uniform Padded { Inner inner[4]; layout(row_major) mat2x3 rows[4]; } padded;
layout(binding = 1, scalar) uniform Tight { float first; Inner inner[4]; layout(row_major) mat4x3 rows; dvec3 wide[4]; } tight;
layout(binding = 2, std430, row_major) buffer Rows { mat3x4 matrices[4]; Inner inner[4]; } rows;
layout(binding = 3, scalar) buffer Out { uint count; vec3 sums[4][6]; Inner copies[]; } results;
layout(push_constant) uniform Pushed { float scales[4]; uvec4 order; } pushed;
shared Inner handed[4];

void main() {
  uint own = gl_LocalInvocationIndex, other = pushed.order[own];
  results.copies[own] = padded.inner[other];
  results.copies[own + 4] = tight.inner[other];
  results.count = results.copies.length() + gl_NumWorkGroups.z;
  results.sums[own][0] = padded.rows[other][own % 2] * pushed.scales[other];
  results.sums[own][1] = tight.rows[other] + tight.inner[own].weights[other % 3] + tight.inner[other].direction[own % 3];
  results.sums[own][2] = vec3(tight.wide[other]) + padded.rows[own][1][other % 3];

  Inner local[4] = rows.inner;
  local[other].basis[own % 3][other % 2] = 9;
  local[own].weights[other % 3] += 1;
  handed[own] = local[other];
  barrier();
  rows.inner[own] = handed[3 - own];
  results.sums[own][3] = local[own].direction * local[own].weights[other % 3];

  mat3x4 matrix = rows.matrices[own];
  rows.matrices[own][other % 3] = matrix[0] + matrix[2];
  rows.matrices[own][1][other] = 5;
}
