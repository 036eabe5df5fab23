"""The parameters of a template that runs as it is written."""

from __future__ import annotations

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import unknowns
from rmacheck.interpreter.values import Value


@model("__rmacheck_size_of", does=Behaviour.READS)
def size_of(rank: Rank, call: LibraryCall) -> Value:
    parameter, least = call.arguments
    assert isinstance(least, int)
    size = rank.symbols.named(("sizeof", parameter), least)
    unknowns(size)[0].origin = "the size of a template's parameter"
    return size
