"""The libraries that rmacheck knows. `known.py` lists them; what must be known before they are loaded stands here."""

BEFORE_MPI = "(?:P|fo)?"  # a pattern for what may precede `MPI_` in the name of one of MPI's calls
FORTRAN_HEADERS = ("mpif.h", "mpif.f90", "fompif.h")
