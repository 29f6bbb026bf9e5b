// One stable pass of a radix sort: orders each run of 256 keys by its lowest four bits.
ByteAddressBuffer input : register(t0);
RWByteAddressBuffer output : register(u0);

static const uint BITS = 4, DIGITS = 1 << BITS, MAX_WAVES = 64;
groupshared uint counts[DIGITS][MAX_WAVES];
groupshared uint totals[DIGITS];

[numthreads(256, 1, 1)]
void main(uint group : SV_GroupID, uint thread : SV_GroupIndex)
{
    uint width = WaveGetLaneCount(), wave = thread / width;
    for (uint slot = thread; slot < DIGITS * MAX_WAVES; slot += 256)
        counts[slot / MAX_WAVES][slot % MAX_WAVES] = 0;
    GroupMemoryBarrierWithGroupSync();

    uint key = input.Load(4 * (256 * group + thread)), digit = key % DIGITS, rank = 0;
#ifdef WATERFALL
    // Each iteration ranks the lanes that share one digit.
    for (bool isRanked = false; !isRanked;)
    {
        isRanked = WaveReadLaneFirst(digit) == digit;
        uint peers = WaveActiveCountBits(isRanked);
        rank = WavePrefixCountBits(isRanked);
        if (isRanked && rank == 0)
            counts[digit][wave] = peers;
    }
#else
    // One ballot for each bit leaves the lanes that share this one's digit.
    uint4 peers = WaveActiveBallot(true);
    [unroll] for (uint bit = 0; bit < BITS; bit++)
    {
        bool isSet = digit >> bit & 1;
        peers &= WaveActiveBallot(isSet) ^ (isSet ? 0 : ~0u);
    }
    uint count = 0;
    for (uint word = 0; 32 * word < width; word++)
    {
        uint below = clamp(int(WaveGetLaneIndex() - 32 * word), 0, 32);
        rank += countbits(below == 32 ? peers[word] : peers[word] & ((1u << below) - 1));
        count += countbits(peers[word]);
    }
    if (rank == 0)
        counts[digit][wave] = count;
#endif
    GroupMemoryBarrierWithGroupSync();

    if (thread < DIGITS)
    {
        uint total = 0;
        for (uint other = 0; other < 256 / width; other++)
        {
            uint inWave = counts[thread][other];
            counts[thread][other] = total;
            total += inWave;
        }
        totals[thread] = total;
    }
    GroupMemoryBarrierWithGroupSync();

    uint place = counts[digit][wave] + rank;
    for (uint smaller = 0; smaller < digit; smaller++)
        place += totals[smaller];
    output.Store(4 * (256 * group + place), key);
}
