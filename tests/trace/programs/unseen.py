"""Hands a pending buffer to the standard library."""

import copy

from mpi4py import MPI

win, cells = MPI.Win.Allocate(16), bytearray(8)
win.Lock(0)
win.Get(cells, 0)
copy.copy(cells)
win.Unlock(0)
win.Free()
