#define JOIN(a, b) a##b
#define OUTER(x) JOIN(x, +)
OUTER(-)
