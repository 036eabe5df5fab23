# ranks: 2
# Each rank puts a scaled copy of its field on the next rank.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
field = np.full(16, comm.rank + 1.0)
inbox = np.zeros(16)

win = MPI.Win.Create(inbox, inbox.itemsize, comm=comm)
win.Fence()
scaled = 0.5 * field
win.Put(scaled, (comm.rank + 1) % comm.size)
win.Fence()
win.Free()
assert inbox[0] == 0.5 * ((comm.rank - 1) % comm.size + 1)
