"""Fortran to IR: `source` finds the lines, `syntax` reads them, `names` resolves them, `lowering` emits code."""
