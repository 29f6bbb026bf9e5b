// compile: -T ps_6_8
ByteAddressBuffer Raw;
RWByteAddressBuffer RWRaw;
RasterizerOrderedByteAddressBuffer OrderedRaw;
Buffer<float3> Typed;
RWBuffer<float3> RWTyped;
RasterizerOrderedBuffer<float3> OrderedTyped;
StructuredBuffer<float3> Structured;
RWStructuredBuffer<float3> RWStructured;
RasterizerOrderedStructuredBuffer<float3> OrderedStructured;

Texture1D<float4> Tex1D;
Texture1DArray<float4> Tex1DArray;
Texture2D<float4> Tex2D;
Texture2DArray<float4> Tex2DArray;
Texture2DMS<float4> Tex2DMS;
Texture2DMSArray<float4> Tex2DMSArray;
Texture3D<float4> Tex3D;
TextureCube<float4> TexCube;
TextureCubeArray<float4> TexCubeArray;
RWTexture1D<float4> RWTex1D;
RWTexture1DArray<float4> RWTex1DArray;
RWTexture2D<float4> RWTex2D;
RWTexture2DArray<float4> RWTex2DArray;
RWTexture2DMS<float4> RWTex2DMS;
RWTexture2DMSArray<float4> RWTex2DMSArray;
RWTexture3D<float4> RWTex3D;
RasterizerOrderedTexture1D<float4> OrderedTex1D;
RasterizerOrderedTexture1DArray<float4> OrderedTex1DArray;
RasterizerOrderedTexture2D<float4> OrderedTex2D;
RasterizerOrderedTexture2DArray<float4> OrderedTex2DArray;
RasterizerOrderedTexture3D<float4> OrderedTex3D;
Texture2D<uint> Words2D;
Texture2DArray<uint> Words2DArray;
Texture2D<int2> Signed2D;
Texture2D<half3> Halves2D;
RWTexture1D<int> Counts1D;
RWTexture2D<uint64_t> Counts2D;
RWTexture2DArray<uint> Counts2DArray;
FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> Feedback2D;
FeedbackTexture2DArray<SAMPLER_FEEDBACK_MIP_REGION_USED> Feedback2DArray;
SamplerState Filter;
SamplerComparisonState Comparer;

void main() {
  CALLS;
}
