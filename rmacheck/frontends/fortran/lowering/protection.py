"""Finds buffers that a compiler may keep in registers across the call that completes an access to them."""

from __future__ import annotations

from itertools import dropwhile

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import ArgumentType, Direction, Kind, Parameter
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import MPI_PREFIXES
from rmacheck.frontends.fortran.syntax.expressions import Reference, parse
from rmacheck.frontends.fortran.syntax.outline import ScopeKind
from rmacheck.frontends.fortran.syntax.text import ASSIGNMENT, words
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.location import Location

_ATTRIBUTES = ("asynchronous", "volatile", "common", "parameter")
_EXPOSING = frozenset({"Win_create", "Win_attach"})
_OPENING = frozenset({"Win_start", "Win_post", "Win_lock", "Win_lock_all"})
_BARRIERS = frozenset({"mpi_f_sync_reg", "mpi_get_address"})  # the standard names both for this purpose
_NO_USES = frozenset({"deallocate", "allocate"})


def unprotected_use(context: Context, call: MpiCall, parameter: Parameter, given: Actual) -> Location | None:
    """The first statement of this scope that uses the buffer after a completing call, with no barrier between."""
    is_exposed = call.name in _EXPOSING
    if parameter.type is not ArgumentType.BUFFER or not (is_exposed or CALLS[call.name].kind is Kind.OPERATION):
        return None
    node = parse(given.text)
    if not isinstance(node, Reference) or given.place is None or _is_protected(context, name := node.parts[0].name):
        return None
    needed = {part.name for part in node.parts}
    is_read_only = not is_exposed and parameter.direction is Direction.IN
    body = context.resolver.declarations(context.scope).body
    is_complete = False
    for statement in dropwhile(lambda each: each is not context.statement, body):
        names = words(statement.text)
        mpi_names = [each for each in names if each.startswith(MPI_PREFIXES)] if "call" in names else []
        if name in names and not names.isdisjoint(_BARRIERS):
            is_complete = False
        elif any(map(_completes, mpi_names)):
            is_complete = True
        elif is_complete and needed <= names and "call" not in names and names.isdisjoint(_NO_USES):
            assignment = ASSIGNMENT(statement.text)
            if not is_read_only or (assignment and needed <= words(assignment[1])):
                return statement.location
    return None


def _is_protected(context: Context, name: str) -> bool:
    symbol = context.resolver.find(context.scope, name)
    if not isinstance(symbol, Symbol) or symbol.scope.kind in (ScopeKind.MODULE, ScopeKind.SUBMODULE):
        return True
    # An inner scope may add an attribute to a variable of its host.
    declared = (context.resolver.declarations(host).symbols.get(name) for host in context.resolver.hosts(context.scope))
    return any(each and each.has(*_ATTRIBUTES) for each in declared)


def _completes(name: str) -> bool:
    spelled = find_call(name, ignore_case=True)
    return spelled is not None and spelled.spec.kind in (Kind.SYNC, Kind.REQUEST) and spelled.spec.name not in _OPENING
