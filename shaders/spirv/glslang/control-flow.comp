// Once optimised, this has phis of every kind, and values that outlive their loops.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[16][8]; };

struct Pair { uint low; uvec2 high; };

Pair search(uint start, inout uint steps) {
  for (uint i = start; i < start + 6; i++) {
    for (uint j = 0; j < 4; j++, steps++) {
      uint seen = data[gl_LocalInvocationIndex][j] + i;
      if (seen % 5 == 0) continue;
      if (seen % 7 == 0) return Pair(seen, uvec2(i, j));
      if (seen % 3 == 0) break;
    }
  }
  return Pair(99, uvec2(0));
}

void main() {
  uint thread = gl_LocalInvocationIndex, steps = 0, a = 1, b = 2, last;
  Pair found = search(thread, steps);
  do {
    uint swapped = a;
    a = b;
    b = swapped + thread;
    last = a * 3 + b;
    switch (last % 6) {
      case 0: steps += 100;
      default: if (a > 9) break;
      case 1: case 4: steps += 1000; continue;
      case 2: steps += 10000; if (b > 30) break;
      case 3: b++;
    }
    steps++;
  } while (a < 40 && (b++ & 7) != 7);
  data[thread][4] = found.low + found.high.x * 100 + found.high.y * 10000;
  data[thread][5] = steps;
  data[thread][6] = last;
  data[thread][7] = a << 16 | b;
}
