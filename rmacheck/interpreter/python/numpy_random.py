"""NumPy's random arrays, of which only the shape and the type are known."""

from __future__ import annotations

from rmacheck.interpreter.python import arrays, dtypes, elementwise, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.dtypes import dtype_of
from rmacheck.interpreter.python.numpy import argument_text, extents_of, new_array
from rmacheck.interpreter.python.objects import NONE, External
from rmacheck.interpreter.python.operators import number_of
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Value


@native("numpy.random", "rand randn")
def _random(py: Python, *shape: Value) -> Value | None:
    return new_array(py, [number_of(py, n) for n in shape], dtypes.FLOAT, "C", None) if shape else None


@native("numpy.random", "default_rng RandomState")
def _random_generator(py: Python, seed: Value = NONE) -> Value:
    """Its methods are named like the module's functions."""
    return External("numpy.random")


@native("numpy.random", "random random_sample standard_normal")
def _sample(py: Python, size: Value = NONE, dtype: Value = NONE) -> Value:
    return py.unknown() if size is NONE else new_array(py, extents_of(py, size), dtype_of(py, dtype), "C", None)


@native("numpy.random", "uniform normal")
def _sample_between(py: Python, first: Value = 0, second: Value = 1, /, size: Value = NONE, **ends: Value) -> Value:
    return _sample(py, size)


@native("numpy.random", "randint integers")
def _sample_integers(py: Python, low: Value, high: Value = NONE, size: Value = NONE, dtype: Value = "l") -> Value:
    return _sample(py, size, dtype)


@native("numpy.random", "permutation")
def _permutation(py: Python, x: Value) -> Value | None:
    if isinstance(x, Array):
        arrays.touch(py, x, False, argument_text(py))
        return new_array(py, elementwise.shape_of(x) or None, x.dtype if x.shape else dtypes.INT, "C", None)
    return new_array(py, [x], dtypes.INT, "C", None) if isinstance(x, int) else unseen.new_memory(py)
