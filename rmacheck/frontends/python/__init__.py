"""Python with mpi4py, from text to IR. What is dynamic becomes a call to a `py.*` intrinsic of the interpreter."""
