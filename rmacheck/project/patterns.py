"""Patterns in the syntax of `.gitignore`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from rmacheck.frontends.sources import UnreadableError, read_source


class PathPatterns:
    """Patterns for the paths beneath one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec  # slow to import

        self._prefix = os.path.join(folder, "")
        lines = list(lines)
        self._files = GitIgnoreSpec.from_lines(filter(_is_valid, lines))
        # The library judges files only. To a folder, a pattern means the same with or without its last slash.
        self._folders = GitIgnoreSpec.from_lines(filter(_is_valid, (line.rstrip("/ ") for line in lines)))

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """True if the patterns leave the path out, False if they take it back in, None if none matches."""
        if not path.startswith(self._prefix):
            return None
        return (self._folders if is_folder else self._files).check_file(path.removeprefix(self._prefix)).include


def _is_valid(line: str) -> bool:
    """Git lets a malformed pattern match nothing; the library refuses the whole file."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def gitignore_of(folder: Path) -> list[PathPatterns]:
    """The patterns of a folder's own `.gitignore`: one entry or none."""
    path = os.path.join(folder, ".gitignore")
    with suppress(UnreadableError):
        if os.path.isfile(path):
            return [PathPatterns(folder, read_source(path).split("\n"))]
    return []


def is_ignored(path: str, innermost_first: Sequence[PathPatterns], *, is_folder: bool) -> bool:
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in innermost_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)
