// Every kind of type that a buffer can hold, and every kind of binding.

struct Base { float2 origin; };
struct Light : Base { float3 colour; float range[2]; bool isOn; };
struct Flags { uint low : 4; uint high : 12; int whole; };
struct Empty {};
// DXC's reflection takes letters off the front of this name.
struct tint { float4 value; };
class Material { float3x2 frame; Empty nothing; half gloss; };
template <typename T> struct Pair { T first; T second; };

cbuffer Scene : register(b1, space2) {
    row_major float3x4 view;
    column_major float2x3 skew[2];
    float4x1 column[1];
    float1x4 row;
    Light lights[2][3];
    uint unused;
    double3 far;
    int64_t ticks;
    min16float2 blur;
    min16uint steps[3];
    Material material;
    Pair<int> corners;
    tint shade;
};
cbuffer Placed {
    float late : packoffset(c2.y);
    uint2 early : packoffset(c0);
};
tbuffer Table { float4 first; float2 rest[4]; };
ConstantBuffer<Flags> flags;
ConstantBuffer<Light> spots[4];
ConstantBuffer<Base> places[] : register(b0, space3);
float global;

struct Particle { float3 position; double mass; float2x2 spin; Flags flags; min16int age[3]; };
StructuredBuffer<Particle> particles;
StructuredBuffer<Light> moreLights[2][2];
StructuredBuffer<float3x3> frames;
RWStructuredBuffer<uint> counted;
AppendStructuredBuffer<float2> appended;
ConsumeStructuredBuffer<int3> consumed;
ByteAddressBuffer words;
RWByteAddressBuffer moreWords;
Buffer<unorm float2> colours;
RWBuffer<snorm float> signs;
RWTexture1D<int64_t> longs;
Texture2D<float3> textures[] : register(t0, space4);
Texture2DMS<int4, 8> multisampled;
TextureCubeArray<float> shadows;
RasterizerOrderedTexture2D<uint> ordered;
SamplerState plain;
SamplerComparisonState comparing;

[earlydepthstencil]
float4 main(float4 position : SV_POSITION, nointerpolation uint2 id : Id3, float2 unread : UNREAD,
            min16float3x2 turn : TURN, uint isFront : SV_IsFrontFace,
            out uint coverage : SV_Coverage, out int2 second : SV_Target1) : SV_Target {
    uint i = id.x;
    float sum = view[1][2] + skew[i][0][1] + column[0][3][0] + row[0][1] + lights[1][i].range[1];
    sum += float(far.z) + ticks + blur.y + steps[i] + material.gloss + corners.second;
    sum += shade.value.x + late + rest[i].x + flags.high + spots[i].colour.x + places[i].origin.x;
    sum += global + particles[i].spin[0][1] + moreLights[i][1][0].colour.y + frames[i][2][2];
    sum += words.Load(i) + colours[i].y + multisampled.Load(id, 1).w + turn[2][1];
    sum += textures[i].Sample(plain, position.xy).z + shadows.SampleCmp(comparing, position, 0.5);
    counted[counted.IncrementCounter()] = isFront;
    appended.Append(consumed.Consume().xy);
    moreWords.Store(0, i);
    signs[i] = sum;
    longs[i] = i;
    ordered[id] += 1;
    coverage = i;
    second = 0;
    return sum;
}

export float spot(uint i) { return spots[i].range[1] + moreLights[i][0][0].colour.x + first.x; }
export void count() { counted[0] = global; }
export float alone(float x) { return ddx(x); }

[shader("compute")]
[numthreads(2, 3, 4)]
void clear(uint i : SV_GroupIndex) { moreWords.Store(i, particles[i].flags.low); }
