"""Each line says which items of the window's 24 it loads and stores. A line that says nothing touches none."""

import array
import copy
import hashlib
import io
import math
import pickle
import struct
import zlib

import numpy as np
from mpi4py import MPI


class Lazy:
    __array_ufunc__ = None

    def __radd__(self, other):
        return self

    def __mul__(self, other):
        return self

    def __setitem__(self, index, value):
        pass

    def __index__(self):
        return 1


class Subclass(np.ndarray):
    def __getitem__(self, index):
        return 0


def ignore(*arguments):
    return arguments


first = lambda values: values[0]  # loads 0  # noqa: E731
a = np.arange(1.0, 25.0)
a[0] = a[1]
win = MPI.Win.Create(a, 8, comm=MPI.COMM_WORLD)
grid, cube, view, raw = a.reshape(4, 6), a.reshape(2, 3, 4), memoryview(a), win.tomemory()
records = a.view([("x", "f8"), ("y", "f8"), ("z", "f8")])
local, holder, table = np.ones(24), Lazy(), {"part": a[4:6]}
holder.part = a[6:8]

x = a[3]  # loads 3
x = a[-1]  # loads 23
x = a[np.int32(5)]  # loads 5
x = grid[1, 2]  # loads 8
x = grid[2][1]  # loads 13
x = a[::-2][1]  # loads 21
x = first(a)
a[3] = 1  # stores 3
a[2:5] = 1  # stores 2:5
a[1::4] = 1  # stores 1::4
a[20:2:-6] = 1  # stores 8 14 20
grid[:, 1] = 1  # stores 1::6
grid[1:3, 1:5:2] = 1  # stores 7 9 13 15
grid.T[0, ...] = 1  # stores 0::6
cube[:, ::2, 1:3] = 1  # stores 1 2 9 10 13 14 21 22
a[:2] = a[4:6]  # loads 4 5, stores 0 1
local[:3] = a[1:4]  # loads 1:4
a[0], a[2] = a[5], 2  # loads 5, stores 0 2
a[7]: float = 3  # stores 7
x = a[[1, 7, 8]]  # loads 1 7 8
x = grid[[0, 2], 1:3]  # loads 1 2 13 14
a[np.arange(24) > 21] = 1  # stores 22 23
x = local[a[:2].astype(int)]  # loads 0 1
x = records["y"][2]  # loads 7
records[["x", "z"]][1] = 1, 2  # stores 3 5

a[4] += 1  # loads 4, stores 4
local[:2] += a[8:10]  # loads 8 9
row = grid[3]
row *= 2  # stores 18:24
holder.part -= 0.5  # stores 6 7
table["part"] **= a[10:12]  # loads 10 11, stores 4 5
total = 0
total += a[:3]  # loads 0:3

x = a[:4] + a[20:]  # loads 0:4 20:24
x = 2 * grid[:, 0]  # loads 0::6
x = -a[5:7]  # loads 5 6
x = a[:2] > [1, 2]  # loads 0 1
x = grid[:2, :2] @ local[:2]  # loads 0 1 6 7
x = 1 if a[9:10] else 0  # loads 9
x = not a[8:9]  # loads 8
x = f"{a[:2]}"  # loads 0 1
x, y = a[2:4]  # loads 2 3
x = [each for each in a[10:13] if each]  # loads 10:13
for x in a:  # loads 0  # noqa: B007
    break
for _ in enumerate(a[3:5]):  # loads 3 4
    pass
for _ in zip(local[:2], a[6:]):  # loads 6 7  # noqa: B905
    pass

