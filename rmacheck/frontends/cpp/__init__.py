"""The C preprocessor, as C, C++ and Fortran use it."""
