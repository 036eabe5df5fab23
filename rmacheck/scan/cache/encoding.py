"""Results as plain data, and back. It can make only the classes that are named here."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import Any

from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.model.coverage import Coverage, Sight
from rmacheck.model.edits import Action, Edit
from rmacheck.model.findings import Check, Finding, Note, Report, Route, Severity, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.scan.results import FileResult, StartResult

_COLLECTIONS = (list, tuple, set, frozenset, dict)
_CLASSES: dict[str, Any] = {
    each.__name__: each
    for each in (
        Action,
        Bracket,
        Edit,
        Check,
        Pairing,
        Coverage,
        FileResult,
        Finding,
        Location,
        Note,
        Report,
        Route,
        Severity,
        Sight,
        Skipped,
        StartResult,
        Undecided,
    )
}
_COLLECTION_NAMED: dict[str, Any] = {each.__name__: each for each in _COLLECTIONS}


def encode(value: Any) -> Any:
    """Anything but a JSON scalar becomes a list that begins with the name of its class."""
    if value is None or type(value) in (str, int, bool):
        return value
    name = type(value).__name__
    if isinstance(value, Enum):
        return [name, value.value]
    if type(value) is dict:
        return [name, *map(encode, value.items())]
    parts = value if type(value) in _COLLECTIONS else (getattr(value, field) for field in _field_names(name))
    return [name, *map(encode, parts)]


def decode(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    name, *parts = data
    if name in _COLLECTION_NAMED:
        return _COLLECTION_NAMED[name](map(decode, parts))
    return _CLASSES[name](*map(decode, parts))


@cache
def _field_names(class_name: str) -> list[str]:
    return list(_CLASSES[class_name].__match_args__)
