"""Dictionaries."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from rmacheck.interpreter.python import calls, containers, iteration, program_inputs, words
from rmacheck.interpreter.python.objects import (
    NONE,
    Collection,
    Dictionary,
    Object,
    exact_items,
)
from rmacheck.interpreter.python.runtime import Python, intrinsic, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


@intrinsic("dict")
def _display(py: Python, *parts: Value) -> Dictionary:
    return dictionary_of(py, zip(parts[::2], parts[1::2], strict=True))


def dictionary_of(py: Python, entries: Iterable[tuple[Value, Value]] = ()) -> Dictionary:
    dictionary = Dictionary(py.heap.now())
    for key, value in entries:
        _put(py, dictionary, key, value)
    return dictionary


@native("builtins collections", "dict OrderedDict")
def _dict(py: Python, source: Value | None = None, /, **keywords: Value) -> Steps[Value]:
    dictionary = dictionary_of(py)
    yield from _update(py, dictionary, source, **keywords)
    return dictionary


@native("collections", "defaultdict")
def _with_defaults(py: Python, factory: Value) -> Value:
    return Dictionary(py.heap.now(), factory=None if factory is NONE else factory)


@native("dict", "update")
def _update(py: Python, owner: Dictionary, source: Value | None = None, /, **keywords: Value) -> Steps[Value]:
    if isinstance(source, Affine):
        py.rank.insist_on(source)
    if isinstance(source, Affine) and source in py.documents:
        _override(py, owner, source)
    elif source is not None:
        pairs = yield from iteration.listed(py, _items(py, source) if isinstance(source, Dictionary) else source)
        for pair in [source] if pairs is None else pairs:
            parts = None if pairs is None else exact_items(pair)
            _put(py, owner, *(parts if parts and len(parts) == 2 else (py.unknown(), pair)))
    for name, value in keywords.items():
        _put(py, owner, name, value)
    return NONE


def _override(py: Python, owner: Dictionary, document: Value) -> None:
    """What it holds so far are the defaults of these settings."""
    for key, value in list(owner.entries.values()):
        is_plain = isinstance(key, str) and (value is NONE or not isinstance(value, Object))
        _put(py, owner, key, program_inputs.item_of(py, document, str(key), value) if is_plain else py.unknown([value]))
    owner.is_exact = False
    owner.strays.append(document)


@native("dict", "copy")
def _copy_dictionary(py: Python, owner: Dictionary) -> Dictionary:
    return replace(owner, born=py.heap.now(), entries=dict(owner.entries), strays=list(owner.strays))


def merged(py: Python, left: Dictionary, right: Value) -> Steps[Value]:
    yield from _update(py, result := _copy_dictionary(py, left), right)
    return result


@native("builtins.dict", "fromkeys")
def _from_keys(py: Python, iterable: Value, value: Value = NONE) -> Steps[Value | None]:
    keys = yield from iteration.listed(py, iterable)
    return None if keys is None else dictionary_of(py, ((key, value) for key in keys))


@native("dict", "__setitem__")
def _put(py: Python, owner: Dictionary, key: Value, value: Value) -> None:
    known = containers.key_of(key)
    if known is None:
        owner.forget()
        owner.strays += (key, value)
        return
    old = owner.entries[known][1] if known in owner.entries else None
    if old is None and py.is_in_doubt(owner.born):
        owner.is_exact, owner.sure = False, len(owner.entries) if owner.is_exact else owner.sure
        owner.strays.append(value)
    else:
        owner.entries[known] = key, py.replacing(old, value, owner.born, (owner, known))


@native("dict", "__getitem__")
def _item(py: Python, owner: Dictionary, key: Value) -> Steps[Value]:
    if owner.factory is None or containers.key_of(key) in owner.entries:
        return _get(py, owner, key, py.unknown() if owner.is_exact else None)
    return _set_default(py, owner, key, (yield from calls.apply(py, owner.factory)))


def lacks(owner: Dictionary, key: Value) -> bool:
    """False if that is not known."""
    known = containers.key_of(key)
    return owner.is_exact and (not owner.entries or (known is not None and known not in owner.entries))


@native("dict", "get")
def _get(py: Python, owner: Dictionary, key: Value, default: Value | None = None) -> Value:
    known = containers.key_of(key)
    if known in owner.entries:
        return owner.entries[known][1]
    if lacks(owner, key):
        return NONE if default is None else default
    if (item := words.one_of(py, owner.strays, key)) is not None:
        return item
    py.rank.insist_on(key)
    return py.unknown([*(value for _, value in owner.entries.values()), *owner.strays, default or NONE])


@native("dict", "setdefault")
def _set_default(py: Python, owner: Dictionary, key: Value, default: Value = NONE) -> Value:
    value = _get(py, owner, key, default)
    _put(py, owner, key, value)
    return value


@native("dict", "pop __delitem__")
def _pop_entry(py: Python, owner: Dictionary, key: Value, default: Value | None = None) -> Value:
    value = _get(py, owner, key, default)
    if (known := containers.key_of(key)) is None:
        owner.forget()
    elif known in owner.entries:
        if is_in_doubt := py.is_in_doubt(owner.born):
            owner.strays += owner.entries[known]
            py.note_change(owner.born)
        if is_in_doubt or owner.sure:
            place = list(owner.entries).index(known)
            owner.is_exact, owner.sure = False, place if owner.is_exact else min(place, owner.sure)
        del owner.entries[known]
    return value


@native("dict", "popitem")
def _pop_end(py: Python, owner: Dictionary, last: Value = 1) -> Value:
    if not owner.is_exact or not owner.entries or not isinstance(last, int):
        owner.forget()
        return py.unknown([owner])
    key = list(owner.entries.values())[-1 if last else 0][0]
    return py.tuple_of(key, _pop_entry(py, owner, key))


@native("dict", "move_to_end")
def _move_to_end(py: Python, owner: Dictionary, key: Value) -> Value:
    _put(py, owner, key, _pop_entry(py, owner, key))
    return NONE


@native("dict", "clear")
def _clear_dictionary(py: Python, owner: Dictionary) -> Value:
    owner.forget()
    if not py.is_in_doubt(owner.born):
        owner.strays, owner.is_exact = [], True
    return NONE


class View(Collection):
    """The keys, values or items of a dictionary, as they are at each use."""

    def __init__(self, owner: Dictionary, pick: Callable[[Value, Value], Value]) -> None:
        self.kind, self.born = "list", owner.born
        self._owner, self._pick = owner, pick
        self._entries: list[tuple[Value, Value]] = []
        self._picked: list[Value] = []

    @property
    def items(self) -> list[Value]:  # type: ignore[override]
        if (entries := list(self._owner.entries.values())) != self._entries:
            self._entries, self._picked = entries, [self._pick(*entry) for entry in entries]
        return [*self._picked, *self._owner.strays]

    @property
    def is_exact(self) -> bool:  # type: ignore[override]
        return self._owner.is_exact

    @property
    def sure(self) -> int:  # type: ignore[override]
        return self._owner.sure

    def forget(self) -> None:
        """Nothing can be changed through it."""


@native("dict", "keys")
def keys(py: Python, owner: Dictionary) -> Collection:
    return View(owner, lambda key, _: key)


@native("dict", "values")
def _values(py: Python, owner: Dictionary) -> Value:
    return View(owner, lambda _, value: value)


@native("dict", "items")
def _items(py: Python, owner: Dictionary) -> Value:
    return View(owner, py.tuple_of)
