"""The baseline as it is stored."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.model.errors import RmacheckError
from rmacheck.project.saving import save_atomically
from rmacheck.report.text import shown_path

VERSION = 2
_FORMAT = "rmacheck-baseline"
_TEXT_KEYS = ("rule", "lines", "context", "source", "message")


@dataclass(frozen=True, slots=True, order=True)
class StoredRoute:
    """One way to a fault: its places, and the callers that make it one."""

    paths: tuple[str, ...]  # of those callers
    lines: tuple[str, ...]  # a digest of each place's line, followed by those of its callers
    context: str  # a digest of the lines around the callers
    position: str = ""  # in a trace, a digest of the line numbers, which serves when the sources are not at hand
    whole: tuple[str, ...] = ()  # a digest of each call path, with the callers that have no part in the fault


@dataclass(frozen=True, slots=True, order=True)
class Entry:
    paths: tuple[str, ...]  # of the fault's one or two places, from the baseline's folder
    rule: str
    lines: str  # a digest of those places' lines
    context: str  # a digest of the lines around them, which tells equal lines apart
    source: str  # `scan` or `trace`
    message: str  # for people alone
    routes: tuple[StoredRoute, ...] = ()  # none if version 1 recorded it: then it stands for every route


def read_entries(path: Path) -> list[Entry]:
    try:
        document = json.loads(read_source(str(path)))
    except UnreadableError as error:
        raise _unusable(path, str(error)) from error
    except json.JSONDecodeError as error:
        raise _unusable(path, f"line {error.lineno} is not JSON; is it another file, or a failed merge?") from error
    except (RecursionError, ValueError):
        document = None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise _unusable(path, "it is not a baseline of rmacheck; name another file")
    version, items = document.get("version"), document.get("findings")
    if isinstance(version, int) and version > VERSION:
        raise _unusable(path, f"it has version {version}, and this rmacheck reads up to {VERSION}; upgrade rmacheck")
    try:
        if version not in (1, VERSION) or not isinstance(items, list):
            raise TypeError
        return list(map(_entry, items))
    except (AttributeError, KeyError, TypeError) as error:
        raise _unusable(path, "it is damaged; restore it, or delete it and use --update-baseline") from error


def _entry(item: Any) -> Entry:
    rule, lines, context, source, message = _texts([item[key] for key in _TEXT_KEYS])
    return Entry(
        _paths(item["paths"]), rule, lines, context, source, message, tuple(map(_route, item.get("routes", ())))
    )


def _route(item: Any) -> StoredRoute:
    context, position = _texts([item["context"], item.get("position", "")])
    return StoredRoute(_paths(item["paths"]), _texts(item["lines"]), context, position, _texts(item.get("whole", [])))


def _paths(value: object) -> tuple[str, ...]:
    if "\0" in "".join(paths := _texts(value)):
        raise TypeError
    return paths


def _texts(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise TypeError
    return tuple(value)


def _without_blanks(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in fields if value or key not in ("routes", "position", "whole")}


def _unusable(path: Path, reason: str) -> RmacheckError:
    return RmacheckError(f"cannot use the baseline {shown_path(str(path))}: {reason}")


def write_entries(path: Path, entries: Iterable[Entry]) -> None:
    """Sorted and one to a line, so that changes to the file merge well."""
    rows = ",".join(f"\n    {json.dumps(asdict(entry, dict_factory=_without_blanks))}" for entry in sorted(entries))
    text = f'{{\n  "format": "{_FORMAT}",\n  "version": {VERSION},\n  "findings": [{rows}\n  ]\n}}\n'
    try:
        save_atomically(path, text.encode())
    except OSError as error:
        raise RmacheckError(f"cannot write the baseline {shown_path(str(path))}: {error.strerror}") from error
