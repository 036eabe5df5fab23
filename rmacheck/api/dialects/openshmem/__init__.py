"""OpenSHMEM 1.5 for C and C++, with the older names."""