x = a[::12].sum()  # loads 0 12
x = a[:2].copy()  # loads 0 1
x = a.item(7)  # loads 7
x = grid[:2, :2].ravel()  # loads 0 1 6 7
a[3:6].fill(1)  # stores 3:6
x = np.sum(a[:3])  # loads 0:3
x = np.sqrt(a[:2], out=a[2:4])  # loads 0 1, stores 2 3
x = np.add(local[:1], a[:1], a[5:6])  # loads 0, stores 5
x = np.add.reduce(a[22:])  # loads 22 23
x = np.array(a[1:2])  # loads 1
x = np.concatenate([a[:1], a[9:10]])  # loads 0 9
x = np.linalg.norm(a[4:6])  # loads 4 5
np.copyto(a[:2], a[6:8])  # loads 6 7, stores 0 1
x = np.einsum("i,i", a[:2], a[4:6]), np.polyfit(local[:2].cumsum(), a[8:10], 1)  # loads 0 1 4 5 8 9
x = np.bincount([0, 1], weights=a[2:4]), math.fsum(a[6:8]), copy.deepcopy({"a": [a[9:10]]})  # loads 2 3 6 7 9
x = a.take([1, -1]), np.trace(grid[:2, :2]), grid.flat[9], grid.item(1, 4)  # loads 0 1 7 9 10 23
x = MPI.COMM_WORLD.allgather({"a": a[:2]}), list(map(float, a[4:6]))  # loads 0 1 4 5
np.add(a[:3], 1, out=a[3:6], where=[True, False, True])  # loads 0 2, stores 3 5
np.add.at(grid, ([0, 1], [1, 1]), 1)  # stores 1 7
np.put(grid, [2, 8], 1), np.fill_diagonal(grid[2:, :2], 1)  # stores 2 8 12 19
np.random.default_rng(0).random(out=a[:2]), io.BytesIO(bytes(8)).readinto(a[5:6])  # stores 0 1 5
grid.T.flat[1:3] = 1  # stores 6 12
record = records[1]
record["x"] = record[2]  # loads 5, stores 3
x = a.view(np.recarray)[2], records.view(np.recarray).y[1]  # loads 2 4
alias = np.dot
x = alias(a[:2], a[2:4])  # loads 0:4
x = max(a[:3])  # loads 0:3
x = any(a)  # loads 0
print(a[3:5], file=io.StringIO())  # loads 3 4

x = view[2]  # loads 2
view[3] = 1.0  # stores 3
view[0:4:2] = array.array("d", [1, 2])  # stores 0 2
x = view[4:6].tolist()  # loads 4 5
x = bytes(raw[8:24])  # loads 1 2
raw[0:8] = struct.pack("d", 1)  # stores 0
x = struct.unpack_from("2d", view, 16)  # loads 2 3
struct.pack_into("d", view, 40, 1.0)  # stores 5
raw[8:32] = pickle.dumps("abcdefghi", 4)  # stores 1:4
x = pickle.loads(raw[8:])  # loads 1:4
x = hashlib.sha256(raw[8:24]), zlib.crc32(view[4:6])  # loads 1 2 4 5
struct.pack_into("3d", raw, 8, 1, 2, 3)  # stores 1:4
x = np.asarray(raw), np.frombuffer(raw), memoryview(raw), repr(raw)

x = a[2:8], grid[1], grid.T, a[...], a[None], view[1:], raw[:8], records[1], records["x"], a[3:3], a[[]]
x = a.shape, a.size, a.dtype, len(a), a.nbytes, type(a), id(a), a is None, isinstance(a, np.ndarray), bool(view)
x = a.reshape(6, 4), a.ravel(), a.view("i8"), a.astype(float, copy=False), grid.transpose(), view.cast("B")
x = np.asarray(a), np.ascontiguousarray(a), np.frombuffer(raw), np.zeros_like(a), np.shape(a), np.reshape(a, -1)
x = ignore(a), [a] * 2, [a] + [a], list(grid), str(view), np.array_equal(a, local[:3]), MPI.Get_address(a)  # noqa: RUF005
x = a + holder, holder * a, a.view(Subclass)[0], a[holder], a[:0] + a[:1], np.add(a, 1, out=local, where=False)
holder[0] = table["whole"] = a
objects = np.empty(2, object)
objects[0] = a
local[:0] = a[:1]
for _ in grid:
    pass
for failing in (lambda: a[24], lambda: a + local[:5], lambda: np.dot(a, local[:5]), lambda: math.sqrt(a)):
    try:
        failing()
    except (IndexError, ValueError, TypeError):
        continue
win.Free()
a[0] = 1
