// The copy of an array in a read-only buffer is not made.
// opt --passes=simplify,mirror,clean -- -T cs_6_6
struct Light { uint kind; float2 corners[3]; };
StructuredBuffer<Light> lights;
RWByteAddressBuffer o;
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
  Light light = lights[group];
  light.kind++;
  o.Store(light.kind, light.corners[lane].y);
}
