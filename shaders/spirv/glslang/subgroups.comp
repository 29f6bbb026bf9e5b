// Every subgroup operation, with some lanes missing.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer In { ivec4 numbers[32]; vec4 floats[32]; };
layout(binding = 1) buffer Out { uint results[32][96]; };

uint next = 0;
void put(uint value) { results[gl_LocalInvocationIndex][next++] = value; }
void put(int value) { put(uint(value)); }
void put(bool value) { put(uint(value)); }
void put(float value) { put(floatBitsToUint(value)); }

#define COMBINE(name, x) put(subgroup##name(x)); put(subgroupInclusive##name(x)); \
  put(subgroupExclusive##name(x)); put(subgroupClustered##name(x, 4));

void main() {
  uint thread = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
  int i = numbers[thread].x * 5 + numbers[thread].y - 9;
  uint u = uint(i);
  float f = floats[thread].x;

  put(gl_SubgroupID); put(gl_NumSubgroups); put(gl_SubgroupSize);
  put(gl_SubgroupEqMask.x); put(gl_SubgroupGeMask.x); put(gl_SubgroupGtMask.x);
  put(gl_SubgroupLeMask.x); put(gl_SubgroupLtMask.x); put(gl_SubgroupGeMask.y);
  put(subgroupShuffle(i, lane * 3 % gl_SubgroupSize));
  put(subgroupShuffleXor(f, 2));
  int above = subgroupShuffleDown(i, 1), below = subgroupShuffleUp(i, 2);
  put(lane + 1 < gl_SubgroupSize ? above : 0); put(lane >= 2 ? below : 0);
  put(subgroupBroadcast(ivec2(i, u * 2), 3).y); put(subgroupQuadBroadcast(i, 2));
  put(subgroupQuadSwapHorizontal(i)); put(subgroupQuadSwapVertical(f)); put(subgroupQuadSwapDiagonal(i > 0));

  if (thread % 5 == 1) return;
  put(subgroupElect()); put(subgroupBroadcastFirst(i));
  put(subgroupAll(i > -8)); put(subgroupAny(i > 6)); put(subgroupAllEqual(ivec2(1, i / 8)));
  uvec4 ballot = subgroupBallot(i > -2 || subgroupElect());
  put(ballot.x); put(subgroupInverseBallot(ballot)); put(subgroupBallotBitExtract(ballot, 2));
  put(subgroupBallotBitCount(ballot)); put(subgroupBallotBitCount(uvec4(~0u)));
  put(subgroupBallotInclusiveBitCount(ballot)); put(subgroupBallotExclusiveBitCount(ballot));
  put(subgroupBallotFindLSB(ballot)); put(subgroupBallotFindMSB(ballot));
  COMBINE(Add, i) COMBINE(Mul, u | 1) COMBINE(Add, f) COMBINE(Mul, f + 0.5)
  COMBINE(Min, i) COMBINE(Min, u) COMBINE(Min, f) COMBINE(Max, i) COMBINE(Max, u) COMBINE(Max, f)
  COMBINE(And, u) COMBINE(Or, u) COMBINE(Xor, u) COMBINE(And, i > -7) COMBINE(Or, i > 4) COMBINE(Xor, i > 0)
}
