"""Subscripts of any object, which lead to the methods of its type."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from rmacheck.interpreter.python import (
    aliases,
    attributes,
    calls,
    containers,
    dictionaries,
    elementwise,
    enumerations,
    indexing,
    iteration,
    program_inputs,
    records,
    unseen,
)
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Dictionary,
    External,
    Instance,
    Series,
    Slice,
    Thrown,
    exact_items,
    type_name,
)
from rmacheck.interpreter.python.runtime import NATIVES, Arguments, Python, as_number, attribute, intrinsic, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


@attribute("Slice", "start stop step")
def _end_of_slice(py: Python, part: Slice) -> Value:
    value: Value = getattr(part, py.native_name.removeprefix("Slice."))
    return value


@intrinsic("slice")
@native("builtins", "slice")
def _slice(py: Python, first: Value, stop: Value | None = None, step: Value = NONE) -> Value:
    return Slice(NONE, first, NONE) if stop is None else Slice(first, stop, step)


def _name_of(py: Python, index: Value) -> str:
    """An item of an unknown object is kept like an attribute."""
    index = settled(index)
    if isinstance(index, int | str | Affine | External):
        return f"[{index!r}]"
    parts = (
        vars(index).values()
        if isinstance(index, Slice)
        else exact_items(index)
        if type_name(index) == "tuple"
        else None
    )
    if parts is not None:
        return f"[{type_name(index)}{''.join(_name_of(py, each) for each in parts)}]"
    return "[None]" if index is NONE else f"[#{py.heap.now()}]"


@intrinsic("getitem")
def _get_quickly(py: Python, owner: Value, index: Value) -> Steps[Value | None] | Value:
    if type(owner) is Array or type(owner := unseen.as_used(py, owner)) is Array:
        return indexing.get(py, owner, index, py.text())
    return get_item(py, owner, index)


@intrinsic("attempt_subscript")
def _attempt(py: Python, awaited: str, deletes: int, owner: Value, index: Value) -> Steps[Value | None] | Value:
    if isinstance(owner, Dictionary) and (deletes or owner.factory is None) and dictionaries.lacks(owner, index):
        return Thrown(External("builtins.KeyError"))
    if isinstance(owner, External) and program_inputs.is_missing(py, owner, index):
        return Thrown(External("builtins.KeyError" if isinstance(index, str) else "builtins.IndexError"))
    if (owner is NONE or type(owner) in (int, float)) and "TypeError" in awaited:
        return Thrown(External("builtins.TypeError"))
    parts = (exact_items(index) or []) if isinstance(owner, Array) and type_name(index) == "tuple" else [index]
    places = takewhile(lambda at: isinstance(at, int), map(settled, parts))
    pairs = zip(places, _extents(owner), strict=False)
    if any(isinstance(n, int) and isinstance(at, int) and not -n <= at < n for at, n in pairs):
        return Thrown(External("builtins.IndexError"))
    if deletes:
        return calls.attempt(py, _delete_item(py, owner, index), awaited)
    if isinstance(owner, Instance | Dictionary):
        return calls.attempt(py, get_item(py, owner, index), awaited)
    return _get_quickly(py, owner, index)


def _extents(owner: Value) -> Sequence[Value]:
    if isinstance(owner, Array):
        return owner.shape if owner.has_shape else ()
    items = owner if isinstance(owner, str) else exact_items(owner)
    return [owner.count] if isinstance(owner, Series) else () if items is None else [len(items)]


def get_item(py: Python, owner: Value, index: Value) -> Steps[Value | None]:
    if method := attributes.special(owner, "__getitem__"):
        return (yield from calls.call(py, method, Arguments([index], texts={-1: py.text()})))
    if isinstance(owner, Series) and (at := as_number(index)) is not None:
        return (yield from owner.item(owner.count + at if isinstance(at, int) and at < 0 else at))
    if isinstance(owner, Series) and owner.numbers is not None and isinstance(index, Slice):
        part = containers.concrete(index)
        taken = None if part is None else owner.numbers[part]
        return None if taken is None else iteration.make_range(py, taken.start, taken.stop, taken.step)
    if isinstance(owner, Instance) and owner.cls.is_tuple:
        return containers.sequence_item(py, records.as_tuple(py, owner), index)
    if isinstance(owner, Class) and enumerations.is_enumeration(owner):
        return enumerations.members(owner).get(index) if isinstance(index, str) else None
    if isinstance(owner, External) and f"{owner.name}.__getitem__" in NATIVES:
        return (yield from calls.apply(py, External(f"{owner.name}.__getitem__"), index))
    if owner == External("numpy.s_"):
        return index
    if owner in (External("numpy.r_"), External("numpy.c_")):
        return unseen.call_unknown(py, External("numpy.hstack"), Arguments([index]))
    if isinstance(owner, External) and not owner.name.startswith(("sys.", "os.")):
        return owner  # a generic type
    py.rank.insist_on(owner)
    if isinstance(index, str) and isinstance(owner, Affine):
        return program_inputs.item_of(py, owner, index)
    return unseen.load(py, py.plain(owner), _name_of(py, index)) if isinstance(owner, Affine | External) else None


@intrinsic("setitem")
def _set_quickly(py: Python, owner: Value, index: Value, value: Value) -> Steps[None] | Value:
    if type(owner) is Array or type(owner := unseen.as_used(py, owner)) is Array:
        indexing.put(py, owner, index, value, py.text(), py.text(1))
        return NONE
    return _set_item(py, owner, index, value)


def _set_item(py: Python, owner: Value, index: Value, value: Value) -> Steps[None]:
    if method := attributes.special(owner, "__setitem__"):
        yield from calls.call(py, method, Arguments([index, value], texts={-1: py.text(), 1: py.text(1)}))
    else:
        py.rank.insist_on(owner)
        unseen.use_items(py, owner, may_store=True)
        aliases.change_items(py, owner, value)
        if isinstance(owner, Affine) and (owner in py.files or owner in py.copies):
            elementwise.items_of(py, value, py.text(1))
        if isinstance(value, Array) and (not isinstance(index, str) or (type(owner) is Affine and owner in py.copies)):
            py.kept.append(value)
            value = py.unknown([value])  # a list would hold the array, and an array a copy of its items
        if not (isinstance(owner, Affine) and owner in py.documents and isinstance(index, str)):
            unseen.forget(py, owner)
        is_item = isinstance(index, int | str | Affine)  # a slice gets a copy of the value's items, not the value
        unseen.store(py, owner, _name_of(py, index if is_item else py.unknown()), value)


@intrinsic("delitem")
def _delete_item(py: Python, owner: Value, index: Value) -> Steps[None]:
    if method := attributes.special(owner, "__delitem__"):
        yield from calls.apply(py, method, index)
    else:
        aliases.change_items(py, owner)
