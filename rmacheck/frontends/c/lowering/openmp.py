"""Lowers OpenMP's directives. They are read from the text, because libclang hides the code beneath them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rmacheck.frontends.c.lowering import loops, recovery, statements
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import Local
from rmacheck.ir.instructions import Await, Awaited, Construct, EnterRegion, LeaveRegion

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
_PRIVATE = ("private", "firstprivate", "linear")

Clauses = dict[str, str]  # what each word of a directive has in its parentheses


def find_directives(function: Node) -> dict[int, list[str]]:
    """By the offset of the first token after them."""
    if function.start is None or function.end is None or "omp" not in function.start.source.words:
        return {}
    (source, start), end = function.start, function.end.offset
    code = recovery.active_code(function, source, start, end)
    inactive = [stretch for stretch in function.tree.inactive(source) if stretch.start >= start]
    found: dict[int, list[str]] = {}
    for word, rest, at, _ in source.directives:
        is_active = start <= at < end and not any(at in stretch for stretch in inactive)
        if word == "pragma" and is_active and rest.split()[:1] == ["omp"]:
            found.setdefault(end - len(code[at - start :].lstrip()), []).append(rest)
    return found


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
        if word == "parallel":
            regions.enter_context(_region(context, Construct.TEAM, private))
            word = next((each for each in ("for", "sections", "master", "masked") if each in clauses), "")
        elif word in ("for", "sections", "single") and "nowait" not in clauses:
            regions.callback(lambda: context.emit(Await(context.location, Awaited.TEAM)))
        elif word in ("taskgroup", "taskloop"):
            regions.callback(lambda: context.emit(Await(context.location, Awaited.TASKS)))

        if word == "for" and node.kind in (Kind.FOR, Kind.RANGE_FOR):
            regions.enter_context(_region(context, Construct.ONCE, private))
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
            for name in NAME.findall(re.sub(r"\w+\s*:|\[[^]]*\]", " ", clauses.get("depend", ""))):
                regions.enter_context(_region(context, Construct.ORDERED, name=name))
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
