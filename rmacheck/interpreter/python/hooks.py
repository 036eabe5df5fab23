"""The code that a class runs when an attribute is read, and that may refuse it."""

from __future__ import annotations

from typing import TypeVar

from rmacheck.interpreter.python import attributes, calls, exceptions
from rmacheck.interpreter.python.objects import Descriptor, External, Instance, Thrown
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Steps, Value

MISSING = Thrown(External("builtins.AttributeError"))

_Found = TypeVar("_Found")


def look_up(py: Python, instance: Instance, name: str) -> Steps[Value | None]:
    """`__getattribute__` comes before the object's own attributes, and `__getattr__` after them."""
    first, last = (attributes.special(instance, hook) for hook in ("__getattribute__", "__getattr__"))
    steps = calls.apply(py, first, name) if first else attributes.of_instance(py, instance, name)
    if last is None:
        return (yield from steps)
    found = yield from unless_missing(py, steps)
    is_absent = found is None and instance.cls.find(name) is None and not instance.is_open
    return (yield from calls.apply(py, last, name)) if is_absent or found is MISSING else found


def may_refuse(owner: Value, name: str) -> bool:
    """Whether the program's code decides if it has the attribute."""
    if not isinstance(owner, Instance):
        return False
    found = owner.cls.find(name)
    is_computed = isinstance(found, Descriptor) or (
        found is None and not owner.is_open and owner.cls.find("__getattr__")
    )
    return bool(is_computed or owner.cls.find("__getattribute__"))


def unless_missing(py: Python, steps: Steps[_Found]) -> Steps[_Found | Thrown]:
    """Their result, or `MISSING`."""
    awaited = {"AttributeError", *py.awaited.get(py.rank.frame, "").split()}
    found = yield from calls.attempt(py, steps, " ".join(sorted(awaited)))
    if not isinstance(found, Thrown):
        return found
    return MISSING if exceptions.catches(py, MISSING.exception, found) == 1 else exceptions.pass_on(py, found)


def lacks(instance: Instance, name: str) -> bool:
    """Whether it is sure that neither the object nor its class has the attribute."""
    is_closed = not (instance.is_open or instance.is_input or name.startswith("__"))
    is_absent = name not in instance.attributes and instance.cls.find(name) is None
    return is_closed and is_absent and set(instance.cls.foreign_bases()) <= {External("builtins.object")}


@native("builtins.object", "__getattribute__")
def _get_plainly(py: Python, owner: Value, name: Value) -> Steps[Value | None]:
    if not isinstance(owner, Instance) or not isinstance(name, str):
        return None
    if lacks(owner, name) and "AttributeError" in py.awaited.get(py.rank.frame, ""):
        exceptions.pass_error(py, MISSING)
    return (yield from attributes.of_instance(py, owner, name))
