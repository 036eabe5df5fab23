# ranks: 2
# Every rank puts its total into its own slot on rank 0.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
total = np.full(1, comm.rank + 1.0)
slots = np.zeros(comm.size if comm.rank == 0 else 0)

win = MPI.Win.Create(slots, slots.itemsize, comm=comm)
win.Fence()
win.Put(total, 0, target=comm.rank)
win.Fence()
win.Free()
assert comm.rank != 0 or slots.sum() == comm.size * (comm.size + 1) / 2
