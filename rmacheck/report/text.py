"""Users' text, made fit for a terminal."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath

from rmacheck.model.findings import Severity
from rmacheck.model.location import Location
from rmacheck.model.ranks import rank_spans

_ESCAPED_BYTES = range(0xDC80, 0xDD00)  # how Python holds the bytes of a file name that are not UTF-8
_MAX_RANK_RANGES = 12


def printable(text: str) -> str:
    """One line of text, with control characters and undecodable bytes spelled out."""
    return "".join(character if character.isprintable() else _spell(character) for character in text)


def _spell(character: str) -> str:
    if ord(character) in _ESCAPED_BYTES:
        return f"\\x{ord(character) & 0xFF:02x}"
    return character.encode("unicode_escape").decode("ascii")


def relative_path(path: str) -> str:
    """A path from the working folder if it lies beneath it, else as it is."""
    place, here = PurePath(path), os.getcwd()
    return str(place.relative_to(here)) if place.is_relative_to(here) else path


def shown_path(path: str) -> str:
    """`relative_path` as valid Unicode."""
    return os.fsencode(relative_path(path)).decode("utf-8", "backslashreplace")


def shown_place(location: Location) -> str:
    place = printable(str(location._replace(path=shown_path(location.path))))
    return f"./{place}" if place.lstrip().startswith("::") else place  # GitHub Actions would obey such a line


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def rank_ranges(ranks: Sequence[int]) -> str:
    """Such as `0, 1, 4-1023`."""
    parts = rank_spans(ranks)
    if len(parts) > _MAX_RANK_RANGES:
        parts[_MAX_RANK_RANGES:] = [f"... ({len(ranks)} in all)"]
    return ", ".join(parts)


class Colour(Enum):
    BOLD = "1"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"
    BLUE = "1;34"


SEVERITY_COLOURS = {Severity.ERROR: Colour.RED, Severity.WARNING: Colour.YELLOW}


@dataclass(frozen=True, slots=True)
class Palette:
    is_coloured: bool = False

    def paint(self, text: str, colour: Colour) -> str:
        return f"\x1b[{colour.value}m{text}\x1b[0m" if self.is_coloured else text
