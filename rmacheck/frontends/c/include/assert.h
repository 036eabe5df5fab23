/* An assertion states what the author knows, so it counts even under NDEBUG. */
#undef assert
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_abort())
#ifndef __cplusplus
#define static_assert _Static_assert
#endif
