"""The listings of a project's files, each made when a word in it is first asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.ir.listing import Line, Listing, Notation, Routine
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend

_MACRO = re.compile(r"#[ \t]*define(?:.*\\\n)*.*")


class Listings:
    def __init__(self, frontends: Sequence[tuple[Frontend, list[str]]]) -> None:
        self._owners = {path: frontend for frontend, paths in frontends for path in paths}
        # A header is in the language of the file that includes it.
        self._owners |= {part: each for each, paths in frontends for path in paths for part in each.parts(path)}
        self.text, self.of, self._paths_with = cache(_lower_text), cache(self._listing), cache(self._search)
        self.call_lines = cache(self._call_lines)

    def _call_lines(self, path: str) -> set[int]:
        return {site.line for site in self._owners[path].call_sites(path) if site.path == path}

    def start_of(self, place: Location) -> Location:
        """Of the code on its line."""
        line = "".join(self.text(place.path).split("\n")[place.line - 1 : place.line])
        return place._replace(column=len(line) - len(line.lstrip()) + 1)

    def as_written(self, name: str, place: Location) -> str:
        """A listing of Fortran is in lower case."""
        following = "\n".join(read_source(place.path).split("\n")[place.line - 1 :])
        return match[0] if (match := re.search(rf"\b{re.escape(name)}\b", following, re.IGNORECASE)) else name

    def holding(self, word: str) -> Iterator[Listing]:
        """One that cannot be read may do anything with the word."""
        for path in self._paths_with(word.lower()):
            yield self.of(path) or Listing(path, Notation(), [Routine(lines=[Line(word, 1, 1)])])

    def with_macros_holding(self, word: str) -> Iterator[Listing]:
        paths = (x for x in self._paths_with(word.lower()) if any(word.lower() in each for each in self._macros(x)))
        return filter(None, map(self.of, paths))

    def _macros(self, path: str) -> list[str]:
        return _MACRO.findall(self.text(path))

    def _listing(self, path: str) -> Listing | None:
        return self._owners[path].listing(path) if path in self._owners else None

    def _search(self, word: str) -> list[str]:
        escaped = re.escape(word)
        whole = re.compile(rf"{escaped}(?!\w)(?<!\w{escaped})")
        return [path for path in self._owners if word in self.text(path) and whole.search(self.text(path))]


def _lower_text(path: str) -> str:
    with suppress(UnreadableError):
        return read_source(path).lower()
    return ""
