# ranks: 2
# Each step makes a window, through which a rank reads a value of the next one.
import numpy as np
from mpi4py import MPI


def read_neighbour(comm, mine):
    theirs = np.empty(1)
    win = MPI.Win.Create(mine, mine.itemsize, comm=comm)
    win.Fence()
    win.Get(theirs, (comm.rank + 1) % comm.size)
    win.Fence()
    win.Free()
    return theirs[0]


comm = MPI.COMM_WORLD
for step in range(3):
    value = np.full(1, 10.0 * step + comm.rank)
    assert read_neighbour(comm, value) == 10 * step + (comm.rank + 1) % comm.size
