// Atomics whose final values do not depend on the order of the lanes.
#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Out { int numbers[4]; uint words[8]; uint64_t wide; float sum; uint own[16][3]; };
layout(binding = 1, r32ui) uniform uimage2D counts;
layout(binding = 2, r32i) uniform iimageBuffer least;
shared uint total;
shared float sharedSum;

void main() {
  uint thread = gl_LocalInvocationIndex;
  if (thread == 0) { atomicStore(total, 5u, gl_ScopeWorkgroup, 0, 0); sharedSum = 0; }
  barrier();
  atomicMin(numbers[0], 3 - int(thread)); atomicMax(numbers[1], int(thread) - 9);
  atomicMin(words[0], thread - 3); atomicMax(words[1], thread - 3);
  atomicOr(words[2], 16u << thread); atomicAnd(words[3], ~(thread & 1)); atomicXor(words[4], thread * 7);
  atomicAdd(wide, uint64_t(thread) << 30); atomicAdd(sum, float(thread)); atomicAdd(sharedSum, 0.5);
  atomicAdd(total, thread, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
  own[thread][1] = atomicCompSwap(own[thread][0], 2, 100 + thread);
  imageAtomicAdd(counts, ivec2(thread % 3, thread % 2), thread);
  imageAtomicMin(least, int(thread % 4), -int(thread));
  barrier();
  atomicExchange(own[thread][2], atomicLoad(total, gl_ScopeWorkgroup, 0, 0) + uint(sharedSum));
}
