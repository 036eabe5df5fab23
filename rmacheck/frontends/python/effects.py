"""What code may lead to, judged by names alone: whoever mentions a function's name may call it.

That also holds for the methods of objects that the code is given, of which the call graph knows nothing.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from rmacheck.analysis.mentions import above, listed_in
from rmacheck.api.mpi4py import ALIASES, METHODS, PICKLING
from rmacheck.api.signature import Kind
from rmacheck.frontends.python.mentions import Code, Mentions, is_generator, names_of, runs_unnamed
from rmacheck.frontends.python.syntax import evaluated, last_name

COMMUNICATING = {
    f".{name}"
    for methods in (*METHODS.values(), PICKLING)
    for name, method in methods.items()
    if method.spec.kind not in (Kind.LOCAL, Kind.DATATYPE, Kind.MEMORY)
} | {f".{name}" for name in (*ALIASES, "free", "wait", "waitall")}


def may_communicate(code: Code) -> bool:
    """By itself, without its callees."""
    return bool(code.calls) or not COMMUNICATING.isdisjoint(code.attributes)


class Names:
    """The names that may lead to something, in a set of modules."""

    def __init__(self, modules: Sequence[Mentions]) -> None:
        self._modules = modules

    @cached_property
    def rma(self) -> set[str]:
        return self._closure(self._of(lambda code: bool(code.calls)))

    @cached_property
    def communicating(self) -> set[str]:
        return self._closure(self._of(lambda code: bool(code.calls)) | COMMUNICATING)

    @cached_property
    def raising(self) -> set[str]:
        return self._closure(self._of(lambda code: code.has_raise))

    @cached_property
    def has_unnamed_raise(self) -> bool:
        """Whether code may raise that an operator or a loop runs."""
        return not self.raising.isdisjoint(self._of(runs_unnamed))

    @cached_property
    def generators(self) -> set[str]:
        """Those that communicate."""
        return (names := self._of(is_generator)) and names & self.communicating

    def _of(self, holds: Callable[[Code], bool]) -> set[str]:
        return {name for each in self._modules for code in filter(holds, each.of.values()) for name in names_of(code)}

    def _closure(self, names: set[str]) -> set[str]:
        return above(names, listed_in(*(each.users for each in self._modules)))


class Effects:
    """Answers for the code of one module, given the names of those that it imports."""

    def __init__(self, own: Mentions, names: Callable[[], Names]) -> None:
        self._own, self._find_names = own, names

    @cached_property
    def _names(self) -> Names:
        return self._find_names()

    def reaches_rma(self, nodes: Iterable[ast.AST]) -> bool:
        return any(node in self._own.sites or self._mentions(node, self._names.rma) for node in evaluated(nodes))

    def communicates(self, nodes: Iterable[ast.AST]) -> bool:
        return any(self._mentions(node, self._names.communicating) for node in evaluated(nodes))

    def body_communicates(self, function: ast.AST) -> bool:
        return not self._names.communicating.isdisjoint(self._own.of[function].names)

    def may_raise(self, callee: ast.expr) -> bool:
        return self._mentions(callee, self._names.raising)

    def may_raise_unnamed(self, attribute: str) -> bool:
        """For the use of an attribute, or with none for any other operation."""
        hooks = f".{attribute}", ".__getattr__", ".__getattribute__", ".__setattr__"
        return not self._names.raising.isdisjoint(hooks) if attribute else self._names.has_unnamed_raise

    def is_communicating_generator(self, node: ast.expr) -> bool:
        """Or whether it may be an object whose `__iter__` is one, or whose `__next__` communicates."""
        if isinstance(node, ast.Call) and last_name(node.func) == "enumerate" and node.args:
            return self.is_communicating_generator(node.args[0])
        if not isinstance(node, ast.Call) and not self._names.generators.isdisjoint((".__iter__", ".__next__")):
            return True
        return self._mentions(node.func if isinstance(node, ast.Call) else node, self._names.generators)

    def _mentions(self, node: ast.AST, names: set[str]) -> bool:
        return not names.isdisjoint(self._own.names_in(node))
