"""NumPy's functions that give indexes. A subscript that is made of these copies, where a number would give a view."""

from __future__ import annotations

import math

from rmacheck.interpreter.python import arrays, dtypes, elementwise, indexing, iteration, library_calls, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.numpy import argument_text, extents_of
from rmacheck.interpreter.python.objects import Series, exact_items
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Number


def _columns(py: Python, count: int) -> Value:
    """The running native's result, if that can be worked out, or else as many arrays of unknown indexes."""
    result = library_calls.call(py, py.native_name, py.arguments)
    if result is None:
        return unseen.hand_over(py, py.arguments.values(), f"it is given to `{py.native_name}`")
    if not count or not sole_unknown(result):
        return result
    length = py.symbols.fresh(0)
    return py.tuple_of(*(arrays.allocate(py, "ndarray", dtypes.INT, [length]) for _ in range(count)))


@native("numpy ndarray", "nonzero")
@native("numpy", "where")
def _where(py: Python, condition: Value) -> Value:
    return _columns(py, len(elementwise.shape_of(condition) or ()))


@native("numpy", "diag_indices tril_indices triu_indices")
def _of_matrix(py: Python, n: Value, *, k: Value = 0) -> Value:
    return _columns(py, 2)


@native("numpy", "ix_")
def _grid(py: Python, *vectors: Value) -> Steps[Value]:
    grid = py.tuple_of()
    for at, vector in enumerate(vectors):
        items = (
            None
            if isinstance(vector, Array) and not vector.dtype.is_integer
            else (yield from iteration.listed(py, vector))
        )
        is_plain = items and not all(each in (0, 1) for each in items)  # those may be truth values
        length = len(items) if items and is_plain else py.symbols.fresh(0)
        array = arrays.allocate(
            py, "ndarray", dtypes.INT, [length if axis == at else 1 for axis in range(len(vectors))]
        )
        arrays.write(py, array, items if is_plain else None)
        grid.items.append(array)
    return grid


def _all_indexes(py: Python, shape: list[Number]) -> Series:
    def index(at: Number) -> Value:
        lengths = [n for n in shape if isinstance(n, int) and n > 0]
        if not isinstance(at, int) or len(lengths) < len(shape):
            return py.tuple_of(*(py.unknown() for _ in shape))
        return py.tuple_of(*(at // math.prod(lengths[axis + 1 :]) % n for axis, n in enumerate(lengths)))

    return iteration.computed(arrays.times(py, *shape), index)


@native("numpy", "ndindex")
def _indexes(py: Python, *shape: Value) -> Value | None:
    is_packed = len(shape) == 1 and (exact_items(shape[0]) is not None or sole_unknown(shape[0]))
    extents = extents_of(py, shape[0] if is_packed else py.tuple_of(*shape))
    return None if extents is None or (is_packed and sole_unknown(shape[0])) else _all_indexes(py, extents)


@native("numpy", "ndenumerate")
def _enumerated(py: Python, arr: Value) -> Value:
    if not isinstance(arr, Array) or not arr.has_shape:
        return unseen.hand_over(py, [arr], "it is given to `ndenumerate`")
    indexes, text = _all_indexes(py, list(arr.shape)), argument_text(py)

    def item(at: Number) -> Steps[Value]:
        index = yield from indexes.item(at)
        return py.tuple_of(index, indexing.get(py, arr, index, text))

    return Series(indexes.count, item, [arr])
