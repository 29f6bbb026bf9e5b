// A separable 7 x 7 binomial blur of a 512 x 512 image, through tiles in groupshared memory.
ByteAddressBuffer input : register(t0);
RWByteAddressBuffer output : register(u0);

static const int SIDE = 512, TILE = 16, RADIUS = 3, PADDED = TILE + 2 * RADIUS;
static const float WEIGHTS[2 * RADIUS + 1] = { 1, 6, 15, 20, 15, 6, 1 };
groupshared float source[PADDED][PADDED];
groupshared float rows[PADDED][TILE];

[numthreads(TILE, TILE, 1)]
void main(uint group : SV_GroupID, uint2 local : SV_GroupThreadID, uint thread : SV_GroupIndex)
{
    int2 corner = int2(group % (SIDE / TILE), group / (SIDE / TILE)) * TILE;
    for (uint i = thread; i < PADDED * PADDED; i += TILE * TILE)
    {
        int2 offset = int2(i % PADDED, i / PADDED);
        int2 pixel = clamp(corner + offset - RADIUS, 0, SIDE - 1);
        source[offset.y][offset.x] = input.Load<float>(4 * (pixel.y * SIDE + pixel.x));
    }
    GroupMemoryBarrierWithGroupSync();

    for (uint y = local.y; y < PADDED; y += TILE)
    {
        float across = 0;
        [unroll] for (int x = 0; x <= 2 * RADIUS; x++)
            across += WEIGHTS[x] / 64 * source[y][local.x + x];
        rows[y][local.x] = across;
    }
    GroupMemoryBarrierWithGroupSync();

    float down = 0;
    [unroll] for (int row = 0; row <= 2 * RADIUS; row++)
        down += WEIGHTS[row] / 64 * rows[local.y + row][local.x];
    output.Store<float>(4 * ((corner.y + local.y) * SIDE + corner.x + local.x), down);
}
