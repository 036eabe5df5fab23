"""With kinds.c, makes every kind of record."""

from mpi4py import MPI

win = MPI.Win.Allocate(16, comm=MPI.COMM_WORLD)
answer = bytearray(8)
win.Lock(0)
win.Get(answer, 0)
answer[::2] = b"oops"  # expect: origin-race
win.Unlock(0)
win.Free()
raise SystemExit(3)
