"""Matches the C++ exception in flight with its handlers, and an object with its class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Value


@dataclass
class _InFlight:
    address: Value = 0
    types: Sequence[Value] = ()  # the names of its type and of its bases, if they are known


@model("__rmacheck_throw", does=Behaviour.READS)
def throw(rank: Rank, call: LibraryCall) -> Value:
    thrown = rank.state_of(_InFlight)
    thrown.address, thrown.types = call.arguments[0], call.arguments[1:] if rank.summary is None else ()
    if rank.summary is None:
        rank.stream.throws[rank.site()] = None
    return 0


@model("__rmacheck_is_beyond", does=Behaviour.READS)
def is_beyond(rank: Rank, call: LibraryCall) -> Value:
    """Whether `at` is known to throw. An unknown index must not make the analysis guess."""
    index, count = map(settled, call.arguments)
    return int(isinstance(index, int) and isinstance(count, int) and not 0 <= index < count)


@model("__rmacheck_is_other_class", does=Behaviour.READS)
def is_other_class(rank: Rank, call: LibraryCall) -> Value:
    """An object whose classes are not known is taken to be what the program expects."""
    classes, wanted = call.arguments
    return int(isinstance(classes, str) and wanted not in classes.splitlines())


@model("__rmacheck_catch", does=Behaviour.READS)
def catch(rank: Rank, call: LibraryCall) -> Value:
    """The exception's address if it has the named type, and else 0."""
    thrown = rank.state_of(_InFlight)
    if not thrown.types:
        return rank.symbols.fresh()
    return thrown.address if call.arguments[0] in thrown.types else 0


@model("__rmacheck_choose", does=Behaviour.READS)
def choose(rank: Rank, call: LibraryCall) -> Value:
    """The class of this object decides what is called next, so the branches that pick it have to be guessed."""
    rank.insist_on(call.arguments[0])
    return 0
