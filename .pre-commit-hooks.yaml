- id: rmacheck
  name: rmacheck
  description: Check MPI one-sided communication in C, C++, Fortran and Python.
  language: python
  entry: rmacheck scan
  files: (?i)\.(c|h|cc|cp|cpp|cxx|c\+\+|hh|hpp|hxx|h\+\+|tpp|tcc|txx|ipp|inl|cu|cuh|hip|f|for|ftn|f77|fpp|f90|f95|f03|f08|f18|fypp|cuf|py)$
  # One process sees all changed files, so that a fault that spans two of them is reported once.
  require_serial: true
