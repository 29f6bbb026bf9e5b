#define ONE 1
#define HAS_ONE defined(ONE)
#if ONE + 2 * 3 == 7 && !defined TWO && HAS_ONE && UNKNOWN == 0 && true
arithmetic
#endif
#if -1 < 0u || (-8 >> 1) != -4 || 010 != 0x8 || 'a' != 97
wrong
#elif 0 && 1 / 0 || (1 ? 2 : 1 / 0) == 2
short_circuit
#elif 1 / 0
#else
wrong
#endif
#if 0
  #bogus isn't read
  #if 1
  #else
  #endif
#else
nested
#endif
#undef ONE
#ifndef ONE
undefined
#endif
#if __SHADER_TARGET_STAGE == __SHADER_STAGE_COMPUTE && __SHADER_TARGET_MINOR == 6 && __HLSL_VERSION == 2021
predefined
#endif
#line 100 "renamed.hlsl"
__FILE__ __LINE__
