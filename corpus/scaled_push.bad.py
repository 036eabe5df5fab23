# ranks: 2
# modes: scan trace
# Each rank puts a scaled copy of its field on the next rank.
# The copy is a temporary, and mpi4py keeps no reference to it.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
field = np.full(16, comm.rank + 1.0)
inbox = np.zeros(16)

win = MPI.Win.Create(inbox, inbox.itemsize, comm=comm)
win.Fence()
win.Put(0.5 * field, (comm.rank + 1) % comm.size)  # expect: buffer-expired
win.Fence()
win.Free()
assert inbox[0] == 0.5 * ((comm.rank - 1) % comm.size + 1)
