"""Jacobi sweeps over a ring of square grids, whose halo rows are exchanged between fences.

Arguments: the number of sweeps, and `numpy` or `loop` for how a sweep is written. Prints the seconds of all sweeps.
"""

import sys

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

Grid = NDArray[np.float64]


def sweep_with_numpy(fresh: Grid, grid: Grid) -> None:
    fresh[1:-1, 1:-1] = 0.25 * (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:])


def sweep_with_loop(fresh: Grid, grid: Grid) -> None:
    for i in range(1, len(grid) - 1):
        for j in range(1, len(grid) - 1):
            fresh[i, j] = 0.25 * (grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, j + 1])


sweep, side = {"numpy": (sweep_with_numpy, 500), "loop": (sweep_with_loop, 100)}[sys.argv[2]]
world = MPI.COMM_WORLD
above, below = (world.rank - 1) % world.size, (world.rank + 1) % world.size
grids = np.ones((2, side, side))
win = MPI.Win.Create(grids, side * grids.itemsize, comm=world)  # displacements count rows

start = MPI.Wtime()
for step in range(int(sys.argv[1])):
    old = step % 2
    win.Fence(MPI.MODE_NOPRECEDE)
    win.Put(grids[old, 1], above, target=old * side + side - 1)
    win.Put(grids[old, -2], below, target=old * side)
    win.Fence(MPI.MODE_NOSUCCEED)
    sweep(grids[1 - old], grids[old])
if world.rank == 0:
    print(MPI.Wtime() - start)
win.Free()
