# ranks: 2
# modes: scan trace
# Each rank gets the samples of the next rank, and averages them.
# It does so before the unlock has completed the Get.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
samples = np.full(8, comm.rank + 1.0)
theirs = np.zeros(8)
owner = (comm.rank + 1) % comm.size

win = MPI.Win.Create(samples, samples.itemsize, comm=comm)
win.Lock(owner, MPI.LOCK_SHARED)
win.Get(theirs, owner)  # expect: origin-race
mean = theirs[2:6].mean()  # expect: origin-race
win.Unlock(owner)
win.Free()
assert mean == owner + 1
