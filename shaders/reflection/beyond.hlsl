// What DXC compiles and this compiler does not, but must be able to reflect.

struct Work { uint3 grid : SV_DispatchGrid; uint value; };
RWStructuredBuffer<uint> results;

[Shader("node")]
[NodeLaunch("broadcasting")]
[NodeMaxDispatchGrid(4, 1, 1)]
[NumThreads(8, 2, 1)]
void start(DispatchNodeInputRecord<Work> work) { results[0] = work.Get().value; }

FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> feedback;
Texture2D<float4> albedo;
SamplerState filtering;

[shader("pixel")]
float4 main(float2 place : PLACE) : SV_Target {
    feedback.WriteSamplerFeedback(albedo, filtering, place);
    return 0;
}
