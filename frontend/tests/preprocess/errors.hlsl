#include "faulty.h"
#define PAIR(a, b) a b
PAIR(1)
#else
#error stop here
#frobnicate
#if 1 +
#endif
@ "open
#ifdef PAIR
