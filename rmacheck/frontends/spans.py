"""Where a place stands in the text of its function, whatever the language."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Span(NamedTuple):
    """A statement, by offsets in its file's text."""

    start: int
    end: int
    is_loop: bool = False
    head_end: int | None = None  # where the `if (...)` or the like ends whose whole body it is, without braces


class Structure(Protocol):
    """Of one text."""

    def __init__(self, path: str, text: str) -> None: ...

    def function_at(self, line: int) -> str:
        """Empty outside any function."""

    def around(self, line: int, column: int) -> Sequence[Span]:
        """The statements that hold a place, innermost first, next to which another may be put."""


def line_starts(text: str) -> list[int]:
    """By line number, with the end of the text as the start of one more."""
    starts = [0, 0]
    for line in text.split("\n"):
        starts.append(starts[-1] + len(line) + 1)
    return starts
