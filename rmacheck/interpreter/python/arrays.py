"""Objects with a buffer: NumPy's arrays and views, `array`, `bytes`, `bytearray` and memory views."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import WIDEST_CELL, Fill, unknown_fill
from rmacheck.interpreter.python.dtypes import DType, typed, untyped, wrapped
from rmacheck.interpreter.python.objects import NONE, Instance, Object
from rmacheck.interpreter.python.runtime import Progression, Python
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Value
from rmacheck.model.memory import Storage
from rmacheck.model.numbers import Affine, Number

MOST_KEPT = 64  # the items of a larger array are not followed one by one
KINDS = "ndarray array bytearray bytes memoryview"


@dataclass(eq=False)
class Allocation(Object):
    """Memory that Python frees when the last array or view of it is gone."""

    block: Block
    inner: Allocation | None = None  # what a window holds in its place, so that the program's own references count

    def holds(self) -> Iterable[Value]:
        return filter(None, [self.inner])


@dataclass(eq=False)
class Array(Object):
    kind: str  # one of `KINDS`
    at: Pointer
    dtype: DType
    shape: tuple[Number, ...]
    strides: tuple[Number, ...]
    owner: Value = NONE  # what it keeps alive
    has_shape: bool = True  # if not, `shape` is that of the flattened array
    extension: Instance | None = None  # what it has from a class that derives from NumPy's

    def holds(self) -> Iterable[Value]:
        return (self.at, self.owner, self.extension) if self.extension else (self.at, self.owner)

    def truth(self) -> None:
        return None

    def key(self) -> None:
        return None


def times(py: Python, *factors: Number) -> Number:
    total: Value = 1
    for factor in factors:
        total = arithmetic.binary(py.symbols, "*", total, factor)
    return total if isinstance(total, int | Affine) else py.unknown()


def divided(py: Python, total: Number, part: Number) -> Number:
    quotient = arithmetic.binary(py.symbols, "//", total, part)
    return quotient if isinstance(quotient, int | Affine) else py.unknown()


def byte_count(py: Python, array: Array) -> Number:
    return times(py, array.dtype.size, *array.shape)


def dense_strides(py: Python, shape: Sequence[Number], size: Number, order: Value = "C") -> tuple[Number, ...]:
    return tuple(times(py, size, *(shape[:at] if order == "F" else shape[at + 1 :])) for at in range(len(shape)))


def is_dense(py: Python, array: Array, orders: str = "CF") -> bool:
    """Whether it is known to be contiguous."""
    for order in orders:
        expected = dense_strides(py, array.shape, array.dtype.size, order)
        if all(n == 1 or a == b for n, a, b in zip(array.shape, array.strides, expected, strict=True)):
            return True
    return 0 in array.shape


def order_of(*sources: Value) -> str:
    """The order that NumPy keeps for a copy of arrays, or for a result that is computed from them."""
    orders = set()
    for array in (each for each in sources if isinstance(each, Array)):
        strides = [stride for n, stride in zip(array.shape, array.strides, strict=True) if n != 1]
        if len(strides) > 1:
            first, last = (abs(each) if isinstance(each, int) else math.inf for each in (strides[0], strides[-1]))
            orders.add("F" if first < last else "C")
    return "F" if orders == {"F"} else "C"


def allocate(py: Python, kind: str, dtype: DType, shape: Sequence[Number] | None, order: Value = "C") -> Array:
    """A new array with unknown items."""
    extents = (py.symbols.fresh(0),) if shape is None else tuple(shape)
    block = py.heap.allocate(times(py, dtype.size, *extents), Storage.HEAP, fill=unknown_fill())
    block.made_at = py.rank.site()
    strides = dense_strides(py, extents, dtype.size, order)
    return Array(kind, Pointer(block), dtype, extents, strides, Allocation(block), shape is not None)


def resize(py: Python, array: Array, shape: Sequence[Number] | None = None) -> None:
    """Whether the memory moves is not known, so from here on neither is where it lies."""
    py.kept.append(array.owner)
    is_flat = shape is None and array.kind != "ndarray"
    vars(array).update(vars(allocate(py, array.kind, array.dtype, [py.symbols.fresh(0)] if is_flat else shape)))


def viewing(py: Python, kind: str, at: Pointer, dtype: DType, shape: Sequence[Number], owner: Value) -> Array:
    return Array(kind, at, dtype, tuple(shape), dense_strides(py, shape, dtype.size), owner)


def touch(py: Python, array: Array, is_store: bool, text: str) -> None:
    """Give the event of reading or writing every item. Of a symbolic number of rows, only the first is claimed."""
    if not array.at.block.is_watched or any(isinstance(n, int) and n <= 0 for n in array.shape):
        return
    at, size = array.at, array.dtype.size
    axes = []
    for n, stride in zip(array.shape, array.strides, strict=True):
        if isinstance(n, int) and isinstance(stride, int) and stride < 0:
            at, stride = at + (n - 1) * stride, -stride
        axes += [(n, stride)] if n != 1 and stride != 0 else []
    while axis := next((axis for axis in axes if axis[1] == size or _overlaps(axis[1], size)), None):
        axes.remove(axis)
        size = times(py, *axis) if axis[1] == size else size + times(py, axis[0] - 1, axis[1])
    repeats = [(n, stride) for n, stride in reversed(axes) if isinstance(n, int) and isinstance(stride, int)]
    py.rank.access(at, size, is_store, text or at.block.name, repeats=tuple(repeats))
    if len(repeats) < len(axes):
        py.rank.access_unseen([at], "the shape of a view of it is not known", may_store=is_store)


def _overlaps(stride: Number, size: Number) -> bool:
    return isinstance(stride, int) and isinstance(size, int) and 0 < stride < size


def touch_unseen(py: Python, values: Iterable[Value], what: str, *, may_store: bool) -> None:
    """The arrays among the values are accessed at items that are not known."""
    py.rank.access_unseen((value.at for value in values if isinstance(value, Array)), what, may_store=may_store)


def places(array: Array) -> list[Pointer] | None:
    """Where each item is, in C order; None unless they are few and known."""
    shape = [n for n in array.shape if isinstance(n, int)]
    strides = [stride for stride in array.strides if isinstance(stride, int)]
    count = reduce(int.__mul__, shape, 1)
    if len(shape) + len(strides) < 2 * len(array.shape) or not isinstance(array.dtype.size, int) or count > MOST_KEPT:
        return None
    indexes: Iterator[tuple[int, ...]] = product(*map(range, shape)) if count else iter(())
    return [array.at + sum(map(int.__mul__, index, strides)) for index in indexes]


def load(py: Python, at: Pointer, dtype: DType) -> Value:
    py.note_read(at.block)
    value = settled(py.heap.load(at, dtype.size)) if isinstance(dtype.size, int) else UNINITIALIZED
    if type(value) is Affine and at.block in py.progressions and (known := progression(py, at, dtype, 1)):
        value = known[0]
    is_number = isinstance(value, int | float | Affine | Pointer) and dtype.fields is None
    is_number &= not (isinstance(value, float) and dtype.is_integer)  # it was stored through a view of another type
    return typed(value, dtype) if is_number else py.unknown()


def count_up(py: Python, array: Array, start: int, step: int) -> None:
    """Fill a new vector of integers, which may be too long for a value in each cell."""
    py.heap.cover(array.at.block, fill := unknown_fill())
    py.progressions[array.at.block] = Progression(fill.key, array.dtype.size, start, step)


def progression(py: Python, at: Pointer, dtype: DType, count: int) -> tuple[int, int] | None:
    """The first of these adjacent items and the step to the next, if they still hold what they were counted up to."""
    known, contents, offset = py.progressions.get(at.block), at.block.contents, at.offset
    if known is None or at.block.is_watched or not dtype.is_integer or dtype.size != known.size:
        return None
    if not isinstance(offset, int) or not isinstance(size := dtype.size, int) or offset % size:
        return None
    fill = contents.fill_under(offset, offset + count * size)
    if fill is None or fill.key is not known.key or contents.overlapping(offset, offset + count * size):
        return None
    return known.start + offset // size * known.step, known.step


def read(py: Python, array: Array, text: str = "") -> list[Value] | None:
    """Read every item, and return them if they are few."""
    touch(py, array, False, text)
    found = places(array)
    return None if found is None else [load(py, at, array.dtype) for at in found]


def sole_item(py: Python, array: Array, text: str = "") -> Value:
    items = read(py, array, text)
    return items[0] if items and len(items) == 1 else py.unknown()


def write(py: Python, array: Array, items: Sequence[Value] | None, text: str = "") -> None:
    """Write every item: one value for each, the same for all, or else unknown ones."""
    touch(py, array, True, text)
    found, size = places(array), array.dtype.size
    values = [_converted(py, item, array.dtype) for item in items or ()]
    if found is not None and isinstance(size, int) and size <= WIDEST_CELL:
        values = values * len(found) if len(values) == 1 else values
        for index, at in enumerate(found):
            py.heap.store(at, size, values[index] if len(values) == len(found) else py.unknown())
        return
    start, length = array.at.offset, byte_count(py, array)
    if not is_dense(py, array):
        py.heap.forget_block(array.at.block)
    elif len(values) == 1 and isinstance(start, int) and isinstance(length, int) and isinstance(size, int):
        py.heap.cover(array.at.block, Fill(start, start + length, values[0], size * (values[0] != 0), origin=start))
    else:
        py.heap.forget(array.at, length)


def _converted(py: Python, item: Value, dtype: DType) -> Value:
    item = untyped(py.plain(item))
    if isinstance(item, float) and (dtype.is_integer or dtype.name == "bool"):
        item = int(item) if item.is_integer() else py.unknown()
    item = wrapped(item, dtype) if isinstance(item, int) else item
    return item if isinstance(item, int | float | Affine | Pointer) and dtype.name else py.unknown()


def copy_of(
    py: Python, array: Array, text: str, dtype: DType | None = None, kind: str = "", order: Value = "K"
) -> Array:
    order = order_of(array) if order in ("K", "A") else order
    copy = allocate(py, kind or array.kind, dtype or array.dtype, array.shape, order)
    copy.has_shape = array.has_shape
    write(py, copy, read(py, array, text))
    return copy
