// compile: -T hs_6_0 -E hullMain
// compile: -T vs_6_0 -E vertexMain
// compile: -T ds_6_0 -E domainMain
// compile: -T ps_6_0 -E pixelMain
#define QUOTE(word) #word
#define QUOTED(macro) QUOTE(macro)
struct Point { float seed : SEED; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

// The patch is culled: all that matters is that this runs.
Patch measure() {
  CALLS;
  return (Patch)0;
}

[domain("tri")] [partitioning(QUOTED(PARTITIONING))] [outputtopology("triangle_cw")]
[outputcontrolpoints(1)] [patchconstantfunc("measure")]
Point hullMain(InputPatch<Point, 1> points) { return points[0]; }

Point vertexMain(Point input) { return input; }

[domain("tri")]
float4 domainMain(Patch patch, OutputPatch<Point, 1> points) : SV_Position { return points[0].seed; }

float4 pixelMain() : SV_Target { return 0; }
