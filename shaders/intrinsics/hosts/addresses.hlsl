// compile: -T cs_6_8
struct Item { uint id; uint list[2]; };
struct Addresses { uint64_t words; };
[[vk::push_constant]] Addresses At;

[numthreads(1, 1, 1)]
void main() {
  CALLS;
}
