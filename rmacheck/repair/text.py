"""A source file as it is stored, and what a repair makes of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from rmacheck.frontends.sources import stored_bytes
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
        self._stored = stored_bytes(path).splitlines(keepends=True)
        self.lines = [line.rstrip(b"\r\n").decode("utf-8", "surrogateescape") for line in self._stored]

    def repair(self, changes: Mapping[int, Sequence[str]], places: frozenset[Location]) -> Repair:
        """`changes` holds, by a line's index, the lines that take its place."""
        lines = [new for index, line in enumerate(self.lines) for new in changes.get(index, [line])]
        return Repair(self.path, b"".join(self._stored), self.with_lines(lines), places)

    def with_lines(self, lines: Sequence[str]) -> bytes:
        """Each new line ends as the old one at its place does."""
        ends = [line[len(line.rstrip(b"\r\n")) :] for line in self._stored]
        usual, after = ends[0] or b"\n", []
        for tag, first, last, start, stop in SequenceMatcher(None, self.lines, lines).get_opcodes():
            own = ends[first:last] if tag == "equal" else [ends[min(first, len(ends) - 1)]] * (stop - start)
            after += [encoded(line) + (end or usual) for line, end in zip(lines[start:stop], own, strict=True)]
        return b"".join(after) if ends[-1] else b"".join(after).removesuffix(usual)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
