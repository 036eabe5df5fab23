"""Buffers of each kind die while a Put still needs them; views of living ones do no harm."""

import array

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
other = 1 - comm.rank
win = MPI.Win.Allocate(8192, comm=comm)
kept = np.zeros(8)


def send_local():
    local = np.ones(4)
    win.Put(local, other, 0)  # expect: buffer-expired


win.Fence()
send_local()
win.Fence()
win.Put(np.ones(1000), other)  # expect: buffer-expired
win.Fence()
win.Put(bytearray(8), other)  # expect: buffer-expired
win.Fence()
win.Put(bytes([comm.rank] * 8), other)  # expect: buffer-expired
win.Fence()
win.Put(array.array("i", [1, 2]), other)  # expect: buffer-expired
win.Fence()
memory = MPI.Alloc_mem(16)
win.Put(memory, other)  # expect: buffer-expired
MPI.Free_mem(memory)
win.Fence()
win.Put(kept[2:4], other)
win.Fence()
short = np.ones(2)
win.Put([short, 3, MPI.DOUBLE], other)  # expect: out-of-bounds
win.Fence()
del short
win.Lock(other)
win.Rput(np.ones(4), other).Wait()
win.Unlock(other)
print(comm.allreduce(1))
win.Free()
