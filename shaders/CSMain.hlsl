// Lanes of case 0 fall through, and must meet those of case 1 in one sum.
RWByteAddressBuffer results : register(u0);

[numthreads(8, 1, 1)]
void CSMain(uint lane : SV_GroupIndex)
{
    uint value = 0;
    switch (lane % 4)
    {
    case 0:
        value = 100 * WaveActiveCountBits(true);
    case 1:
        value += WaveActiveSum(1);
        break;
    }
    results.Store(4 * lane, value);
}
