"""The libraries that rmacheck knows. `known.py` lists them; what must be known before they are loaded stands here."""

BEFORE_MPI = "(?:P|fo)?"  # a pattern for what may precede `MPI_` in the name of one of MPI's calls
FORTRAN_HEADERS = ("mpif.h", "mpif.f90", "fompif.h")
# Patterns for the libraries with names of their own: what text that uses one includes, and how its calls begin.
OWN_HEADER = r"shmemx?\.h"
OWN_CALL = r"(?:shmem_|sh(?:malloc|memalign|realloc|free)\b)"
