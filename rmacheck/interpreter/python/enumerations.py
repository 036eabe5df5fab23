"""Enumerations. A member is kept as its value."""

from __future__ import annotations

from rmacheck.interpreter.python.objects import Class, Descriptor, External, Function
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Value

AUTO = External("enum.auto")


def is_enumeration(value: Value) -> bool:
    return isinstance(value, Class) and any(name.startswith("enum.") for name in _base_names(value))


def members(cls: Class) -> dict[str, Value]:
    own = cls.attributes.items()
    return {name: value for name, value in own if name[0] != "_" and not isinstance(value, Function | Descriptor)}


def next_value(cls: Class, name: str) -> Value:
    """What `auto()` gives the member of this name."""
    bases = _base_names(cls)
    last = max((value for value in members(cls).values() if isinstance(value, int)), default=0)
    if "enum.StrEnum" in bases:
        return name.lower()
    return 1 << last.bit_length() if bases & {"enum.Flag", "enum.IntFlag"} else last + 1


def _base_names(cls: Class) -> set[str]:
    return {base.name for base in cls.foreign_bases() if isinstance(base, External)}


@native("enum", "auto")
def _auto(py: Python) -> Value:
    return AUTO


@attribute("int str", "value")
def _value(py: Python, member: Value) -> Value:
    return member
