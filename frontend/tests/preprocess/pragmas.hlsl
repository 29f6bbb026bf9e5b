#define N 1
#pragma push_macro("N")
#undef N
#define N 2
N
#pragma pop_macro("N")
N _Pragma("pack_matrix(row_major)") after
#pragma warning(disable : 3078)
#pragma message("hello")
#define N 1
#define N 3
