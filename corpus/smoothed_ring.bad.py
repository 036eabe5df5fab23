# ranks: 2
# modes: scan trace
# Each rank smooths its part of a ring, and is given the edge of its left neighbour.
# The new array takes the name, but the window stays on the old one.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
cells = np.zeros(10)
win = MPI.Win.Create(cells, cells.itemsize, comm=comm)
for _ in range(3):
    cells = 0.5 * (cells + np.roll(cells, 1)) + 1  # expect: unreachable-window
    win.Fence()
    win.Put(cells[8:9], (comm.rank + 1) % comm.size, 0)
    win.Fence()
win.Free()
