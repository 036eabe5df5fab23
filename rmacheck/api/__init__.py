"""The one table of MPI's calls and constants, in every spelling."""
