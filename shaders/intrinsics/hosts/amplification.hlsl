// compile: -T as_6_8
struct Payload { uint id; float weight; };

[numthreads(1, 1, 1)]
void main() {
  Payload payload;
  CALLS;
}
