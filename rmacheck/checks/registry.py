"""What a check is: a function from the event graph to faults, registered under its rule's name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import NamedTuple, TypeAlias, TypeVar

from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Event
from rmacheck.model.findings import Check, Note
from rmacheck.model.location import Site


@dataclass(frozen=True, slots=True, kw_only=True)
class Fault:
    """A finding as a check states it. The engine adds what the rule's page and the event's call path say."""

    at: Event
    message: str
    help: str  # what is missing; a repair that was tried takes its place
    alternative: str = ""  # follows either
    related: tuple[Note, ...] = ()
    label: str = ""
    is_warning: bool = False  # lowers this one finding
    counterpart: Event | None = None  # the other half of a fault of two places; its note comes first in `related`
    other_ranks: tuple[int, ...] = ()  # at fault too, besides those of `at` and `counterpart`
    spans_ranks: bool = False  # implied if more than one rank is at fault
    is_local: bool = False  # the call is wrong as it is written, whoever calls its function
    detail: str = ""  # the values at fault, where another caller's would be another mistake


class Doubt(NamedTuple):
    """A question that the rules cannot answer for an event, for want of a value."""

    at: Event
    reason: str  # what is missing, and after a semicolon what the user can do


FindFaults: TypeAlias = Callable[[EventGraph], Iterable[Fault]]
FindDoubts: TypeAlias = Callable[[EventGraph], Iterable[Doubt]]
_Check = TypeVar("_Check", bound=FindFaults)
_Question = TypeVar("_Question", bound=FindDoubts)
_Result = TypeVar("_Result")


class Registered(NamedTuple):
    rule: str
    find: FindFaults
    needs: tuple[type[Event], ...]


class Question(NamedTuple):
    check: Check
    find: FindDoubts
    about: tuple[type[Event], ...]


CHECKS: list[Registered] = []
QUESTIONS: list[Question] = []


def rule(name: str, *needs: type[Event]) -> Callable[[_Check], _Check]:
    """Register a check for the rule whose page is `rules/<name>.md`. A rule may have several.

    The check is left out of a run that has no event of any of the types that it needs.
    """

    def register(check: _Check) -> _Check:
        CHECKS.append(Registered(name, check, needs or (Event,)))
        return check

    return register


def question(check: Check, *about: type[Event]) -> Callable[[_Question], _Question]:
    """Register a function that says where the rules of a check stay silent without knowing that all is well.

    It is asked only while some event of these types is not in doubt already.
    """

    def register(find: _Question) -> _Question:
        QUESTIONS.append(Question(check, find, about))
        return find

    return register


def shared(work_out: Callable[[EventGraph], _Result]) -> Callable[[EventGraph], _Result]:
    """For what several checks need: it is worked out once for a run."""

    @wraps(work_out)
    def recall(graph: EventGraph) -> _Result:
        if work_out not in graph.derived:
            graph.derived[work_out] = work_out(graph)
        result: _Result = graph.derived[work_out]
        return result

    return recall


@dataclass(frozen=True, slots=True)
class EventNote(Note):
    """A note that knows its event, for the finding's picture."""

    event: Event = field(kw_only=True)


def note(place: Event | Site, message: str) -> Note:
    if isinstance(place, Event):
        return EventNote(place.site.location, message, place.site.callers, event=place)
    return Note(place.location, message, place.callers)
