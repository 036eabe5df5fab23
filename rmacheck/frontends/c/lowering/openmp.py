"""Lowers OpenMP's directives. They are read from the text, because libclang hides the code beneath them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rmacheck.frontends.c.lowering import loops, objects, places, recovery, statements
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.pragmas import Pragmas
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import Local
from rmacheck.ir.instructions import Await, Awaited, Construct, EnterRegion, LeaveRegion, Touch

_CLAUSE = re.compile(r"(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\))?")
_STANDALONE = {"barrier": Awaited.TEAM, "taskwait": Awaited.TASKS, "flush": Awaited.MEMORY}
_IGNORED = frozenset({"threadprivate", "declare", "taskyield", "cancel", "cancellation", "target", "teams"})
_REGIONS = {
    "single": Construct.ONCE,
    "section": Construct.ONCE,
    "master": Construct.MASTER,
    "masked": Construct.MASTER,
    "task": Construct.TASK,
    "critical": Construct.CRITICAL,
    "ordered": Construct.ORDERED,
    "atomic": Construct.ATOMIC,
}
_PRIVATE = ("private", "firstprivate", "lastprivate", "linear")

Clauses = dict[str, str]  # what each word of a directive has in its parentheses


def find_directives(function: Node, pragmas: Pragmas) -> dict[int, list[str]]:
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
    found: dict[int, list[str]] = {}
    for at, texts in sorted(written):
        if directives := [text for text in texts if text.split()[:1] == ["omp"]]:
            found.setdefault(end - len(code[at - start :].lstrip()), []).extend(directives)
    return found


def _around_all(pragmas: list[str]) -> list[str]:
    """Where in a macro's code they stand is lost, so it runs under the strictest of them, on no new team."""
    words = {word for pragma in pragmas for word in NAME.findall(pragma)[1:2]}
    if not words.isdisjoint(("single", "master", "masked", "for", "sections")) and "parallel" not in words:
        return ["omp barrier", "omp single"]
    return [] if words.isdisjoint(("critical", "atomic", "ordered")) else ["omp critical"]


def lower_standalone(context: Context, offset: int) -> None:
    for directive in context.directives.pop(offset, ()):
        _await(context, _clauses(directive))


def lower_directives(context: Context, node: Node) -> bool:
    """Lower a statement under the directives before it, if it has any."""
    directives = context.directives.pop(node.start.offset, None) if node.start else None
    if directives is None:
        return False
    constructs = [clauses for clauses in map(_clauses, directives) if not _await(context, clauses)]
    _lower(context, node, [clauses for clauses in constructs if next(iter(clauses), "") not in _IGNORED])
    return True


def _clauses(directive: str) -> Clauses:
    clauses: Clauses = {}
    for word, inside in _CLAUSE.findall(directive)[1:]:
        clauses[word] = f"{clauses.get(word, '')} {inside}".strip()
    return clauses


def _await(context: Context, clauses: Clauses) -> bool:
    awaited = _STANDALONE.get(next(iter(clauses), ""))
    if awaited is not None:
        context.emit(Await(context.location, awaited))
    return awaited is not None


def _lower(context: Context, node: Node, constructs: Sequence[Clauses]) -> None:
    if not constructs:
        statements.body(context, node)
        return
    clauses, word = constructs[0], next(iter(constructs[0]), "")
    private = _locals(context, " ".join(clauses.get(name, "") for name in _PRIVATE))
    with ExitStack() as regions:
        for variable in _variables(node, clauses.get("lastprivate", "")):
            last = Touch(context.location, places.variable(context, variable), context.size_of(variable.type), True)
            regions.callback(context.emit, last)
        if word == "parallel":
            if clauses.get("num_threads") != "1" and clauses.get("if") not in ("0", "false"):
                regions.enter_context(_region(context, Construct.TEAM, private))
                regions.enter_context(_own_copies(context, node, clauses))
            word = next((each for each in ("for", "sections", "master", "masked") if each in clauses), "")
        elif word in ("for", "sections", "single") and "nowait" not in clauses:
            regions.callback(lambda: context.emit(Await(context.location, Awaited.TEAM)))
        elif word in ("taskgroup", "taskloop"):
            regions.callback(lambda: context.emit(Await(context.location, Awaited.TASKS)))

        if word == "for" and node.kind in (Kind.FOR, Kind.RANGE_FOR):
            regions.enter_context(_region(context, Construct.ONCE, private))
            if "parallel" not in clauses:
                regions.enter_context(_own_copies(context, node, clauses))
            if node.kind == Kind.FOR:
                loops.lower_for(context, node, _lower_iteration)
                return
        elif word == "sections" and node.kind == Kind.BLOCK and node.children and (first := node.children[0].start):
            context.directives.setdefault(first.offset, ["omp section"])
        elif word == "task":
            unshared = set(_locals(context, " ".join(each.name for each in node.walk() if each.kind == Kind.NAME)))
            unshared -= context.shared_locals
            unshared -= set(_locals(context, clauses.get("shared", "")))
            private += sorted(unshared - set(private), key=lambda local: local.index)
            regions.enter_context(_region(context, Construct.TASK, private))
            if "depend" in clauses:  # all such tasks are ordered, since different names may be of the same memory
                regions.enter_context(_region(context, Construct.ORDERED, name="depend"))
        elif word in _REGIONS:
            regions.enter_context(
                _region(context, _REGIONS[word], private, clauses[word] if word == "critical" else "")
            )
        _lower(context, node, constructs[1:])


def _lower_iteration(context: Context, node: Node) -> None:
    with _region(context, Construct.ITERATION):
        finished = context.builder.new_block()
        with context.target(context.continues, finished):
            statements.body(context, node)
        context.enter(finished)


def _locals(context: Context, names: str) -> list[Local]:
    wanted = set(NAME.findall(names))
    visible = {each.name: address for each, address in context.variables.items() if each.name in wanted}
    return [address for address in visible.values() if isinstance(address, Local)]


def _variables(node: Node, names: str) -> list[Node]:
    """Those with these names that a statement uses and does not declare."""
    if not (wanted := set(NAME.findall(names))):
        return []
    inner = {each for each in node.walk() if each.kind == Kind.VARIABLE}
    used = dict.fromkeys(each.referenced for each in node.walk() if each.kind == Kind.NAME and each.name in wanted)
    return [each for each in used if each and each.kind in places.VARIABLES and each not in inner]


@contextmanager
def _own_copies(context: Context, node: Node, clauses: Clauses) -> Iterator[None]:
    """For the private variables that a copy of a local's bytes does not serve: globals, references and objects."""
    outer = dict(context.variables)
    variables = _variables(node, " ".join(clauses.get(name, "") for name in _PRIVATE))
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
def _region(context: Context, construct: Construct, private: Sequence[Local] = (), name: str = "") -> Iterator[None]:
    body, after = context.blocks(2)
    context.builder.terminate(EnterRegion(context.location, construct, body, after, tuple(private), name))
    context.enter(body)
    outer = context.shared_locals
    if construct is Construct.TEAM:
        context.shared_locals = {Local(index) for index in range(len(context.builder.locals))} - set(private)
    yield
    context.shared_locals = outer
    context.builder.terminate(LeaveRegion(context.location, after))
    context.enter(after)
