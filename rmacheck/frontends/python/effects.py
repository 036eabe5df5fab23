"""What code may lead to, judged by names alone: whoever mentions a function's name may call it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from rmacheck.api.mpi4py import ALIASES, METHODS, PICKLING
from rmacheck.api.signature import Kind
from rmacheck.frontends.python.modules import Module
from rmacheck.frontends.python.syntax import Callable, body_of, decorators_of, evaluated, last_name, parameters_of

_CALLBACK = "()"  # stands for every function that is passed around as a value
_IMPLICIT = ("__init__", "__new__", "__post_init__", "__del__", "__iter__")  # naming the class may lead to these
_COMMUNICATING = {
    f".{name}"
    for methods in (*METHODS.values(), PICKLING)
    for name, method in methods.items()
    if method.spec.kind not in (Kind.LOCAL, Kind.DATATYPE, Kind.MEMORY)
} | {f".{name}" for name in (*ALIASES, "free", "wait", "waitall")}


class Mentions:
    """Who names whom in one module. A name is `f` where it stands alone, and `.f` as an attribute."""

    def __init__(self, module: Module, window_calls: Collection[ast.Call]) -> None:
        self.sites = {call.func for call in window_calls}
        self.users: dict[str, set[str]] = defaultdict(set)
        self.with_sites: set[str] = set()
        self.with_raise: set[str] = set()
        self.generators: set[str] = set()
        self._variables: dict[ast.AST, tuple[str, ...]] = {}
        nodes = list(ast.walk(module.tree))
        owners = {item: node for node in nodes if isinstance(node, ast.ClassDef) for item in node.body}
        callees = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, Callable):
                self._read_function(node, set(_names_of(node, owners)), callees)
            elif isinstance(node, ast.ClassDef):
                for base in node.bases:
                    self.users[last_name(base)] |= {node.name, f".{node.name}"}
            elif isinstance(node, ast.alias) and node.asname:
                self.users[node.name].add(node.asname)
            elif isinstance(node, ast.Call):
                for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
                    for name in self.names_in(argument):
                        self.users[name].add(_CALLBACK)

    def names_in(self, node: ast.AST) -> tuple[str, ...]:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                return self._variables.get(node, (name,))
            case ast.Attribute(attr=name):
                return (f".{name}",)
            case ast.Subscript(ctx=context):
                return (".__getitem__",) if isinstance(context, ast.Load) else (".__setitem__",)
            case ast.With():
                return ".__enter__", ".__exit__"
        return ()

    def _read_function(self, function: Callable, names: set[str], callees: set[ast.expr]) -> None:
        nodes = list(evaluated(body_of(function)))
        variables = {parameter.arg for parameter in parameters_of(function)}
        variables |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in variables:
                self._variables[node] = (_CALLBACK,) if node in callees else ()
            for name in self.names_in(node):
                self.users[name] |= names
            if node in self.sites:
                self.with_sites |= names
            elif isinstance(node, ast.Raise):
                self.with_raise |= names
            elif isinstance(node, ast.Yield | ast.YieldFrom) and "contextmanager" not in decorators_of(function):
                self.generators |= names


class Effects:
    """Answers for the code of one module, given the modules that it imports."""

    def __init__(self, own: Mentions, imported: Iterable[Mentions]) -> None:
        self._own = own
        self._all = [own, *imported]
        with_sites = {name for each in self._all for name in each.with_sites}
        self._rma = self._closure(with_sites)
        self._communicating = self._closure(with_sites | _COMMUNICATING)
        self._raising = self._closure({name for each in self._all for name in each.with_raise})
        self._generators = {name for each in self._all for name in each.generators} & self._communicating

    def reaches_rma(self, nodes: Iterable[ast.AST]) -> bool:
        return any(node in self._own.sites or self._mentions(node, self._rma) for node in evaluated(nodes))

    def communicates(self, nodes: Iterable[ast.AST]) -> bool:
        return any(self._mentions(node, self._communicating) for node in evaluated(nodes))

    def may_raise(self, callee: ast.expr) -> bool:
        return self._mentions(callee, self._raising)

    def is_communicating_generator(self, node: ast.expr) -> bool:
        """Or whether it may be an object whose `__iter__` is one."""
        if isinstance(node, ast.Call) and last_name(node.func) == "enumerate" and node.args:
            return self.is_communicating_generator(node.args[0])
        if not isinstance(node, ast.Call) and ".__iter__" in self._generators:
            return True
        return self._mentions(node.func if isinstance(node, ast.Call) else node, self._generators)

    def _mentions(self, node: ast.AST, names: set[str]) -> bool:
        return not names.isdisjoint(self._own.names_in(node))

    def _closure(self, names: set[str]) -> set[str]:
        reached, pending = set(names), list(names)
        while pending:
            name = pending.pop()
            fresh = {user for each in self._all for user in each.users.get(name, ())} - reached
            reached |= fresh
            pending += fresh
        return reached


def _names_of(function: Callable, owners: Mapping[ast.stmt, ast.ClassDef]) -> Iterator[str]:
    """The names by which other code can call a function."""
    if isinstance(function, ast.Lambda):
        yield _CALLBACK
        return
    yield f".{function.name}"
    if function not in owners:
        yield function.name
    elif function.name in _IMPLICIT:
        yield from (owners[function].name, f".{owners[function].name}")
    elif function.name == "__call__":
        yield _CALLBACK
