"""Loops of fences and of locks. With an argument, one pass of each has a fault."""

import sys

import numpy as np
from mpi4py import MPI

PASSES, WORDS = 40, 64
faulty_pass = 23 if sys.argv[1:] else None
comm = MPI.COMM_WORLD
win = MPI.Win.Allocate(2 * WORDS * 8, 8, comm=comm)
own = np.frombuffer(win.tomemory(), np.float64)
data, total = np.zeros(WORDS), 0.0

win.Fence()
for step in range(PASSES):
    data[step] = step
    win.Put(data[step : step + 2], 1 - comm.rank, step)
    if step == faulty_pass:
        total += own[step]  # mark: access .
    win.Fence()
    total += own[step]
    win.Fence()

for step in range(PASSES):
    win.Lock(0, MPI.LOCK_SHARED)
    win.Put(data[step : step + 1], 0, step + WORDS * comm.rank * (step != faulty_pass))  # mark: call .
    win.Unlock(0)
    if step % 4 == 0:
        comm.Barrier()
win.Free()
