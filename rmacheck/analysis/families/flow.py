"""Follows a handle back to where it comes from, and on to all that is done with it.

A routine that is given the handle belongs to the family, but its other callers do not.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from rmacheck.analysis.families.names import Home, Mention, Names, Variable, phrases, variable_at
from rmacheck.analysis.families.phrases import RETURNED, Assigned, Called, Copied, Passed, Place, Use, is_harmless
from rmacheck.api.signature import CallSpec, Kind
from rmacheck.ir.listing import REST, UNNAMED, Line, Listing
from rmacheck.model.location import Location

_MOST_VARIABLES = 300
_DEEPEST_WRAPPER = 4


class Call(NamedTuple):
    spec: CallSpec
    path: str
    line: Line


@dataclass(slots=True)
class Family:
    """A closed one: no handle of it comes from, or goes to, code that was not understood."""

    variables: set[Variable] = field(default_factory=set)
    calls: set[Call] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)  # the files that use its variables


class Handle(NamedTuple):
    """The variable that a call is about, as seen through the wrappers that are called from `callers`."""

    variable: Variable
    callers: tuple[Location, ...] = ()
    depth: int = 0  # with the macros among the wrappers


class _Role(Enum):
    SOURCE = auto()  # all that it gets belongs to the family
    COPY = auto()  # it gets a handle of the family, and maybe others
    ARGUMENT = auto()  # a parameter, for one call


class _OpenError(Exception):
    """The handle goes out of sight."""


class Families:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._known: dict[Variable, Family | None] = {}

    def of(self, variable: Variable) -> Family | None:
        """None if it is not closed."""
        if variable not in self._known:
            try:
                self._known[variable] = _Search(self._names).run(variable)
            except _OpenError:
                self._known[variable] = None
        return self._known[variable]

    def is_all_in_sight(self, family: Family) -> bool:
        """This takes more reading, so it is asked last."""
        return not any(map(self._names.is_hidden, family.variables))

    def handles_at(self, listing: Listing, line: int, call: str) -> Iterator[Handle]:
        for routine in listing.routines:
            for _, phrase in phrases(listing, (each for each in routine.lines if each.first <= line <= each.last)):
                yield from map(Handle, _variables(Home(listing, routine), phrase.handles(call)))

    def in_callers(self, handle: Handle, *, is_made: bool) -> list[Handle]:
        """One for each call of the routine that is given the handle, or that hands out the one which it has made."""
        found: list[Handle] = []
        for variable in self._ways_out(handle.variable) if is_made else filter(_is_parameter, [handle.variable]):
            assert variable.home is not None
            for caller in self._names.callers_of(variable.home.routine):
                place = Location(caller.home.listing.path, caller.line.first, 1)
                given = _variables(caller.home, _at_call(variable, caller))
                callers = handle.callers if caller.home.routine.is_macro else (*handle.callers, place)
                found += (Handle(each, callers, handle.depth + 1) for each in given)
        if handle.depth >= _DEEPEST_WRAPPER:
            return found
        goes_on = (is_made or bool(each.variable.home and each.variable.home.routine.is_macro) for each in found)
        return [
            outer
            for each, is_inner in zip(found, goes_on, strict=True)
            for outer in (self.in_callers(each, is_made=is_made) if is_inner else []) or [each]
        ]

    def may_be_handed_out(self, variable: Variable) -> bool:
        return bool(variable.home) or any(map(self._ways_out, self._copies(variable)))

    def _ways_out(self, variable: Variable) -> list[Variable]:
        local = [variable] if variable.home else []
        for each in local:
            local += [copy for copy in self._copies(each) if copy.home == variable.home and copy not in local]
        return [each for each in local if not each.name or _is_parameter(each)]

    def _copies(self, variable: Variable) -> Iterator[Variable]:
        for mention in self._names.mentions_of(variable) if variable.name else ():
            uses = mention.phrase.uses_of_variable(mention.at)
            yield from _variables(mention.home, (use for use in uses if not isinstance(use, Assigned)))


class _Search:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._family = Family()
        self._pending: list[tuple[Variable, _Role]] = []
        self._seen: set[tuple[Variable, _Role]] = set()

    def run(self, start: Variable) -> Family:
        self._add(start, _Role.SOURCE)
        for variable, role in self._pending:
            if variable.name:
                self._follow_mentions(variable, role)
            elif role is _Role.SOURCE:
                self._follow_returns(variable)
            if role is _Role.COPY or (role is _Role.SOURCE and (variable.name or variable == start)):
                self._follow_callers(variable, role)
        if not any(call.spec.kind is Kind.WINDOW_CREATE for call in self._family.calls):
            raise _OpenError
        return self._family

    def _add(self, variable: Variable, role: _Role) -> None:
        if (variable, role) not in self._seen:
            self._seen.add((variable, role))
            self._pending.append((variable, role))
            self._family.variables.add(variable)
            if len(self._family.variables) > _MOST_VARIABLES:
                raise _OpenError

    def _follow_mentions(self, variable: Variable, role: _Role) -> None:
        for mention in self._names.mentions_of(variable):
            for use in mention.phrase.uses_of_variable(mention.at):
                if not isinstance(use, Assigned) or use.is_through or role is not _Role.COPY:
                    self._follow(use, mention, role is _Role.SOURCE and variable.home is not None)

    def _follow_returns(self, result: Variable) -> None:
        assert result.home is not None
        listing, routine = result.home
        for line, phrase in phrases(listing, (each for each in routine.lines if "return" in each.text)):
            for at, place in phrase.mentions("return"):
                for use in phrase.returned(at):
                    self._follow(use, Mention(result.home, line, phrase, at, place))

    def _follow_callers(self, variable: Variable, role: _Role) -> None:
        if variable.home is None or (variable.name and not _is_parameter(variable)):
            return
        callers = self._names.callers_of(variable.home.routine)
        if not any(list(_at_call(variable, caller)) for caller in callers):  # these only share its name
            raise _OpenError
        for caller in callers:
            if not caller.place.is_called:
                raise _OpenError
            for use in _at_call(variable, caller):
                self._follow(Copied(use.source) if role is _Role.COPY and isinstance(use, Assigned) else use, caller)

    def _follow(self, use: Use, mention: Mention, is_own_source: bool = False) -> None:
        """`is_own_source` if the handle is in a local, so that it only goes back to the call that led here."""
        home = mention.home
        self._family.paths.add(home.listing.path)
        if isinstance(use, Called):
            self._family.calls.add(Call(use.spec, home.listing.path, mention.line))
        elif isinstance(use, Assigned):
            for source in self._sources(home, use.source):
                self._add(source, _Role.SOURCE)
        elif isinstance(use, Passed):
            for parameter in self._parameters(home, use, mention.place.name == REST):
                self._add(parameter, _Role.ARGUMENT)
        elif isinstance(use, Copied) or use == RETURNED:
            (target,) = _variables(home, [use])
            if not (is_own_source and target.home == home and target in self._family.variables):
                self._add(target, _Role.COPY)
        else:
            raise _OpenError

    def _sources(self, home: Home, place: Place) -> list[Variable]:
        variable = variable_at(home, place)
        if place.is_called and not variable.home and (routines := self._names.routines_named(place.name)):
            return [Variable("", each) for each in routines]
        if place.is_called and not home.listing.notation.has_round_subscripts:
            raise _OpenError
        return [variable]

    def _parameters(self, home: Home, use: Passed, is_rest: bool) -> list[Variable]:
        """Of several routines with one name, those that cannot take the argument are not meant."""
        routines = [] if variable_at(home, use.callee).home else self._names.routines_named(use.callee.name)
        key = use.key + _receivers(home, use.callee) if isinstance(use.key, int) else use.key
        if is_rest:  # its position is not known
            key = REST
        taking = [
            Variable(name, each)
            for each in routines
            for at, name in enumerate(each.routine.parameters)
            if key in (at, name) or (name in (REST, UNNAMED) and (isinstance(key, str) or key > at))
        ]
        if any(each.name == UNNAMED for each in taking) or not (taking or is_harmless(use.callee)):
            raise _OpenError
        return taking


def _is_parameter(variable: Variable) -> bool:
    return variable.home is not None and variable.name in variable.home.routine.parameters


def _receivers(home: Home, callee: Place) -> int:
    return callee.is_field and home.listing.notation.passes_receiver


def _at_call(variable: Variable, caller: Mention) -> Iterator[Use]:
    """What stands for a parameter or the result there."""
    assert variable.home is not None
    if not variable.name:
        return caller.phrase.uses_of_result(caller.at)
    index = variable.home.routine.parameters.index(variable.name) - _receivers(caller.home, caller.place)
    return caller.phrase.argument(caller.at, index, variable.name)


def _variables(home: Home, uses: Iterable[Use]) -> list[Variable]:
    places = (use[0] if isinstance(use, Assigned | Copied) else use for use in uses)
    variables = (
        variable_at(home, each) if isinstance(each, Place) else Variable("", home)
        for each in places
        if isinstance(each, Place) or each == RETURNED
    )
    return list(dict.fromkeys(variables))
