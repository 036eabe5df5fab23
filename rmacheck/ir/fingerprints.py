"""Digests of IR that do not change when its lines move."""

from __future__ import annotations

import io
import os
import pickle
from hashlib import blake2b
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from rmacheck.ir.program import Function
from rmacheck.model.location import Location

Line: TypeAlias = tuple[str, int]


class Fingerprint(NamedTuple):
    """Two with the same digest differ at most in the numbers of their lines, which are in the same order."""

    digest: str
    lines: list[Line]


_OF_FUNCTIONS: WeakKeyDictionary[Function, Fingerprint] = WeakKeyDictionary()


def fingerprint(value: object) -> Fingerprint:
    if not isinstance(value, Function):
        return _take(value)
    if (known := _OF_FUNCTIONS.get(value)) is None:
        parts = value.name, value.location, value.parameter_count, value.is_library, value.locals, value.blocks
        known = _OF_FUNCTIONS[value] = _take((parts, value.proviso))
    return known


def _take(value: object) -> Fingerprint:
    """The pickle is only a quick way through all fields, and is never read."""
    lines: dict[Line, int] = {}

    def numbered(place: Location) -> tuple[type, tuple[object, ...]]:
        return Location, (place.path, lines.setdefault((place.path, place.line), len(lines)), place.column)

    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.dispatch_table = {Location: numbered}
    try:
        pickler.dump(value)
    except RecursionError:  # the interpreter takes fewer frames for each level, and may yet succeed
        data.write(os.urandom(16))
    return Fingerprint(blake2b(data.getbuffer(), digest_size=12).hexdigest(), list(lines))
