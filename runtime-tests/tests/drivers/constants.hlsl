// Root constants are never indexed at run time, and a buffer that may be unbound is not read ahead of its test.

// === -T vs_6_0
// 0x cbufferLoadLegacy.f32\(i32 59, [^,]*, i32 %
cbuffer Small { float3 low, middle, high; row_major float3x4 rows; float4x3 columns; };
float4 main(uint which : WHICH) : SV_Position {
  float3 heights[3] = { low, middle, high };
  return rows[which] + columns[1][which] + heights[which].y;
}

// === -T vs_6_0
// 0x alloca
// 2x cbufferLoadLegacy.f32\(i32 59, [^,]*, i32 %
cbuffer Large { float4 padding[16]; float4 low, high; row_major float3x4 rows; };
float4 main(uint which : WHICH) : SV_Position {
  float4 heights[2] = { low, high };
  return rows[which] + heights[which].y;
}

// === -T ps_6_0
// both 1x br i1
cbuffer Switches { bool isTinted; };
cbuffer Tint { float tint; };
float main(float grey : GREY) : SV_Target { if (isTinted) grey = tint; return grey; }

// === -T ps_6_0 -all-resources-bound
// 0x br i1
cbuffer Switches { bool isTinted; };
cbuffer Tint { float tint; };
float main(float grey : GREY) : SV_Target { if (isTinted) grey = tint; return grey; }

// === -T ps_6_0
// 1x (?s)br i1.*createHandle\(i32 57, i8 2, i32 0, i32 77
struct Tint { float tint; };
ConstantBuffer<Tint> tints[] : register(b0, space1);
float main(float grey : GREY) : SV_Target { if (grey > 0) grey = tints[77].tint; return grey; }
