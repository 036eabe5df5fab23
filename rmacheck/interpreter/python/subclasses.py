"""Classes with a `__new__` of their own, such as those that derive from NumPy's array to hold its window."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.interpreter.python import calls
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import Class, External, Instance
from rmacheck.interpreter.python.runtime import Arguments, Python, native
from rmacheck.interpreter.values import Steps, Value

NDARRAY = External("numpy.ndarray")
# With no other special method, an array of the class is read and written like any other, and ends like any other.
_HARMLESS = frozenset(("__new__", "__array_finalize__", "__doc__", "__reduce__", "__repr__", "__str__"))


def is_array_class(cls: Class) -> bool:
    special = {name for each in cls.ancestry() for name in each.attributes if name.endswith("__")}
    return [*cls.foreign_bases()] == [NDARRAY] and special <= _HARMLESS


def can_be_made(cls: Class) -> bool:
    return all(map(calls.is_inert, cls.foreign_bases())) or is_array_class(cls)


def as_class(py: Python, array: Array, cls: Class) -> Array:
    """Its views share its attributes, as `__array_finalize__` is written to arrange."""
    return replace(array, extension=Instance(cls=cls, born=py.heap.now()))


@native("builtins.object", "__new__")
def _new_object(py: Python, cls: Value) -> Value | None:
    return calls.new_instance(py, cls) if isinstance(cls, Class) else None


@native("numpy.ndarray", "__new__")
def _new_array(py: Python, cls: Value, /, *positional: Value, **keywords: Value) -> Steps[Value]:
    array = yield from calls.call(py, NDARRAY, Arguments(positional, keywords))
    if isinstance(array, Array) and isinstance(cls, Class) and is_array_class(cls):
        return as_class(py, array, cls)
    return py.unknown([array])
