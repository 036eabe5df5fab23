- id: rmacheck
  name: rmacheck
  description: Check MPI one-sided communication in C, C++, Fortran and Python.
  language: python
  entry: rmacheck scan --hook
  # A source can include a file of any name, so rmacheck itself picks the files that matter.
  types: [text]
  # One process sees all changed files, so that a fault that spans two of them is reported once.
  require_serial: true
  # Otherwise pre-commit hides the warnings and the unchecked places of a run that passes.
  verbose: true
