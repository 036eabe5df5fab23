"""Source lines with marks beneath them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rmacheck.model.location import Location
from rmacheck.report.text import Colour, Palette, printable

_TAB = "    "
_MAX_CHARACTERS = 160
_LEAD_CHARACTERS = 40
# A location has no end, so a mark covers the name that starts there, with its members and subscripts.
_NAME = re.compile(r"(?:call\s+|[*&]+)?\w+(?:(?:\.|->|::|%)\w+|\[[^\]]*\])*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mark:
    location: Location
    label: str
    symbol: str
    colour: Colour


def excerpt(lines: Sequence[str], marks: Sequence[Mark], gutter: int, palette: Palette) -> Iterator[str]:
    """The marked lines of one file, in order. Line numbers take `gutter` columns."""

    def row(number: int | str, text: str) -> str:
        return f"{palette.paint(f'{number:>{gutter}} |', Colour.BLUE)} {text}".rstrip()

    yield row("", "")
    previous = None
    for number in sorted({mark.location.line for mark in marks}):
        if previous == number - 2:
            yield row(number - 1, _displayed(shortened(lines[number - 2], 0)[0]))
        elif previous not in (None, number - 1):
            yield palette.paint("...", Colour.BLUE)
        previous = number
        shown = None
        # The fault's own label comes last, since it may refer to the others.
        for mark in sorted((mark for mark in marks if mark.location.line == number), key=lambda m: m.symbol == "^"):
            start, end = marked_span(lines[number - 1], mark.location.column)
            text, shift = shortened(lines[number - 1], start)
            if text != shown:
                yield row(number, _displayed(text))
                shown = text
            underline = mark.symbol * max(1, _width(text[start - shift : end - shift]))
            labelled = f"{underline} {printable(mark.label)}".rstrip()
            yield row("", " " * _width(text[: start - shift]) + palette.paint(labelled, mark.colour))
    yield row("", "")


def marked_span(line: str, column: int) -> tuple[int, int]:
    if not 0 < column <= len(line):
        return len(line) - len(line.lstrip()), len(line.rstrip())
    name = _NAME.match(line, column - 1)
    return column - 1, name.end() if name else column


def shortened(line: str, focus: int) -> tuple[str, int]:
    """The part of a long line around index `focus`, and how far its characters have moved to the left."""
    shift = focus - _LEAD_CHARACTERS if len(line) > _MAX_CHARACTERS and focus > _MAX_CHARACTERS // 2 else 0
    text = "..." + line[shift + 3 :] if shift else line
    return (text[:_MAX_CHARACTERS] + "..." if len(text) > _MAX_CHARACTERS else text), shift


def _displayed(text: str) -> str:
    return printable(text.replace("\t", _TAB))


def _width(text: str) -> int:
    if (displayed := _displayed(text)).isascii():
        return len(displayed)
    from wcwidth import wcswidth  # slow to import

    return wcswidth(displayed)
