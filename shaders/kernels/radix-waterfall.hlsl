// The same pass, ranking with a waterfall loop.
#define WATERFALL
#include "radix-pass.hlsl"
