"""Which variable or routine a name in a listing stands for, and where the project mentions it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, Protocol

from rmacheck.analysis.families.phrases import Phrase, Place
from rmacheck.ir.listing import Line, Listing, Routine


class Project(Protocol):
    def holding(self, word: str) -> Iterable[Listing]: ...

    def with_macros_holding(self, word: str) -> Iterable[Listing]: ...


class Home(NamedTuple):
    listing: Listing
    routine: Routine


class Variable(NamedTuple):
    """Fields, and the variables that no routine declares, count by name alone."""

    name: str  # empty for a routine's result
    home: Home | None = None  # of a local
    is_field: bool = False
    path: str = ""  # of the file that declares it for itself


class Mention(NamedTuple):
    home: Home
    line: Line
    phrase: Phrase
    at: int
    place: Place


def variable_at(home: Home, place: Place) -> Variable:
    routine = None if place.is_field else home.routine
    while routine is not None:
        if place.name in routine.own or place.name in routine.parameters:
            return Variable(place.name, Home(home.listing, routine))
        routine = routine.host
    is_private = not place.is_field and place.name in home.listing.own
    return Variable(place.name, None, place.is_field, home.listing.path * is_private)


class Names:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions = cache(_mentions)
        self.routines_named = cache(self._routines_named)
        self.mentions_of = cache(self._mentions_of)
        self.callers_of = cache(self._callers_of)

    def occurrences(self, word: str) -> Iterator[Mention]:
        return (each for listing in self._project.holding(word) for each in self._mentions(listing, word))

    def _mentions_of(self, variable: Variable) -> list[Mention]:
        listings = [variable.home.listing] if variable.home else self._project.holding(variable.name)
        found = (each for listing in listings for each in self._mentions(listing, variable.name))
        return [each for each in found if _may_be(each, variable)]

    def is_hidden(self, variable: Variable) -> bool:
        """Whether a macro or an included file may use a local, where its routine does not show it."""
        if variable.home is None or not variable.name or variable.home.routine.is_macro:
            return False
        listing, routine = variable.home
        uses = (
            x for each in self._project.with_macros_holding(variable.name) for x in self._mentions(each, variable.name)
        )
        macros = (x.home.routine for x in uses if x.home.routine.is_macro and not variable_at(x.home, x.place).home)
        return routine.is_partial or any(
            each.home.routine is routine for macro in macros for each in self._mentions(listing, macro.names[0])
        )

    def _routines_named(self, name: str) -> list[Home]:
        """None at all if one of those that a generic name stands for is missing."""
        found, names = [], [name]
        for each in names:
            listings = list(self._project.holding(each))
            homes = [Home(x, routine) for x in listings for routine in x.routines if each in routine.names]
            meant = [target for x in listings for alias, target in x.aliases if alias == each]
            if not homes and not meant:
                return []
            found += homes
            names += [target for target in dict.fromkeys(meant) if target not in names]
        return found

    def _callers_of(self, routine: Routine) -> list[Mention]:
        """Every mention of one of its names, be it a call or not."""
        found: list[Mention] = []
        names = list(routine.names)
        for name in names:
            for listing in self._project.holding(name):
                found += (x for x in self._mentions(listing, name) if not variable_at(x.home, x.place).home)
                names += {alias for alias, target in listing.aliases if target == name and alias not in names}
        return found


def _mentions(listing: Listing, name: str) -> list[Mention]:
    return [
        Mention(Home(listing, routine), line, phrase, at, place)
        for routine in listing.routines
        for line, phrase in phrases(listing, (line for line in routine.lines if name in line.text))
        for at, place in phrase.mentions(name)
    ]


def phrases(listing: Listing, lines: Iterable[Line]) -> Iterator[tuple[Line, Phrase]]:
    return ((line, Phrase(line.text, listing.notation)) for line in lines)


def _may_be(mention: Mention, variable: Variable) -> bool:
    meant, notation = variable_at(mention.home, mention.place), mention.home.listing.notation
    if mention.place.is_called and not notation.has_round_subscripts:
        return False
    if meant.home or variable.home:
        return meant == variable
    if variable.is_field:
        return meant.is_field or notation.has_bare_fields
    return not (meant.path and variable.path) or meant.path == variable.path  # a module's variable looks like a field
