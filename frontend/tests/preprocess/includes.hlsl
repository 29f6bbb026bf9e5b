#include "include/guarded.h"
#include <guarded.h>
#include "include\once.h"
#include "../preprocess/Include/ONCE.h"
#define HEADER "guarded.h"
#undef GUARDED
#include HEADER
#if __has_include("once.h") && !__has_include(<absent.h>)
found
#endif
