// Each `SEE` stores a scalar. Its comment names the variable that a debugger must then show the same value in, and the
// bit where that scalar starts. `-Od` must know them all.
RWByteAddressBuffer Out;
cbuffer Constants { uint4 given; };
#define SEE(value) Out.Store(1024 * __LINE__, value)

struct Light { uint kind; uint2 range[2]; uint flags; };
static uint calls;
groupshared uint totals[4];

uint twice(uint value, inout uint2 sums) {
  SEE(value);  // value 0
  calls++;
  sums.y += value;
  SEE(sums.y);  // sums 32
  if (value > 9) return 0;
  const uint result = value * 2;
  SEE(result);  // result 0
  return result;
}

void bump(inout uint count) {
  count += 3;
  SEE(count);  // count 0
}

uint late(uint4 row) {
  SEE(row.z);  // row 64
  return row.x;
}

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  SEE(id.y);  // id 32
  uint copy = id.x;
  uint chosen = 7;
  SEE(chosen);  // chosen 0
  if (id.x > 1) {
    chosen = id.y * 3;
    SEE(chosen);  // chosen 0
  } else {
    SEE(chosen);  // chosen 0
    copy = id.z;
  }
  SEE(chosen);  // chosen 0
  SEE(copy);  // copy 0
  if (id.z > 2) copy = 5;
  SEE(copy);  // copy 0

  Light light = (Light)1;
  light.range[1].x = copy + chosen;
  SEE(light.range[1].x);  // light 96
  SEE(light.flags);  // light 160
  bump(light.range[0].y);
  SEE(light.range[0].y);  // light 64

  uint2x2 grid = uint2x2(id, 4);
  grid._21 += chosen;
  SEE(grid._21);  // grid 64

  uint2 pair = id.xy;
  for (uint step = 0; step < id.z; step++) {
    SEE(step);  // step 0
    SEE(pair.y);  // pair 32
    if (step == copy) continue;
    pair.x += twice(step, pair);
    if (pair.x > 100) break;
    SEE(pair.x);  // pair 0
  }
  SEE(pair.x);  // pair 0
  SEE(pair.y);  // pair 32
  SEE(calls);  // global.calls 0

  uint product = id.x;
  [unroll] for (uint round = 2; round < 5; round++) {
    product *= round + id.y;
    SEE(round);  // round 0
    SEE(product);  // product 0
  }

  Light lights[3];
  lights[id.x] = light;
  uint2 spans[3];
  spans[id.x] = pair;
  totals[id.y] = late(given);
  Out.Store(0, lights[id.y].range[id.z].y + spans[id.y].y + totals[id.z]);
}
