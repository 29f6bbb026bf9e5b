// A 512 x 64 matrix times a 64 x 512 one, through tiles in groupshared memory.
ByteAddressBuffer input : register(t0);
RWByteAddressBuffer output : register(u0);

static const uint SIDE = 512, DEPTH = 64, TILE = 16;
groupshared float left[TILE][TILE], right[TILE][TILE];

[numthreads(TILE, TILE, 1)]
void main(uint group : SV_GroupID, uint2 local : SV_GroupThreadID)
{
    uint2 place = uint2(group % (SIDE / TILE), group / (SIDE / TILE)) * TILE + local;
    float sum = 0;
    for (uint first = 0; first < DEPTH; first += TILE)
    {
        left[local.y][local.x] = input.Load<float>(4 * (place.y * DEPTH + first + local.x));
        right[local.y][local.x] = input.Load<float>(4 * (SIDE * DEPTH + (first + local.y) * SIDE + place.x));
        GroupMemoryBarrierWithGroupSync();
        for (uint k = 0; k < TILE; k++)
            sum += left[local.y][k] * right[k][local.x];
        GroupMemoryBarrierWithGroupSync();
    }
    output.Store<float>(4 * (place.y * SIDE + place.x), sum);
}
