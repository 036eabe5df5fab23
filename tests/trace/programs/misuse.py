"""Calls that the library refuses, and that the program survives."""

from contextlib import suppress

from mpi4py import MPI

win = MPI.Win.Allocate(16, comm=MPI.COMM_WORLD)
data = bytearray(8)
pair = MPI.INT.Create_contiguous(2)
win.Fence()
with suppress(MPI.Exception):
    win.Put([data, 1, pair], MPI.COMM_WORLD.rank)  # expect: datatype-not-supported
win.Fence()
pair.Commit()
pair.Create_resized(0, 16).decode()[0].Free()  # a second handle of `pair`, which leaves the first alive
win.Get([data, 1, pair], 0)
win.Fence()
win.Free()
with suppress(MPI.Exception):
    win.Fence()  # expect: invalid-window
