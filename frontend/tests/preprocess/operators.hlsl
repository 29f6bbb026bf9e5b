#define STR(x) #x
#define XSTR(x) STR(x)
#define CAT(a, b) a##b
#define CAT3(a, b, c) a ## b ## c
#define A left
#define AB joined
#define REST(first, ...) f(first, ##__VA_ARGS__) STR((__VA_ARGS__))
#define NAMED(args...) g(args)
STR(A) XSTR(A) STR(  a  +  "b\n"  ) STR()
CAT(A, B) CAT(, B) CAT(A, ) CAT(,) CAT(<, <=) CAT(1., 5f) CAT(x y, z w)
CAT3(a, , c) CAT3(, , c) CAT3(a, b, )
REST(1) REST(1, 2, 3) NAMED(4, 5)
spl\
iced +\
= "in a \
string" 1.#INF
