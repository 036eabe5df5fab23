"""Constant folding: the pure functions of the standard library and of NumPy, worked out by calling them.

Only the functions listed here are called, and only with small plain values. No code of the scanned program runs.
"""

from __future__ import annotations

import importlib
import math
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rmacheck.interpreter.python import arrays, containers, dtypes
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.cursors import Yielded
from rmacheck.interpreter.python.objects import NONE, Collection, External, Series, as_flag
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Arguments, Python
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Value

_MOST_WORK = 1 << 18  # the product of the sizes and counts among the arguments, which bounds the size of any result
_MOST_AXES = 3

# The shape and the type of their results do not depend on the items of their arrays, unless those are integers.
_BY_SHAPE = """append argsort block clip column_stack concatenate convolve cross cumprod cumsum delete diff dot dstack
    gradient hstack insert kron matmul meshgrid mod outer pad power repeat rint roll sign sort stack tile tril triu
    vstack"""
_BY_VALUE = """abs absolute add argmax argmin argwhere bincount cbrt ceil count_nonzero divide flatnonzero floor
    floor_divide log2 maximum minimum multiply nonzero ravel_multi_index round searchsorted setdiff1d sqrt subtract
    unique unravel_index where"""
_NAMES = {
    "numpy": f"{_BY_SHAPE} {_BY_VALUE}",
    "ndarray": "argmax argmin argsort clip cumsum dot nonzero repeat searchsorted",
    "math": "cbrt gcd lcm log log10 pow trunc",
    "bisect": "bisect bisect_left bisect_right",
    "Series": "count index",
    "operator": "add floordiv mod mul sub",
    "itertools": "accumulate islice pairwise zip_longest",
    "str": "count endswith find isdigit lower lstrip partition rstrip split startswith strip upper",
    "int": "bit_length bit_count",
    "list": "count",
    "tuple": "count",
    "builtins": "max min",
}
_PURE = frozenset(f"{owner}.{name}" for owner, names in _NAMES.items() for name in names.split())
_SHAPING = frozenset(_BY_SHAPE.split())
_GROWING = _SHAPING | {"bincount", "mul", "where", "add", "subtract", "multiply", "divide", "maximum", "minimum"}


class _NotPlainError(Exception):
    pass


class _Operands:
    def __init__(self, py: Python) -> None:
        self.py, self.work, self.has_items = py, 1, True

    def real(self, value: Value) -> Any:
        value = settled(value)
        if isinstance(value, Array):
            return self._array(value)
        if isinstance(value, Series) and value.numbers is not None and not value.numbers[MOST_ITEMS:]:
            self._count(len(value.numbers))
            return value.numbers
        if isinstance(value, Collection) and value.is_exact and value.kind != "set":
            before, total, items = self.work, 0, []
            for item in value.items:
                self.work = 1
                items.append(self.real(item))
                total += self.work
            if isinstance(value, Yielded):
                value.forget()
            is_shape = value.kind == "tuple" and all(isinstance(each, int) for each in items)
            self.work = before * max(total, math.prod(max(abs(each), 1) for each in items) if is_shape else 1)
            return items if value.kind == "list" else tuple(items)
        if isinstance(value, dtypes.TypedInt | dtypes.TypedFloat) and value.dtype != dtypes.FLOAT:
            raise _NotPlainError
        if isinstance(value, int):
            self._count(abs(value))
            return int(value)
        if isinstance(value, float | str) or value is NONE:
            return None if value is NONE else dtypes.untyped(value)
        if isinstance(value, dtypes.DType | External) and (name := dtypes.dtype_of(self.py, value).name):
            return name
        raise _NotPlainError

    def _count(self, factor: int) -> None:
        self.work *= max(factor, 1)

    def _array(self, array: Array) -> Any:
        shape = [n for n in array.shape if isinstance(n, int) and n >= 0]
        self._count(math.prod(shape))
        is_plain = array.kind == "ndarray" and array.has_shape and array.dtype.name and len(shape) == len(array.shape)
        if not is_plain or math.prod(shape) > _MOST_WORK or arrays.order_of(array) != "C":
            raise _NotPlainError
        items = [arrays.load(self.py, at, array.dtype) for at in arrays.places(array) or ()]
        is_known = len(items) == math.prod(shape) and all(isinstance(each, int | float) for each in items)
        if not is_known and array.dtype.is_integer and self.work > math.prod(shape):
            raise _NotPlainError  # it may hold counts or indexes
        self.has_items &= is_known
        if array.dtype.is_integer:
            self._count(max((abs(each) for each in items if isinstance(each, int)), default=1))
        numpy = importlib.import_module("numpy")
        return numpy.array(items, array.dtype.name).reshape(shape) if is_known else numpy.ones(shape, array.dtype.name)


def fold(py: Python, function: str, arguments: Arguments) -> Value | None:
    """None unless the function is pure and enough is known of its arguments."""
    owner, _, name = function.rpartition(".")
    if function not in _PURE or arguments.spread or "out" in arguments.keywords:
        return None
    is_numpy = owner in ("numpy", "ndarray")
    # Truth values are 0 and 1 here, which would give a result of another type.
    if is_numpy and any(word in text for text in arguments.texts.values() for word in ("True", "False")):
        return None
    operands = _Operands(py)
    try:
        given = [operands.real(each) for each in arguments.positional]
        named = {key: operands.real(each) for key, each in arguments.keywords.items()}
    except _NotPlainError:
        return None
    has_arrays = any(isinstance(each, Array | Collection | Series | str) for each in arguments.values())
    is_shaped = name in _SHAPING or (name == "where" and len(given) == 3)
    may_grow = name in _GROWING and (has_arrays or is_numpy)
    power = getattr(given[0], "ndim", _MOST_AXES) if name == "pad" and given else 1  # it grows along every axis
    is_costly = may_grow and (2 ** (power - 1) * operands.work) ** power > _MOST_WORK
    if is_costly or not (operands.has_items or (is_numpy and is_shaped)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            holder = given.pop(0) if owner in ("ndarray", "str", "int", "list", "tuple", "Series") else None
            result = getattr(importlib.import_module(owner) if holder is None else holder, name)(*given, **named)
            return _abstract(py, result, operands.has_items)
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError, _NotPlainError):
        return None


def _abstract(py: Python, result: Any, has_items: bool) -> Value:
    if isinstance(result, list | tuple | Iterator):
        items = [_abstract(py, each, has_items) for each in islice(result, MOST_ITEMS)]
        if len(items) < MOST_ITEMS:
            return containers.collection_of(py, "tuple" if isinstance(result, tuple) else "list", items)
    elif hasattr(result, "dtype") and (dtype := dtypes.dtype_of(py, result.dtype.name)).name:
        is_kept = has_items and result.size <= arrays.MOST_KEPT and result.dtype.kind in "biuf"
        items = [_abstract(py, each, True) for each in result.ravel().tolist()] if is_kept else []
        if result.ndim and result.flags.c_contiguous:
            arrays.write(py, array := arrays.allocate(py, "ndarray", dtype, result.shape), items or None)
            return array
        if items and not result.ndim:
            return dtypes.typed(items[0], dtype)
    elif isinstance(result, int | float | str | None):
        return NONE if result is None else as_flag(result) if isinstance(result, bool) else result
    raise _NotPlainError
