interface IShape { float area(); }
struct Square : IShape { float side; float area() { return side * side; } }
float twice<T : IShape>(T shape) { return 2 * shape.area(); }

StructuredBuffer<Square> squares;
RWStructuredBuffer<float> areas;
Texture2D albedo;
SamplerState bilinear;

[shader("compute")] [numthreads(8, 1, 1)]
void measure(uint id : SV_DispatchThreadID) { areas[id] = WaveActiveSum(twice(squares[id])); }

[shader("fragment")]
float4 shade(float2 uv : TEXCOORD) : SV_Target { return albedo.Sample(bilinear, uv) * twice(squares[0]); }
