"""NumPy's functions that read whole arrays. Small arrays of integers, such as counts and offsets, keep their values."""

from __future__ import annotations

from functools import partial, reduce
from itertools import accumulate

from rmacheck.interpreter.python import arrays, dtypes, elementwise, library_calls, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import NONE, as_flag, exact_items
from rmacheck.interpreter.python.operators import on_numbers
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Value


def _read(py: Python) -> Value:
    """The running native, where no more is known of it than of any other function of NumPy."""
    name, arguments = py.native_name, py.arguments
    result = library_calls.call(py, name, arguments)
    return unseen.hand_over(py, arguments.values(), f"it is given to `{name}`") if result is None else result


def _integers(py: Python, source: Value, *, is_widened: bool = False) -> list[Value] | None:
    """The items, if they are few and surely of NumPy's default type for integers, or are widened to it."""
    if isinstance(source, Array):
        fits = source.dtype == dtypes.INT or (is_widened and source.dtype.name.startswith("int"))
        return arrays.read(py, source, py.arguments.texts.get(0, "")) if fits else None
    items = exact_items(source)
    return items if items and all(type(each) is int for each in items) else None


def _vector(py: Python, items: list[Value]) -> Array:
    array = arrays.allocate(py, "ndarray", dtypes.INT, [len(items)])
    arrays.write(py, array, items)
    return array


def _along(py: Python, source: Value, axis: Value) -> Value | None:
    """The new array that reducing one axis of real numbers gives."""
    if not (isinstance(source, Array) and source.has_shape and source.dtype.name.startswith("float")):
        return None
    shape = list(source.shape)
    if not isinstance(axis, int) or len(shape) < 2 or not -len(shape) <= axis < len(shape):
        return None
    del shape[axis]
    return arrays.allocate(py, "ndarray", source.dtype, shape, arrays.order_of(source))


def _register_reduction(names: str, operator: str, start: int | None) -> None:
    @native("numpy ndarray", names)
    def apply(py: Python, a: Value, axis: Value = NONE, *rest: Value, **options: Value) -> Value:
        is_whole = axis is NONE and not rest and options.keys() <= {"dtype"}
        items = elementwise.items_of(py, a, py.arguments.texts.get(0, "")) if is_whole else None
        is_inexact = isinstance(a, Array) and not a.dtype.is_integer
        if operator and items is not None and not is_inexact and (items or start is not None):
            first = items[0] if start is None else start
            total = reduce(partial(on_numbers, py, operator), map(dtypes.untyped, items), dtypes.untyped(first))
            own = a.dtype if isinstance(a, Array) and start is None else dtypes.INT  # sums and products are widened
            kind = dtypes.dtype_of(py, options.get("dtype", NONE), own)
            return dtypes.typed(total, kind) if kind.is_integer else py.unknown()
        if operator == "*" and is_whole and (count := unseen.product_of(py, a)) is not None:
            return count
        unknown = _read(py)
        return (None if rest or options else _along(py, a, axis)) or unknown


_register_reduction("sum", "+", 0)
_register_reduction("prod", "*", 1)
_register_reduction("min amin", "min", None)
_register_reduction("max amax", "max", None)
_register_reduction("mean median std var", "", None)


@native("numpy ndarray", "all any")
def _connect(py: Python, a: Value) -> Value:
    is_few = isinstance(a, Array) and arrays.places(a) is not None
    items = elementwise.items_of(py, a, py.arguments.texts.get(0, "")) if is_few else None
    operator = "and" if py.native_name.endswith("all") else "or"
    start: Value = int(operator == "and")
    return _read(py) if items is None else as_flag(reduce(partial(py.symbols.connect, operator), items, start))


@native("numpy ndarray", "cumsum")
def _running_sums(py: Python, a: Value, *rest: Value, **options: Value) -> Value:
    items = None if rest or options else _integers(py, a, is_widened=True)
    return _vector(py, list(accumulate(items, partial(on_numbers, py, "+")))) if items else _read(py)


@native("numpy", "diff")
def _differences(py: Python, a: Value, *rest: Value, **options: Value) -> Value:
    items = None if rest or options or len(elementwise.shape_of(a) or ()) != 1 else _integers(py, a)
    return _vector(py, list(map(partial(on_numbers, py, "-"), items[1:], items))) if items else _read(py)


@native("numpy", "concatenate")
def _concatenate(py: Python, parts: Value, *rest: Value, **options: Value) -> Value:
    listed = [] if rest or options else exact_items(parts) or []
    rows = [_integers(py, part) if len(elementwise.shape_of(part) or ()) == 1 else None for part in listed]
    if not rows or not all(rows):
        return _read(py)
    return _vector(py, [item for row in rows for item in row or ()])


@native("numpy", "insert")
def _insert(py: Python, arr: Value, obj: Value, values: Value, axis: Value = NONE) -> Value:
    items = _integers(py, arr) if axis is NONE else None
    if items and isinstance(obj, int) and isinstance(values, int):
        return _vector(py, [*items[:obj], values, *items[obj:]])
    return _read(py)


@native("numpy", "append")
def _append(py: Python, arr: Value, values: Value, axis: Value = NONE) -> Value:
    rows: list[list[Value] | None] = [[part] if type(part) is int else _integers(py, part) for part in (arr, values)]
    if axis is NONE and rows[0] and rows[1]:
        return _vector(py, rows[0] + rows[1])
    return _read(py)


@native("numpy", "histogram")
def _histogram(py: Python, a: Value, bins: Value = 10, *rest: Value, **options: Value) -> Value:
    unknown, shape = _read(py), elementwise.shape_of(bins)
    count = bins if isinstance(bins, int) else shape[0] - 1 if shape else None
    if count is None or len(rest) > 1 or options.keys() - {"range"}:
        return unknown
    return py.tuple_of(arrays.allocate(py, "ndarray", dtypes.INT, [count]), py.unknown([bins]))
