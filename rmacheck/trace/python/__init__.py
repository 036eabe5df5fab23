"""Records the loads and stores of a rank's own Python modules.

This package runs inside the ranks, under any CPython from 3.9 on. It may import only itself, `api.arrays` and the
standard library.
"""

SHIM_VARIABLE = "RMACHECK_SHIM"
