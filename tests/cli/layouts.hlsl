// Layouts that Rust cannot spell directly, and names that it reserves.
struct Tail
{
    double wide;
    float narrow;
};

cbuffer type
{
    float self;
    float3 direction;
    float2 pairs[3];
    bool tucked;
    float3x3 rotation;
    uint after_matrix;
    row_major float2x4 rows[2];
    Tail tails[2];
    float in_tail;
    half2 halves;
    float grid[2][2];
    float in_grid;
#if LONG == -1
    float4 extra;
#endif
};

struct Particle
{
    half age;
    float3 position;
    uint kind : 4;
    uint seed : 28;
};
ConstantBuffer<Tail> single;
RWStructuredBuffer<Particle> particles;

[numthreads(2, 3, 4)]
void main()
{
    particles[0].position = direction * single.narrow;
}
