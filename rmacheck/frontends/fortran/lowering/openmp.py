"""OpenMP directives, as regions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from rmacheck.frontends.fortran.lowering import accesses, branches, designators, expressions
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.descriptors import descriptor_type
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.expressions import parse
from rmacheck.frontends.fortran.syntax.statements import OPENMP
from rmacheck.frontends.fortran.syntax.text import squeezed
from rmacheck.frontends.openmp import Plan, Region, plan_of
from rmacheck.ir.expressions import Category, Expression, Load, Type
from rmacheck.ir.instructions import Await, Awaited, Declare, EnterRegion, LeaveRegion, Store
from rmacheck.ir.instructions import Construct as Kind

ATOMIC = "omp atomic"
_SECTION = "omp section"


def directive(context: Context, text: str) -> None:
    plan = plan_of(text)
    if plan.awaited_here:
        _await(context, plan.awaited_here)
    elif plan.shares_loop:
        context.loop_directive = None if plan.is_end else plan  # it ends with its loop
    elif plan.words == ("section",):
        branches.end(context, _SECTION)
        _open(context, plan)
    elif plan.is_end:
        if plan.words and plan.words != ("atomic",):  # which ended with its statement
            if "sections" in plan.words:
                branches.end(context, _SECTION)
            branches.end(context, _keyword(plan))
            _await(context, plan.awaited_after)
    elif plan.words and not (plan.words == ("ordered",) and "depend" in plan.clauses):
        _open(context, plan)
        if "sections" in plan.words:
            _open(context, plan_of("section"))


def begin_worksharing(context: Context, counter: str) -> Plan | None:
    """If a directive stands before this loop, open its regions and return it."""
    plan, context.loop_directive = context.loop_directive, None
    if plan:
        _open(context, plan, counter.lower())
    return plan


def share_iterations(context: Context, loop: Construct, plan: Plan) -> None:
    """Make the loop's body a region, and let the loop's end be that of the directive."""
    close_iteration = _region(context, Region(Kind.ITERATION))
    loop.next_test = body_end = context.builder.new_block()
    close_loop = loop.close

    def close() -> None:
        context.enter(body_end)
        close_iteration()
        close_loop()
        branches.end(context, _keyword(plan))
        following = squeezed(context.following.text) if context.following else ""
        if not (following.startswith(f"{OPENMP}end") and following.endswith("nowait")):
            _await(context, plan.awaited_after)

    loop.close = close


def _keyword(plan: Plan) -> str:
    return " ".join(("omp", *plan.words))


def _await(context: Context, awaited: Awaited | None) -> None:
    if awaited is not None:
        context.emit(Await(context.location, awaited))


def _region(context: Context, region: Region, threads: Expression | None = None) -> Callable[[], None]:
    """Gives what closes it."""
    builder = context.builder
    body, after = builder.new_block(), builder.new_block()
    builder.terminate(EnterRegion(context.location, region.construct, body, after, (), region.name, threads))
    builder.current = body

    def close() -> None:
        builder.terminate(LeaveRegion(context.location, after))
        builder.current = after

    return close


def _open(context: Context, plan: Plan, *counter: str) -> None:
    threads = plan.threads(lambda text: expressions.scalar(context, parse(text))) if "parallel" in plan.words else None
    closers = [_region(context, region, threads) for region in plan.regions[:1]]
    originals = _privatize(context, plan.private)
    closers += (_region(context, region) for region in plan.regions[1:])
    originals = _privatize(context, counter) | originals

    def close() -> None:
        for close_region in reversed(closers):
            close_region()
        context.addresses |= originals
        for place in filter(None, (designators.designate_text(context, each) for each in plan.merged)):
            accesses.touch(context, place.named(""), is_store=True)

    context.constructs.append(Construct(_keyword(plan), close))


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
