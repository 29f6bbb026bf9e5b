// An inclusive prefix sum of each run of 256 words: within waves, then across them.
ByteAddressBuffer input : register(t0);
RWByteAddressBuffer output : register(u0);
groupshared uint waveTotals[64];

[numthreads(256, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint thread : SV_GroupIndex)
{
    uint width = WaveGetLaneCount(), wave = thread / width;
    uint value = input.Load(4 * id) & 0xFF;
    uint sum = WavePrefixSum(value) + value;
    if (WaveGetLaneIndex() == width - 1)
        waveTotals[wave] = sum;
    GroupMemoryBarrierWithGroupSync();

    if (wave == 0)
    {
        uint carried = 0;
        for (uint first = 0; first < 256 / width; first += width)
        {
            bool exists = first + thread < 256 / width;
            uint total = exists ? waveTotals[first + thread] : 0;
            uint before = carried + WavePrefixSum(total);
            if (exists)
                waveTotals[first + thread] = before;
            carried += WaveActiveSum(total);
        }
    }
    GroupMemoryBarrierWithGroupSync();
    output.Store(4 * id, sum + waveTotals[wave]);
}
