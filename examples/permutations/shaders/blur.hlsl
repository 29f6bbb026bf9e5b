#include "edges.hlsli"

cbuffer Settings : register(b0)
{
    uint count;
    float weights[4]; // By distance. Each has a row of 16 bytes.
};
ByteAddressBuffer source : register(t0);
RWByteAddressBuffer blurred : register(u0);

[numthreads(8, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    if (index >= count)
        return;
    float sum = 0;
    [unroll] for (int step = -RADIUS; step <= RADIUS; step++)
        sum += weights[abs(step)] * source.Load<float>(4 * neighbour(int(index) + step, count));
    blurred.Store(4 * index, sum);
}
