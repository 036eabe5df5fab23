"""Hands window memory to all kinds of code."""

import collections
import contextlib
import copy
import ctypes
import dataclasses
import functools
import io

import numpy as np
from mpi4py import MPI


@dataclasses.dataclass
class Holder:
    cells: object

    def keep(self, cells):
        self.cells = cells

    def __call__(self, cells):
        return cells


class Tagged(np.ndarray):
    pass


@contextlib.contextmanager
def kept(cells):
    yield cells


def own(cells, other=None):
    return cells


comm = MPI.COMM_WORLD
win = MPI.Win.Allocate(64, 8, comm=comm)
cells = np.frombuffer(win.tomemory(), float)
other = np.zeros(8)
raw = (ctypes.c_double * 8).from_buffer(win.tomemory())
tagged = cells.view(Tagged)
libc = ctypes.CDLL(None)

own(cells)
functools.partial(own, other)(cells)
kept(cells)
holder = Holder(cells)
holder.keep(cells)
holder(cells)
len(cells), isinstance(cells, list), memoryview(cells), id(cells)
[other].append(cells), dict(cells=cells), collections.deque().append(cells)  # noqa: C408
np.zeros_like(cells), np.shape(cells), cells.transpose(), cells.view(np.int64), cells.reshape(2, 4)
np.ndarray(8, float, win.tomemory())
np.sum(cells), cells.sum(), np.add(cells, 1)
comm.Bcast(cells), comm.Allreduce(other, [cells, MPI.DOUBLE])
copy.deepcopy(other), np.einsum("i->", other)
copy.deepcopy(cells), np.einsum("i->", cells), io.BytesIO().write(cells), comm.bcast(cells)

np.take_along_axis(cells, np.arange(2), 0)  # unseen
np.apply_along_axis(own, 0, cells)  # unseen
np.nditer(cells)  # unseen
np.sum(tagged)  # unseen
next(cells.flat)  # unseen
libc.memset(cells.ctypes.data_as(ctypes.c_void_p), 0, 8)  # unseen
next(iter(cells))  # unseen
raw[0] = 1  # unseen
tagged[0] = 1  # unseen
tagged + 1  # unseen
tagged.sum()  # unseen
win.Free()
