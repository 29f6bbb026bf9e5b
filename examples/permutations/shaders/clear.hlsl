#ifndef FILL
#define FILL 0
#endif

RWByteAddressBuffer target : register(u0);

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    target.Store(4 * index, FILL);
}
