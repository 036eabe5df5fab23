# ranks: 2
# Rank 0 collects the largest count that any rank has in each bin.
import numpy as np
from mpi4py import MPI

BINS = 4

comm = MPI.COMM_WORLD
counts = np.arange(BINS, dtype=np.int64) * (comm.rank + 1)
peaks = np.zeros(BINS, dtype=np.int64)
larger = MPI.MAX

win = MPI.Win.Create(peaks, peaks.itemsize, comm=comm)
win.Fence()
win.Accumulate(counts, 0, op=larger)
win.Fence()
win.Free()
assert comm.rank != 0 or peaks[-1] == (BINS - 1) * comm.size
