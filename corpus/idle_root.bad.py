# ranks: 2
# modes: scan trace
# The workers put their results on rank 0, which has none of its own.
# Only the ranks that put call the closing fence.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
result = np.full(1, 2.0 * comm.rank)
results = np.zeros(comm.size)

win = MPI.Win.Create(results, results.itemsize, comm=comm)
win.Fence()
if comm.rank != 0:
    win.Put(result, 0, target=comm.rank)
    win.Fence()  # expect: collective-mismatch
win.Free()
assert comm.rank != 0 or results[1] == 2.0
