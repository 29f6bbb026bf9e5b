// compile: -T cs_6_8
Texture1D<float> Line : register(t0);
Texture2D<float4> Image : register(t1);
Texture2DArray<float> Layers : register(t2);
Texture3D<float> Volume : register(t3);
TextureCube<float> Cube : register(t4);
TextureCubeArray<float> Cubes : register(t5);
Texture2D<float> Depth : register(t6);
Texture2D<uint> Words : register(t7);
RWTexture1D<float> RWLine : register(u0);
RWTexture2D<int2> RWImage : register(u1);
RWTexture2DArray<uint> RWLayers : register(u2);
RWTexture3D<uint> RWVolume : register(u3);
SamplerState Nearest : register(s0);
SamplerState Linear : register(s1);
SamplerComparisonState Less : register(s2);

[numthreads(LANES, 1, 1)]
void main(uint lane : SV_GroupIndex) {
  CALLS;
}
