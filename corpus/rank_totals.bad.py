# ranks: 2
# modes: scan trace
# Every rank puts its total into its own slot on rank 0.
# The slot is counted from 1, so the last rank writes past the window.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
total = np.full(1, comm.rank + 1.0)
slots = np.zeros(comm.size if comm.rank == 0 else 0)

win = MPI.Win.Create(slots, slots.itemsize, comm=comm)
win.Fence()
win.Put(total, 0, target=comm.rank + 1)  # expect: out-of-bounds
win.Fence()
win.Free()
assert comm.rank != 0 or slots.sum() == comm.size * (comm.size + 1) / 2
