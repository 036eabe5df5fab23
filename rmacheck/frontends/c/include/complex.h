#ifndef __cplusplus
#define complex _Complex
#define I (__extension__ 1.0iF)
#endif
