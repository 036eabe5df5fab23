"""A correctness checker for MPI one-sided communication."""

__version__ = "0.1.0"
