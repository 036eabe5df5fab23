"""Cartesian communicators. Ranks keep their order, as they do in the common libraries."""

from __future__ import annotations

import math

from rmacheck.api.constants import MPI
from rmacheck.interpreter.mpi.communicators import split
from rmacheck.interpreter.mpi.handles import comm_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Grid
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.handles import PROC_NULL

_MOST_NODES = 1 << 20


def _coordinates(grid: Grid, rank: int) -> list[int]:
    return [rank // math.prod(grid.dims[axis + 1 :]) % width for axis, width in enumerate(grid.dims)]


def _rank_at(grid: Grid, coordinates: list[int]) -> int:
    rank = 0
    for coordinate, width, wraps in zip(coordinates, grid.dims, grid.periods, strict=True):
        if not wraps and not 0 <= coordinate < width:
            return PROC_NULL
        rank = rank * width + coordinate % width
    return rank


@models("Dims_create")
def factorize(call: Invocation) -> Outputs:
    nodes, dims = call.integer("nnodes"), call.integers("dims", call.number("ndims"))
    if nodes is None or dims is None or not 0 < nodes <= _MOST_NODES or min(dims, default=-1) < 0:
        return {}
    nodes, rest = divmod(nodes, math.prod(width for width in dims if width))
    if rest or (nodes > 1 and 0 not in dims):
        raise Exited(is_failure=True)  # the program is meant for another number of ranks
    free = [1] * dims.count(0)
    primes, divisor = [], 2
    while nodes > 1:
        while nodes % divisor == 0:
            primes.append(divisor)
            nodes //= divisor
        divisor += 1
    for prime in reversed(primes) if free else ():
        free[free.index(min(free))] *= prime
    free.sort()
    return {"dims": [width or free.pop() for width in dims]}


@models("Cart_create")
def create(call: Invocation) -> Steps[Outputs]:
    parent, length = comm_of(call), call.number("ndims")
    dims, periods = call.integers("dims", length), call.integers("periods", length)
    if dims is None or periods is None or min(dims, default=1) < 1 or not isinstance(parent.rank, int):
        return split(call, parent, call.rank.symbols.fresh(), 0)
    color = 0 if parent.rank < math.prod(dims) else MPI["UNDEFINED"]
    return split(call, parent, color, parent.rank, Grid(tuple(dims), tuple(map(bool, periods))))


@models("Cart_sub")
def slice_grid(call: Invocation) -> Steps[Outputs]:
    parent = comm_of(call)
    grid = parent.grid
    kept = call.integers("remain_dims", len(grid.dims)) if grid else None
    if grid is None or kept is None or not isinstance(parent.rank, int):
        return split(call, parent, call.rank.symbols.fresh(), 0)
    corner = [0 if keeps else at for at, keeps in zip(_coordinates(grid, parent.rank), kept, strict=True)]
    axes = [axis for axis, keeps in enumerate(kept) if keeps]
    sliced = Grid(tuple(grid.dims[axis] for axis in axes), tuple(grid.periods[axis] for axis in axes))
    return split(call, parent, _rank_at(grid, corner), parent.rank, sliced)


@models("Cart_coords", "Cart_get")
def locate(call: Invocation) -> Outputs:
    comm = comm_of(call)
    grid, rank = comm.grid, call.number("rank") if call.takes("rank") else comm.rank
    if grid is None or not isinstance(rank, int):
        return {}
    periods: list[Value] = [int(wraps) for wraps in grid.periods]
    return {"coords": [*_coordinates(grid, rank)], "dims": [*grid.dims], "periods": periods}


@models("Cart_rank")
def find_rank(call: Invocation) -> Outputs:
    grid = comm_of(call).grid
    coordinates = call.integers("coords", len(grid.dims)) if grid else None
    return {"rank": _rank_at(grid, coordinates)} if grid and coordinates and len(coordinates) == len(grid.dims) else {}


@models("Cart_shift")
def shift(call: Invocation) -> Outputs:
    comm, axis, distance = comm_of(call), call.integer("direction"), call.integer("disp")
    grid = comm.grid
    if grid is None or not isinstance(comm.rank, int) or distance is None or axis not in range(len(grid.dims)):
        return {}
    here = _coordinates(grid, comm.rank)
    return {
        role: _rank_at(grid, [at + (sign * distance if index == axis else 0) for index, at in enumerate(here)])
        for role, sign in (("source", -1), ("dest", 1))
    }
