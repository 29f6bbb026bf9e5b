// With -flegacy-macro-expansion, as in FXC, arguments expand before they are pasted.
#define CAT(a, b) a##b
#define SLOT 3
register(CAT(t, SLOT))
