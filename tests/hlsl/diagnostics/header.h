#define SQUARE(x) ((x) * (x).w)
#define AREA(side) SQUARE(side)
float area(float2 side) { return AREA(side); }
