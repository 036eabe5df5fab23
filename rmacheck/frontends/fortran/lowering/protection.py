"""Finds buffers that a compiler may keep in registers across the call that completes an access to them."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import ArgumentType, Direction, Kind, Parameter
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import MPI_PREFIXES
from rmacheck.frontends.fortran.syntax.actions import Assignment, parse_action
from rmacheck.frontends.fortran.syntax.expressions import Reference, parse
from rmacheck.frontends.fortran.syntax.outline import ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import words
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.location import Location

_ATTRIBUTES = ("asynchronous", "volatile", "common", "parameter")
_EXPOSING = frozenset({"Win_create", "Win_attach"})
_OPENING = frozenset({"Win_start", "Win_post", "Win_lock", "Win_lock_all"})
_BARRIERS = frozenset({"mpi_f_sync_reg", "mpi_get_address"})  # the standard names both for this purpose
_NO_USES = frozenset({"call", "deallocate", "allocate"})


def unprotected_use(context: Context, call: MpiCall, parameter: Parameter, given: Actual) -> Location | None:
    """The first statement of this scope that uses the buffer after a completing call, with no barrier between."""
    is_exposed = call.name in _EXPOSING
    if parameter.type is not ArgumentType.BUFFER or not (is_exposed or CALLS[call.name].kind is Kind.OPERATION):
        return None
    node = parse(given.text)
    if not isinstance(node, Reference) or given.place is None or _is_protected(context, name := node.parts[0].name):
        return None
    if context.scope not in context.uses:
        context.uses[context.scope] = Uses(context.resolver.declarations(context.scope).body)
    needed = frozenset(part.name for part in node.parts)
    is_read_only = not is_exposed and parameter.direction is Direction.IN
    return context.uses[context.scope].first_after(context.statement, name, needed, is_read_only)


class Uses:
    """Where the statements of one scope complete accesses, and name variables."""

    def __init__(self, body: Sequence[Statement]) -> None:
        self._body = body
        self._positions = {statement: at for at, statement in enumerate(body)}
        self._words = [words(statement.text) for statement in body]
        self._completions = [at for at, names in enumerate(self._words) if "call" in names and _completes(names)]
        self._naming: dict[str, list[int]] = defaultdict(list)
        for at, names in enumerate(self._words):
            for name in names:
                self._naming[name].append(at)
        self._unprotected = cache(lambda *buffer: list(self._find_unprotected(*buffer)))

    def first_after(self, call: Statement, name: str, needed: frozenset[str], is_read_only: bool) -> Location | None:
        uses = self._unprotected(name, needed, is_read_only)
        first = bisect_left(uses, (self._positions.get(call, len(self._body)), 0))
        return self._body[uses[first][1]].location if first < len(uses) else None

    def _find_unprotected(self, name: str, needed: frozenset[str], is_read_only: bool) -> Iterator[tuple[int, int]]:
        """Each use, after the last completing call before it."""
        barrier = -1
        for at in self._naming[name]:
            names, count = self._words[at], bisect_left(self._completions, at)
            if not names.isdisjoint(_BARRIERS):
                barrier = at
            elif count and self._completions[count - 1] > barrier and needed <= names and names.isdisjoint(_NO_USES):
                action = parse_action(self._body[at].text)
                if not is_read_only or (isinstance(action, Assignment) and needed <= words(action.target.text)):
                    yield self._completions[count - 1], at


def _is_protected(context: Context, name: str) -> bool:
    symbol = context.resolver.find(context.scope, name)
    if not isinstance(symbol, Symbol) or symbol.scope.kind in (ScopeKind.MODULE, ScopeKind.SUBMODULE):
        return True
    # An inner scope may add an attribute to a variable of its host.
    declared = (context.resolver.declarations(host).symbols.get(name) for host in context.resolver.hosts(context.scope))
    return any(each and each.has(*_ATTRIBUTES) for each in declared)


def _completes(names: Iterable[str]) -> bool:
    calls = filter(None, (find_call(name, ignore_case=True) for name in names if name.startswith(MPI_PREFIXES)))
    return any(each.spec.kind in (Kind.SYNC, Kind.REQUEST) and each.spec.name not in _OPENING for each in calls)
