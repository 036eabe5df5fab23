"""Prints what instrumenting might disturb, while a window keeps the hooks on."""

from __future__ import annotations

import array
import atexit
import gc
import inspect
import os
import pickle
import sys
import traceback
import warnings
import weakref

import neighbour
import numpy as np
from mpi4py import MPI

cells = np.zeros(8)
win = MPI.Win.Create(cells, comm=MPI.COMM_SELF)
atexit.register(win.Free)
print(__name__, __file__, __doc__, __spec__ and __spec__.name, __package__, type(__loader__).__name__, sys.argv)
print(sys.path, sorted(globals()), len(sys.path_hooks), len(sys.meta_path), type(neighbour.__loader__).__name__)
print(
    [frame.function for frame in inspect.stack()], neighbour.STACK, [name for name in sys.modules if "rmacheck" in name]
)
print(getattr(sys.modules.get("sitecustomize"), "OWNER", None), os.path.exists(neighbour.__cached__))


class Noisy:
    __hidden = 1

    def __init__(self, name):
        self.name = name

    def __getitem__(self, index):
        print("get", self.name, index)
        return self

    def __setitem__(self, index, value):
        print("set", self.name, index)

    def __iadd__(self, other):
        self.__hidden += 1
        print("iadd", self.name, vars(self))
        return self

    def __index__(self):
        print("index", self.name)
        return 1

    def __lt__(self, other):
        print("less", self.name, type(other).__name__)
        return self

    def __bool__(self):
        print("truth", self.name)
        return False

    def __del__(self):
        print("gone", self.name, cells[0] + 1 if self.name == "last" else "")


def said(value):
    print("evaluated", type(value).__name__)
    return value


def annotated(values: cells[0] + 1) -> cells[1]:
    count: values[0] = values[1] + 1
    return sorted(locals()), count


def steps():
    cells[(yield)] += yield
    yield cells[2]


Noisy("a")[said(1) : said(2)] += said(Noisy("b"))[0]
said(cells)[Noisy("c")] = said(2)
print(cells[Noisy("d")], cells[Noisy("e") :].size, 1 if Noisy("f") < cells and said(0) else 2)
print(annotated(cells), annotated.__annotations__, pickle.loads(pickle.dumps(annotated)) is annotated)
walk = steps()
print(next(walk), walk.send(2), walk.send(5.0))
last = Noisy("last")

gc.disable()
before = sys.getrefcount(cells)
part = cells[2:]
reference = weakref.ref(part)
part[0] += part.sum() + np.sum(part * part)
del part
print(reference(), sys.getrefcount(cells) - before)
growing, numbers, text = bytearray(4), array.array("i", [1]), "a"
growing[:2] = cells[:1].tobytes()
growing += growing[1:]
numbers[0] += 1
numbers.append(2)
text += text
resized = np.ones(2)
resized.resize(3)
print(growing, numbers, text, resized, list(zip(cells, text)), dict(enumerate(cells[:2], 1)))  # noqa: B905


def update_missing():
    cells.missing += 1


def update_unbound():
    unbound += cells  # noqa: F821, F841


def unpack():
    first, second = cells
    return first, second


def chain():
    return (
        cells.reshape(2, 4)
        .reshape(3)
        .sum()
    )  # fmt: skip


failures = (
    lambda: cells[8],
    lambda: cells + cells[:3],
    lambda: np.sum(*cells.size),
    lambda: cells.fill(),
    lambda: -win,
)
for failing in (*failures, update_missing, update_unbound, unpack, chain):
    try:
        failing()
    except Exception:
        traceback.print_exc(file=sys.stdout)
for broken in ("import unparsable", "import raising"):
    try:
        exec(broken)
    except Exception:
        traceback.print_exc(file=sys.stdout)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    cells / 0
    np.log(cells)
    cells[:] = np.full(8, 1j)
print([(warning.filename, warning.lineno, str(warning.message)) for warning in caught])
cells[1:3] = [1, 2, 3]
