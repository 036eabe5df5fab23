"""Models of the library functions that programs call, and of the front ends' intrinsics."""
