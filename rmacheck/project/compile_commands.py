"""Reads a build's `compile_commands.json`."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rmacheck.frontends.flags import CompilerFlags
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.project.flags import parse_command
from rmacheck.project.folders import enclosing_folders
from rmacheck.scan.languages import language_of

DATABASE_NAME = "compile_commands.json"

_PLACES = (DATABASE_NAME, f"build/{DATABASE_NAME}")
_MOST_RESPONSE_FILES = 100  # in one command, which ends a cycle


def find_databases(paths: Iterable[str]) -> dict[str, list[Path]]:
    """By each folder that holds one of these files, the databases around it, nearest first."""
    found: dict[str, list[Path]] = {}
    for start in {os.path.dirname(path) for path in paths}:
        candidates = (folder / place for folder in enclosing_folders(Path(start)) for place in _PLACES)
        found[start] = list(filter(os.path.isfile, candidates))
    return found


class Database:
    """Most commands are split into words only when asked for, which is what takes the time."""

    def __init__(self, path: Path) -> None:
        """Raises `UnreadableError`."""
        import json  # most scans have no database, and start faster without it

        self.lost: dict[str, str] = {}  # by source, why a part of its flags is not known
        self._entries: dict[str, list[tuple[Path, str | list[str]]]] = defaultdict(list)
        self._commands: dict[str, list[CompilerFlags]] = {}
        try:
            text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
            for entry in json.loads(text):
                self._add(entry, Path(path.parent, entry["directory"]))
        except OSError as error:
            raise UnreadableError(f"the file cannot be read: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise UnreadableError("the file is no valid compilation database; generate it again") from error
        self.text = "\0".join([str(path), text, *(each.key for own in self._commands.values() for each in own)])

    @property
    def files(self) -> Iterable[str]:
        return self._entries

    def commands(self, path: str) -> Sequence[CompilerFlags]:
        """`path` has no links in it."""
        if path not in self._commands:
            parsed = (parse_command(self._words(path, *entry), entry[0]) for entry in self._entries.get(path, ()))
            self._commands[path] = list({flags.key: flags for flags in parsed}.values())
        return self._commands[path]

    def forcing(self, name: str) -> Iterator[str]:
        """The files whose commands include one of this name with `-include`."""
        for path, entries in self._entries.items() if name in self.text else ():
            commands = self.commands(path) if path in self._commands or name in str(entries) else ()
            if any(os.path.basename(forced) == name for flags in commands for _, forced in flags.forced):
                yield path

    def _add(self, entry: dict[str, Any], folder: Path) -> None:
        path = os.path.realpath(folder / entry["file"])
        command = list(entry["arguments"]) if "arguments" in entry else entry["command"]
        self._entries[path].append((folder, command))
        # Response files are read now, so that `text` can hold what they say.
        if self._commands.pop(path, None) or "@" in (command if isinstance(command, str) else "".join(command)):
            self.commands(path)

    def _words(self, source: str, folder: Path, command: str | list[str]) -> Iterator[str]:
        pending: list[str | list[str]] = [command]
        words: list[str] = []
        room = _MOST_RESPONSE_FILES
        while pending or words:
            try:
                if pending:
                    text = pending.pop()
                    words += reversed(_split(text) if isinstance(text, str) else text)
                elif not (word := words.pop()).startswith("@"):
                    yield word
                elif (room := room - 1) < 0:
                    self.lost[source] = "its response files name each other in a cycle"
                elif not word.endswith(".modmap"):  # CMake's list of C++ modules, which only a build writes
                    pending.append(_response(folder / word[1:]))
            except UnreadableError as error:
                self.lost[source] = str(error)
            except ValueError:
                self.lost[source] = "a quote in its command is not closed"


def _response(path: Path) -> str:
    try:
        return read_source(str(path))
    except UnreadableError as error:
        raise UnreadableError(f"`@{path.name}`: {error}") from error


def _split(command: str) -> list[str]:
    import shlex

    return shlex.split(command)


class Databases:
    """A file takes its commands from the nearest database that has any for it."""

    def __init__(self, around: Mapping[str, Sequence[Database]]) -> None:
        self._around = around
        self._nearby: dict[tuple[str, str | None], CompilerFlags] = {}
        self.text = "\0".join(sorted({each.text for databases in around.values() for each in databases}))

    def commands(self, path: str) -> Sequence[CompilerFlags]:
        databases = self._around.get(os.path.dirname(path), ())
        return next(filter(None, (each.commands(os.path.realpath(path)) for each in databases)), ())

    def languages_forcing(self, path: str) -> set[str]:
        """Those whose commands may include this file with `-include`."""
        databases = self._around.get(os.path.dirname(path), ())
        return set(
            filter(None, (language_of(user) for each in databases for user in each.forcing(os.path.basename(path))))
        )

    def lost(self, path: str) -> str | None:
        """Why a part of the file's flags is not known, if so."""
        real = os.path.realpath(path)
        databases = self._around.get(os.path.dirname(path), ())
        return next((each.lost.get(real) for each in databases if each.commands(real)), None)

    def nearby(self, path: str) -> CompilerFlags:
        key = os.path.dirname(path), language_of(path)
        if key not in self._nearby:
            self._nearby[key] = CompilerFlags()
            for database in self._around.get(key[0], ())[:1]:
                files = [each for each in database.files if language_of(each) == key[1]] or list(database.files)
                folders = (os.path.join(folder, "") for folder in Path(os.path.realpath(path)).parents)
                near = next(filter(None, ([each for each in files if each.startswith(top)] for top in folders)), [])
                self._nearby[key] = _common([flags for each in near for flags in database.commands(each)])
        return self._nearby[key]


def _common(commands: Sequence[CompilerFlags]) -> CompilerFlags:
    """Every include path, and the other flags on which all agree."""
    if not commands:
        return CompilerFlags()
    return CompilerFlags(
        tuple(dict.fromkeys(folder for command in commands for folder in command.include_dirs)),
        dict(sorted(set.intersection(*(set(command.defines.items()) for command in commands)))),
        tuple(name for name in commands[0].forced if all(name in command.forced for command in commands)),
        min(command.kinds for command in commands),
    )
