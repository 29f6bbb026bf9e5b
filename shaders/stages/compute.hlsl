#include "common.hlsli"

AppendStructuredBuffer<Light> bright;
RWTexture2D<float> heat;
groupshared uint total;

[numthreads(8, 8, 1)]
void computeMain(uint2 pixel : SV_DispatchThreadID, uint lane : SV_GroupIndex)
{
    total = 0;
    GroupMemoryBarrierWithGroupSync();
    switch (lane % count)
    {
    case 0:
        bright.Append(lights[pixel.x % 2]);
    case 1:
        InterlockedAdd(total, WaveActiveSum(lane));
    }
    GroupMemoryBarrierWithGroupSync();
    heat[pixel] = total;
}
