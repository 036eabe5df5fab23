"""Lowers OpenMP's directives. They are read from the text, because libclang hides the code beneath them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from rmacheck.frontends.c.lowering import loops, objects, places, recovery, statements
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.pragmas import Pragmas
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.text import NAME
from rmacheck.frontends.cpp.conditions import read
from rmacheck.frontends.cpp.macros import Expansion
from rmacheck.frontends.openmp import Plan, Region, plan_of
from rmacheck.ir.expressions import Constant, Expression, Load, Local, Unknown
from rmacheck.ir.instructions import Await, Awaited, Construct, EnterRegion, LeaveRegion, Touch


def find_directives(function: Node, pragmas: Pragmas) -> dict[int, list[Plan]]:
    """By the offset of the first token after them."""
    if function.start is None or function.end is None:
        return {}
    (source, start), end = function.start, function.end.offset
    has_operators = pragmas.are_used_in(source)
    if not has_operators and "omp" not in source.words:
        return {}
    code = recovery.active_code(function, source, start, end)
    inactive = [stretch for stretch in function.tree.inactive(source) if stretch.start >= start]
    written = [
        (at, [rest])
        for word, rest, at, _ in source.directives
        if word == "pragma" and start <= at < end and not any(at in stretch for stretch in inactive)
    ]
    for use in pragmas.uses(source, code, start) if has_operators else ():
        written.append((use.start, _around_all(use.pragmas) if use.has_inner_pragmas else use.pragmas))
        if not use.has_code:
            code = code[: use.start - start] + " " * (use.end - use.start) + code[use.end - start :]
    found: dict[int, list[Plan]] = {}
    for at, texts in sorted(written):
        if directives := [plan_of(text.lstrip()[3:]) for text in texts if text.split()[:1] == ["omp"]]:
            found.setdefault(end - len(code[at - start :].lstrip()), []).extend(directives)
    return found


def _around_all(pragmas: list[str]) -> list[str]:
    """Where in a macro's code they stand is lost, so it runs under the strictest of them, on no new team."""
    words = {word for pragma in pragmas for word in NAME.findall(pragma)[1:2]}
    if not words.isdisjoint(("single", "master", "masked", "for", "sections")) and "parallel" not in words:
        return ["omp barrier", "omp single"]
    return [] if words.isdisjoint(("critical", "atomic", "ordered")) else ["omp critical"]


def lower_standalone(context: Context, offset: int) -> None:
    for plan in context.directives.pop(offset, ()):
        _await(context, plan.awaited_here)


def lower_directives(context: Context, node: Node) -> bool:
    """Lower a statement under the directives before it, if it has any."""
    plans = context.directives.pop(node.start.offset, None) if node.start else None
    if plans is None:
        return False
    with ExitStack() as regions:
        for plan in plans:
            _open(context, node, plan, regions)
        if plans[-1].shares_loop and node.kind == Kind.FOR:
            loops.lower_for(context, node, _lower_iteration)
        else:
            statements.body(context, node)
    return True


def _await(context: Context, awaited: Awaited | None) -> None:
    if awaited is not None:
        context.emit(Await(context.location, awaited))


def _open(context: Context, node: Node, plan: Plan, regions: ExitStack) -> None:
    _await(context, plan.awaited_here)
    for variable in _variables(node, plan.merged):
        last = Touch(context.location, places.variable(context, variable), context.size_of(variable.type), True)
        regions.callback(context.emit, last)
    regions.callback(_await, context, plan.awaited_after)
    private = _locals(context, plan.private)
    if "task" in plan.words:
        unshared = set(_locals(context, {each.name for each in node.walk() if each.kind == Kind.NAME}))
        unshared -= {*context.shared_locals, *_locals(context, plan.listed("shared")), *private}
        private += sorted(unshared, key=lambda local: local.index)
    for at, region in enumerate(plan.regions):
        threads = plan.threads(partial(_number, context)) if region.construct is Construct.TEAM else None
        regions.enter_context(_region(context, region, private, threads))
        if at == 0 and (region.construct is Construct.TEAM or plan.shares_loop):
            regions.enter_context(_own_copies(context, node, plan.private))
    if "sections" in plan.words and node.kind == Kind.BLOCK and node.children and (first := node.children[0].start):
        context.directives.setdefault(first.offset, [plan_of("section")])


def _number(context: Context, text: str) -> Expression:
    """A clause has no syntax tree, so only a constant or a lone variable is read."""
    text = Expansion(text, context.symbols.pragmas.macros).text.strip("() ") if text.isidentifier() else text
    for variable in reversed([*context.symbols.globals_named([text]), *context.variables]):
        if variable.name == text:
            return Load(places.variable(context, variable), variable.type.ir)
    condition = read("if", text, {})
    return Unknown() if condition.names or (number := condition.value({})) is None else Constant(int(number))


def _lower_iteration(context: Context, node: Node) -> None:
    with _region(context, Region(Construct.ITERATION)):
        finished = context.builder.new_block()
        with context.target(context.continues, finished):
            statements.body(context, node)
        context.enter(finished)


def _locals(context: Context, wanted: Collection[str]) -> list[Local]:
    visible = {each.name: address for each, address in context.variables.items() if each.name in wanted}
    return [address for address in visible.values() if isinstance(address, Local)]


def _variables(node: Node, wanted: Collection[str]) -> list[Node]:
    """Those with these names that a statement uses and does not declare."""
    if not wanted:
        return []
    inner = {each for each in node.walk() if each.kind == Kind.VARIABLE}
    used = dict.fromkeys(each.referenced for each in node.walk() if each.kind == Kind.NAME and each.name in wanted)
    return [each for each in used if each and each.kind in places.VARIABLES and each not in inner]


@contextmanager
def _own_copies(context: Context, node: Node, names: Collection[str]) -> Iterator[None]:
    """For the private variables that a copy of a local's bytes does not serve: globals, references and objects."""
    outer = dict(context.variables)
    variables = _variables(node, names)
    for variable in variables:
        original = places.variable(context, variable)
        ctype = variable.type.target if variable.type.is_reference else variable.type
        if ctype.is_object or not isinstance(original, Local):
            context.variables[variable] = own = context.declare(variable.name, ctype)
            if ctype.is_object:
                # Its constructor is not instantiated, so what it owns is unknown, and may be kept by a thread's number.
                context.builder.call(context.location, "?", own)
                context.builder.call(context.location, "omp_get_thread_num")
            else:
                objects.copy(context, own, original, ctype, "Copy")
    yield
    for variable in variables:
        context.variables.pop(variable, None)
    context.variables.update(outer)


@contextmanager
def _region(
    context: Context, region: Region, private: Sequence[Local] = (), threads: Expression | None = None
) -> Iterator[None]:
    body, after = context.blocks(2)
    context.builder.terminate(
        EnterRegion(context.location, region.construct, body, after, tuple(private), region.name, threads)
    )
    context.enter(body)
    outer = context.shared_locals
    if region.construct is Construct.TEAM:
        context.shared_locals = {Local(index) for index in range(len(context.builder.locals))} - set(private)
    yield
    context.shared_locals = outer
    context.builder.terminate(LeaveRegion(context.location, after))
    context.enter(after)
