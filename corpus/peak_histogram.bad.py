# ranks: 2
# modes: scan trace
# Rank 0 collects the largest count that any rank has in each bin.
# The maximum is a user-defined operation.
import numpy as np
from mpi4py import MPI

BINS = 4


def keep_larger(incoming, current, datatype):
    kept = np.frombuffer(current, dtype=np.int64)
    np.maximum(np.frombuffer(incoming, dtype=np.int64), kept, out=kept)


comm = MPI.COMM_WORLD
counts = np.arange(BINS, dtype=np.int64) * (comm.rank + 1)
peaks = np.zeros(BINS, dtype=np.int64)
larger = MPI.Op.Create(keep_larger, commute=True)

win = MPI.Win.Create(peaks, peaks.itemsize, comm=comm)
win.Fence()
win.Accumulate(counts, 0, op=larger)  # expect: op-not-supported
win.Fence()
win.Free()
assert comm.rank != 0 or peaks[-1] == (BINS - 1) * comm.size
