#define SELF SELF + 1
#define PING PONG
#define PONG PING
#define ID(x) x
#define CALL(f, x) f(x)
#define LATER ID
#define OPEN ID(
#define EMPTY
#define TWICE(x) x * OTHER
#define OTHER(x) TWICE(x)
SELF; PING; ID(SELF); ID(ID(ID(1)));
CALL(ID, 2); LATER(3); ID; OPEN 4);
ID EMPTY (5); ID(ID EMPTY (6));
TWICE(2)(9);
ID((a, b)); -ID(-1); GIVEN(7);
ID(
#if 0
  no
#else
  yes
#endif
);
__COUNTER__ __COUNTER__ ID(__LINE__)
