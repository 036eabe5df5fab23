"""A source file as it is stored, and what a repair makes of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmacheck.model.location import Location


@dataclass(frozen=True, slots=True)
class Repair:
    path: str
    before: bytes
    after: bytes
    places: frozenset[Location]  # of the calls that it puts right


class StoredText:
    """Lines that turn back into the same bytes, whatever the encoding and the line ends."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stored = Path(path).read_bytes().splitlines(keepends=True)
        self.lines = [line.rstrip(b"\r\n").decode("utf-8", "surrogateescape") for line in self._stored]

    def repair(self, changes: Mapping[int, Sequence[str]], places: frozenset[Location]) -> Repair:
        """`changes` holds, by a line's index, the lines that take its place."""
        after = list(self._stored)
        for index, lines in changes.items():
            end = after[index][len(encoded(self.lines[index])) :]
            after[index] = (end or b"\n").join(map(encoded, lines)) + end
        return Repair(self.path, b"".join(self._stored), b"".join(after), places)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
