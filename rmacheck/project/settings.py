"""A project's settings, from `rmacheck.toml` or `[tool.rmacheck]` in `pyproject.toml`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from rmacheck.catalogue.selection import rules_named
from rmacheck.catalogue.spelling import suggestion
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.model.errors import RmacheckError
from rmacheck.project.flags import parse_definition
from rmacheck.project.folders import enclosing_folders
from rmacheck.report.text import shown_path

MAX_RANKS = 64
SETTINGS_NAMES = ("rmacheck.toml", "pyproject.toml")


class FailOn(StrEnum):
    """The mildest outcome that fails a run."""

    ERROR = "error"
    WARNING = "warning"
    UNCHECKED = "unchecked"


class Settings(NamedTuple):
    folder: Path | None = None  # where the file lies; paths in it start from there
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    strict: bool = False
    fail_on: FailOn = FailOn.ERROR
    baseline: str | None = None
    ranks: int | None = None
    exclude: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    include_dirs: tuple[str, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    compile_commands: str | None = None
    real_size: int | None = None
    integer_size: int | None = None

    def locate(self, path: str) -> Path:
        return Path(os.path.abspath(os.path.join(self.folder or "", path)))


def find_settings(start: Path) -> Settings:
    """The settings nearest to a folder, or the defaults."""
    candidates = (folder / name for folder in enclosing_folders(start) for name in SETTINGS_NAMES)
    for path in filter(os.path.isfile, candidates):
        try:
            if (table := _read_table(path)) is not None:
                return Settings(path.parent, **dict(_convert(key, value) for key, value in table.items()))
        except (RmacheckError, UnreadableError, ValueError) as error:
            raise RmacheckError(f"{shown_path(str(path))}: {error}") from error
    return Settings()


def settings_within(start: Path, files: Iterable[str]) -> list[Path]:
    """The settings files that are nearer to some of these files than `start` is, and so go unused."""
    found, folders = [], set[str]()
    for folder in set(map(os.path.dirname, files)):
        while folder not in folders and folder.startswith(os.path.join(start, "")) and folder != str(start):
            folders.add(folder)
            folder = os.path.dirname(folder)
    for path in filter(os.path.isfile, (Path(folder, name) for folder in sorted(folders) for name in SETTINGS_NAMES)):
        with suppress(RmacheckError, UnreadableError, ValueError):
            found += [path] if _read_table(path) else []
    return found


def _read_table(path: Path) -> dict[str, Any] | None:
    text = read_source(str(path))
    # A `pyproject.toml` that is other tools' business alone must not stop a scan, even if it is broken.
    if path.name != "rmacheck.toml" and "rmacheck" not in text:
        return None
    import tomllib  # slow to import

    if path.name == "rmacheck.toml":
        return tomllib.loads(text)
    tools = tomllib.loads(text).get("tool")
    table = tools.get("rmacheck") if isinstance(tools, dict) else None
    if not isinstance(table, dict | None):
        raise RmacheckError("`tool.rmacheck` must be a table")
    return table


def _convert(key: str, value: object) -> tuple[str, Any]:
    if key not in _CONVERTERS:
        hint = suggestion(key, _CONVERTERS) or f"; the settings are {', '.join(_CONVERTERS)}"
        raise RmacheckError(f"unknown setting `{key}`{hint}")
    try:
        return key.replace("-", "_"), _CONVERTERS[key](value)
    except ValueError as error:
        raise RmacheckError(f"`{key}` {error}") from error


def _path(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    if not value or "\0" in value:
        raise ValueError("must name a file")
    return value


def _strings(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("must be a list of strings")
    return tuple(value)


def _rules(value: object) -> frozenset[str]:
    if not isinstance(value, list):
        raise ValueError("must be a list of rules")
    return rules_named(map(str, value))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _fail_on(value: object) -> FailOn:
    if value not in list(FailOn):
        raise ValueError('must be "error", "warning" or "unchecked"')
    return FailOn(str(value))


def _kind_size(value: object) -> int:
    if type(value) is not int or value not in (4, 8):
        raise ValueError("must be 4 or 8, in bytes")
    return value


def world_size(value: object) -> int:
    if type(value) is not int or not 1 <= value <= MAX_RANKS:
        raise ValueError(f"must be a whole number from 1 to {MAX_RANKS}")
    return value


def ranks_in(text: str) -> int:
    return world_size(int(text) if text.isdecimal() else text)


def _definitions(value: object) -> tuple[tuple[str, str], ...]:
    return tuple(map(definition, _strings(value)))


def definition(text: str) -> tuple[str, str]:
    if not (parsed := parse_definition(text)):
        raise ValueError(f"takes NAME or NAME=VALUE, not `{text}`")
    return parsed


_CONVERTERS: dict[str, Callable[[object], object]] = {
    "select": _rules,
    "ignore": _rules,
    "strict": _switch,
    "fail-on": _fail_on,
    "baseline": _path,
    "ranks": world_size,
    "exclude": _strings,
    "libraries": _strings,
    "include-dirs": _strings,
    "defines": _definitions,
    "compile-commands": _path,
    "real-size": _kind_size,
    "integer-size": _kind_size,
}
