- id: rmacheck
  name: rmacheck
  description: Check MPI one-sided communication in C, C++, Fortran and Python.
  language: python
  entry: rmacheck scan
  files: (?i)\.(c|h|py|f90)$
  # One process sees all changed files, so that a fault that spans two of them is reported once.
  require_serial: true
