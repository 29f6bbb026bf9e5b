// compile: -T gs_6_8
struct Vertex { float2 at : AT; uint id : ID; };
Vertex vertex(float2 at, uint id) {
  Vertex made = { at, id };
  return made;
}

[maxvertexcount(8)]
void main(point Vertex input[1], inout STREAM<Vertex> stream) {
  CALLS;
}
