"""C and C++ to IR, through libclang."""
