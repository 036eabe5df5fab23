"""OpenMP directives, as regions."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rmacheck.frontends.fortran.lowering import accesses, branches, designators
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.descriptors import descriptor_type
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.statements import OPENMP
from rmacheck.frontends.fortran.syntax.text import Form, split, squeezed
from rmacheck.ir.expressions import Category, Expression, Load, Type
from rmacheck.ir.instructions import Await, Awaited, Declare, EnterRegion, LeaveRegion, Store
from rmacheck.ir.instructions import Construct as Region

ATOMIC = "omp atomic"

_HEAD = Form(r"(end)? (parallel)? (do|loop|sections|section|single|workshare|master|masked|taskloop|taskwait|taskgroup"
             r"|task|critical|ordered|atomic|barrier|flush)?\b (?:<>)?(.*)")  # fmt: skip
_CLAUSE = re.compile(r"\b(private|firstprivate|lastprivate|reduction|depend)\s*\(((?:[^()]|\([^()]*\))*)\)")
_REGIONS = {
    **dict.fromkeys(("single", "workshare", "section"), Region.ONCE),
    **dict.fromkeys(("master", "masked"), Region.MASTER),
    "task": Region.TASK,
    "critical": Region.CRITICAL,
    "ordered": Region.ORDERED,
    "atomic": Region.ATOMIC,
}
_AWAITED = {"barrier": Awaited.TEAM, "taskwait": Awaited.TASKS, "flush": Awaited.MEMORY}
_LOOPS = ("do", "loop", "taskloop")


def directive(context: Context, text: str) -> None:
    """Directives that say nothing about threads of the host are passed over."""
    if not (head := _HEAD(text.lower())):
        return
    _, is_end, is_parallel, name, argument, clauses = head
    if is_end:
        _end(context, name, is_parallel=bool(is_parallel), clauses=clauses)
        return
    if is_parallel:
        _open(context, "omp parallel", Region.TEAM, clauses)
        clauses = ""
    if name in _AWAITED:
        context.emit(Await(context.location, _AWAITED[name]))
    elif name in _LOOPS:
        context.loop_directive = head
    elif name in ("sections", "section"):
        if name == "section":
            branches.end(context, "omp section")
        _open(context, "omp section", Region.ONCE, clauses)
    elif name in _REGIONS:
        _open(context, f"omp {name}", _REGIONS[name], clauses, argument)


def _end(context: Context, name: str, *, is_parallel: bool, clauses: str) -> None:
    if name in _LOOPS or name == "atomic":
        return  # it ended with its statement
    if name == "taskgroup":
        context.emit(Await(context.location, Awaited.TASKS))
    elif name:
        branches.end(context, f"omp {name.replace('sections', 'section')}")
    if is_parallel:
        branches.end(context, "omp parallel")
    elif name in ("sections", "single", "workshare") and "nowait" not in clauses:
        context.emit(Await(context.location, Awaited.TEAM))


def begin_worksharing(context: Context, counter: str) -> list[str] | None:
    """If a directive stands before this loop, open its region and return the directive's parts."""
    head, context.loop_directive = context.loop_directive, None
    if head:
        _open(context, "omp do", Region.ONCE, f"{'' if head[2] else head[5]} private({counter.lower()})")
    return head


def share_iterations(context: Context, loop: Construct, head: list[str]) -> None:
    """Make the loop's body a region, and let the loop's end be that of the directive."""
    iteration = _region(context, Region.ITERATION)
    loop.next_test = body_end = context.builder.new_block()
    close_loop = loop.close

    def close() -> None:
        context.enter(body_end)
        iteration.close()
        close_loop()
        branches.end(context, "omp do")
        following = squeezed(context.following.text) if context.following else ""
        if head[2]:
            branches.end(context, "omp parallel")
        elif head[3] != "taskloop" and "nowait" not in head[5] + following * following.startswith(f"{OPENMP}end"):
            context.emit(Await(context.location, Awaited.TEAM))

    loop.close = close


def _region(context: Context, kind: Region, name: str = "") -> Construct:
    builder = context.builder
    body, after = builder.new_block(), builder.new_block()
    builder.terminate(EnterRegion(context.location, kind, body, after, name=name))
    builder.current = body

    def close() -> None:
        builder.terminate(LeaveRegion(context.location, after))
        builder.current = after

    return Construct("", close)


def _open(context: Context, keyword: str, kind: Region, clauses: str, name: str = "") -> None:
    listed = [(clause, split(split(text, ":")[-1])) for clause, text in _CLAUSE.findall(clauses) if text.strip()]
    regions = [_region(context, kind, name)]
    regions += [
        _region(context, Region.ORDERED, each) for clause, names in listed if clause == "depend" for each in names
    ]
    originals = _privatize(context, (each for clause, names in listed if clause != "depend" for each in names))
    merged = [each for clause, names in listed if clause in ("reduction", "lastprivate") for each in names]

    def close() -> None:
        for region in reversed(regions):
            region.close()
        context.addresses |= originals
        for place in filter(None, (designators.designate_text(context, each) for each in merged)):
            accesses.touch(context, place.named(""), is_store=True)

    context.constructs.append(Construct(keyword, close))


def _privatize(context: Context, names: Iterable[str]) -> dict[Symbol, Expression]:
    """Let each name stand for a copy that is made in the region, and return where the originals are."""
    originals = {}
    for name in dict.fromkeys(names):
        symbol = context.resolver.variable(context.scope, name) if name.isidentifier() else None
        if not isinstance(symbol, Symbol) or symbol.is_assumed_shape:
            continue
        originals[symbol] = original = designators.storage(context, symbol)
        context.addresses[symbol] = copy = context.builder.add_local(context.program.variable_for(symbol))
        context.emit(Declare(context.location, copy))
        if symbol.has("allocatable"):
            context.emit(Store(context.location, copy, UNKNOWN, descriptor_type(len(symbol.shape))))
        elif size := context.program.declared.storage_size(symbol):
            is_scalar = not symbol.shape and not symbol.is_dynamic
            whole = context.program.declared.type_of(symbol).ir if is_scalar else Type(Category.AGGREGATE, size)
            context.emit(Store(context.location, copy, Load(original, whole), whole))
    return originals
