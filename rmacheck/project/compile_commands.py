"""Reads a build's `compile_commands.json`."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rmacheck.frontends.sources import UnreadableError
from rmacheck.project.flags import CompilerFlags
from rmacheck.project.folders import enclosing_folders

_PLACES = ("compile_commands.json", "build/compile_commands.json")


def find_database(start: Path) -> Path | None:
    candidates = (folder / place for folder in enclosing_folders(start) for place in _PLACES)
    return next(filter(os.path.isfile, candidates), None)


def flags_for(files: Collection[str], database: Path) -> CompilerFlags:
    """One set of flags for all `files`: every include path of their commands, and the macros that these agree on.

    If none of the files has a command, as with headers, every command of the build counts.
    """
    import json  # most scans have no database, and start faster without it

    wanted = set(map(os.path.realpath, files))
    try:
        entries = json.loads(database.read_bytes())
        own = [entry for entry in entries if os.path.realpath(_folder(entry, database) / entry["file"]) in wanted]
        commands = [CompilerFlags.from_command(_words(entry), _folder(entry, database)) for entry in own or entries]
    except OSError as error:
        raise UnreadableError(f"the file cannot be read: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableError("the file is no valid compilation database; generate it again") from error
    if not commands:
        return CompilerFlags()
    include_dirs = dict.fromkeys(folder for command in commands for folder in command.include_dirs)
    shared = set.intersection(*(set(command.defines.items()) for command in commands))
    return CompilerFlags(tuple(include_dirs), dict(sorted(shared)))


def _folder(entry: dict[str, Any], database: Path) -> Path:
    return Path(database.parent, entry["directory"])


def _words(entry: dict[str, Any]) -> list[str]:
    import shlex

    return list(entry["arguments"]) if "arguments" in entry else shlex.split(entry["command"])
