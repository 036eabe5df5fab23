"""The known objects that an unknown value may be, and so what a load or a store through it may reach."""

from __future__ import annotations

from rmacheck.interpreter.python.objects import NONE, Collection, Dictionary, External, Namespace, Object
from rmacheck.interpreter.python.runtime import Python
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Value


def objects_among(*values: Value) -> list[Object]:
    """With each unknown replaced by what it may be."""
    pending, seen = list(values), set[int]()
    found: list[Object] = []
    for value in pending:
        if id(value) not in seen:
            seen.add(id(value))
            if symbol := sole_unknown(value):
                pending += symbol.candidates
            elif isinstance(value, Object) and value is not NONE and not isinstance(value, External):
                found.append(value)
    return found


def parts_of(owner: Value, name: str) -> list[Object]:
    """What its attribute may be, or its item if the name is in brackets."""
    parts: list[Value] = []
    for each in objects_among(owner):
        if name.startswith("["):
            parts += each.holds() if isinstance(each, Collection | Dictionary) else ()
        elif isinstance(each, Namespace):
            parts += [each.attributes[name]] if name in each.attributes else each.strays
    return objects_among(*parts)


def set_attribute(py: Python, owner: Value, name: str, value: Value) -> None:
    for each in objects_among(owner):
        if isinstance(each, Namespace) and (old := each.attributes.get(name, NONE)) is not value:
            each.attributes[name] = py.unknown(objects_among(old, value))
            if not sole_unknown(old):
                py.note_change(each.born)


def change_items(py: Python, owner: Value, *added: Value) -> None:
    for each in objects_among(owner):
        if isinstance(each, Dictionary) or (isinstance(each, Collection) and each.kind != "tuple"):
            if each.is_exact or each.sure:
                py.note_change(each.born)
            each.forget()
            (each.strays if isinstance(each, Dictionary) else each.items).extend(objects_among(*added))
