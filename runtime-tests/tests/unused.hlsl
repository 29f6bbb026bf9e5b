// Only `colour` matters. Under `-Od` each statement is a place to stop, and a variable has its value unless that needs a
// resource, an input or a feature that the shader does not.
Texture2D image, unbound;
SamplerState smooth;
cbuffer Constants { float scale, bias; uint limit; };

float4 main(float2 uv : UV, float unread : UNREAD) : SV_Target {
  float4 colour = image.Sample(smooth, uv * scale);
  float scaled = uv.x * bias;
  const float sum = scaled + colour.y;
  float4 nearby = image.Sample(smooth, uv + 0.25);
  float chosen = 1;
  if (sum > 2)
    chosen = nearby.x;
  float total = 0;
  for (uint count = 0; count < limit; count++)
    total += sum;
  float4 other = unbound.Sample(smooth, uv);
  float derived = other.x + 1;
  float input = unread * 2;
  double wide = (double)sum * 3;
  float voted = WaveActiveSum(sum);
  return colour;
}
