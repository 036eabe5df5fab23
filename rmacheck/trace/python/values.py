"""Tells the values whose behaviour is known from those that may run the user's code. NumPy is never imported here."""

from __future__ import annotations

import sys
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MOST_LISTED, _DEEPEST = 32, 3  # of containers, as in shim/python_arrays.c
_RECORD_ARRAYS = ("numpy.recarray", "numpy.rec.recarray")
_NUMBERS = (bool, int, float, complex, type(None))
_OWNERS = ("builtins.bytearray", "array.array")
_BUFFERS = (*_OWNERS, "builtins.memoryview", "mpi4py.MPI.buffer", "mpi4py.MPI.memory")


def is_ndarray(value: object) -> bool:
    kind = type(value)
    return kind is getattr(sys.modules.get("numpy"), "ndarray", None) or _full_name(kind) in _RECORD_ARRAYS


def buffers_in(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """The value itself, or those in its lists, tuples and dictionaries."""
    if is_buffer(value):
        yield value
    elif depth and type(value) in (list, tuple, dict):
        for each in islice(value.values() if type(value) is dict else value, _MOST_LISTED):
            yield from buffers_in(each, depth - 1)


def items_at(value: Any, index: Any) -> tuple[Any, Any]:
    """An array and a subscript for the same items, if the value is a record."""
    if _full_name(type(value)) != "numpy.void":
        return value, index
    return sys.modules["numpy"].asarray(value), value.dtype.names[index] if _is_integer(index) else index


def is_buffer(value: object) -> bool:
    return is_ndarray(value) or _full_name(type(value)) in _BUFFERS


def is_numeric(value: Any) -> bool:
    """Whether NumPy handles it alone, as an operand."""
    kind = type(value)
    if kind is list or kind is tuple:
        return all(map(is_numeric, value))
    return kind in _NUMBERS or is_buffer(value) or _is_numpy_scalar(value)


def is_plain_index(index: Any) -> bool:
    kind = type(index)
    if kind is slice:
        return is_numeric((index.start, index.stop, index.step))
    if kind is list or kind is tuple:
        return all(map(is_plain_index, index))
    return index is Ellipsis or kind is str or kind is range or is_numeric(index)


def view_by(array: Any, index: Any) -> Any:
    """The items that a plain index picks, as a view even if it is one item. None if only a copy can hold them."""
    if type(index) is str or (type(index) is list and index and type(index[0]) is str):
        return array[index]
    parts = index if type(index) is tuple else (index,)
    if not all(part is None or part is Ellipsis or type(part) is slice or _is_integer(part) for part in parts):
        return None
    return array[parts if any(part is Ellipsis for part in parts) else (*parts, ...)]


def is_shown_in_full(value: Any) -> bool:
    """The text of a memoryview has none of its items, and that of a long NumPy array only a few."""
    if is_ndarray(value):
        return bool(value.size <= sys.modules["numpy"].get_printoptions()["threshold"])
    return _full_name(type(value)) in _OWNERS


def _is_integer(value: Any) -> bool:
    return type(value) is int or (_is_numpy_scalar(value) and value.dtype.kind in "iu")


def _is_numpy_scalar(value: object) -> bool:
    return type(value).__module__ == "numpy" and issubclass(type(value), sys.modules["numpy"].generic)


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
