// A group that is left out, gaps among the bindings, dynamic offsets, immediates, and a resource
// that only one permutation declares.
struct Item { uint2 pair; };
struct Word { uint value; };

Buffer<float> unused : register(t0, space1);
[[vk::push_constant]] ConstantBuffer<Word> start;
#if BIASED
ConstantBuffer<Word> bias : register(b0);
#endif
ConstantBuffer<Word> scale : register(b1);
StructuredBuffer<Item> items : register(t1);
[[vk::binding(7, 2)]] RWStructuredBuffer<uint> results;

[numthreads(2, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    results[index] = start.value + scale.value * WaveActiveSum(items[index].pair.y) + index;
#if BIASED
    results[index] += bias.value;
#endif
}
