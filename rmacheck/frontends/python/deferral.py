"""Which top-level code need not run until its result is used, because it has no other effect."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TypeAlias

from rmacheck.frontends.python.call_graph import CallGraph, Target, Variable
from rmacheck.frontends.python.effects import COMMUNICATING, may_communicate
from rmacheck.frontends.python.mentions import Code, Imported, Mentions, imports_of
from rmacheck.frontends.python.modules import Module, Modules
from rmacheck.frontends.python.syntax import (
    Definition,
    applied_decorators,
    defaults_of,
    dotted,
    evaluated,
    is_empty,
    last_name,
)

Import: TypeAlias = ast.Import | ast.ImportFrom

_ACTING = ("atexit", "sys", "os", "input", "open")  # they keep a callback, or read an input of the run


class Deferral:
    """A deferred name is bound by its first use. A module starts then too, unless its top level acts on others."""

    def __init__(self, modules: Modules, graph: CallGraph, mentions: Callable[[Module], Mentions]) -> None:
        self._modules, self._graph, self._mentions = modules, graph, mentions
        self._deferred: dict[Module, dict[str, ast.stmt]] = {}
        self._is_eager: dict[Module, bool] = {}
        self._is_own: dict[tuple[Module, Target], bool] = {}
        self._imported: dict[Module, list[Module]] = {}
        self._started: dict[Module, list[Module]] = {}

    def deferred(self, module: Module) -> dict[str, ast.stmt]:
        """The statement that binds each deferred name."""
        if module not in self._deferred:
            statements = ((name, each) for each in module.tree.body for name in self._deferred_by(module, each))
            self._deferred[module] = dict(statements)
        return self._deferred[module]

    def started_by(self, module: Module, node: Import) -> list[Module]:
        """The modules that have to run at an import, in order."""
        return list(dict.fromkeys(x for each in self._named(module, node) for x in self.started_with(each)))

    def started_with(self, module: Module) -> list[Module]:
        if module not in self._started:
            started = self._started[module] = []
            seen, pending = set(), [module]
            while pending:
                if (each := pending.pop()) not in seen:
                    seen.add(each)
                    if self._acts(each):
                        started.append(each)
                    else:
                        pending += reversed(self.imported_by(each))
        return self._started[module]

    def imported_by(self, module: Module) -> list[Module]:
        """Those that its top level imports."""
        if module not in self._imported:
            imports = (node for node in evaluated(self._remaining(module)) if isinstance(node, Import))
            self._imported[module] = [each for node in imports for each in self._named(module, node)]
        return self._imported[module]

    def _named(self, module: Module, node: Import) -> Iterator[Module]:
        if isinstance(node, ast.Import):
            names = [(name, 0) for each in node.names for name in (each.name, each.name.partition(".")[0])]
        else:
            inner = (f"{node.module or ''}.{each.name}".lstrip(".") for each in node.names)
            names = [(name, node.level) for name in (node.module or "", *inner)]
        return filter(None, (self._modules.imported(module, *each) for each in names))

    def _remaining(self, module: Module) -> Iterator[ast.stmt]:
        """The imports, and all else that runs when the module is imported."""
        deferred = set(self.deferred(module).values())
        for statement in module.tree.body:
            if isinstance(statement, ast.If) and _is_false_on_import(statement.test):
                yield from statement.orelse
            elif statement not in deferred or isinstance(statement, Import):
                yield statement

    def _acts(self, module: Module) -> bool:
        """Whether its top level may communicate, or use the state of another module."""
        if module not in self._is_eager:
            self._is_eager[module] = any(self._is_effect(module, node) for node in evaluated(self._remaining(module)))
        return self._is_eager[module]

    def _is_effect(self, module: Module, node: ast.AST) -> bool:
        if isinstance(node, ast.ImportFrom):
            return any(self._may_change(module, each) for _, each in imports_of(node))
        if isinstance(node, ast.Attribute) and f".{node.attr}" in COMMUNICATING:
            return True
        is_call = isinstance(node, ast.Call)
        path = dotted(node.func if isinstance(node, ast.Call) else node)
        if not path:
            return False
        mentions = self._mentions(module)
        # A module does nothing by being named, and no more does a class unless someone is given it to run.
        targets = [each for each in self._graph.resolve(mentions.top, path) if not isinstance(each, Module)]
        if not is_call and any(map(_is_class, targets)) and not any(map(may_communicate, mentions.of.values())):
            targets = [each for each in targets if not (_is_class(each) and each.module is module)]
        return self._library(module, path[0]) == "atexit" or not all(self._keeps_to(module, x) for x in targets)

    def _keeps_to(self, module: Module, target: Target) -> bool:
        """Whether all that it leads to is in this module, and does not communicate."""
        if (module, target) not in self._is_own:
            self._is_own[module, target] = all(
                not isinstance(each, Module)
                and each.module is module
                and (isinstance(each, Variable) or self._is_quiet(each))
                for each in self._graph.closure([target])
            )
        return self._is_own[module, target]

    def _is_quiet(self, code: Code) -> bool:
        uses_exit = any("atexit" in (path[0], self._library(code.module, path[0])) for path in code.paths)
        return not (uses_exit or may_communicate(code))

    def _may_change(self, module: Module, imported: Imported) -> bool:
        source = self._modules.imported(module, imported.module, imported.level) if imported.member else None
        return source is not None and imported.member in self._mentions(source).rebound

    def _deferred_by(self, module: Module, statement: ast.stmt) -> list[str]:
        names: list[str] = []
        match statement:
            case ast.Import() | ast.ImportFrom():
                names = [name for name, each in imports_of(statement) if not self._may_change(module, each)]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if self._is_inert(module, statement):
                names = [statement.name]
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
                assert statement.value
                has_call = any(isinstance(each, ast.Call) for each in evaluated([statement.value]))
                if not has_call and not is_empty(statement.value) and self._is_steady(module, statement.value):
                    names = [name]
        probed = self._mentions(module).top.probed
        return [name for name in names if name != "*" and name not in probed and self._is_bound_once(module, name)]

    def _is_bound_once(self, module: Module, name: str) -> bool:
        mentions = self._mentions(module)
        bindings = mentions.top.bindings.get(name, [])
        is_one_import = all(isinstance(each, Imported) and each == bindings[0] for each in bindings)
        return (len(bindings) == 1 or is_one_import) and name not in mentions.rebound

    def _is_inert(self, module: Module, statement: ast.stmt, cls: Code | None = None) -> bool:
        """Whether a definition, or a statement in the body of a class, does nothing but bind its name."""
        values: list[ast.expr] = []
        decorators = applied_decorators(statement) if isinstance(statement, Definition | ast.ClassDef) else []
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                values = defaults_of(statement)
            case ast.ClassDef():
                if not all(self._is_inert(module, x, self._mentions(module).of[statement]) for x in statement.body):
                    return False
                values = [*statement.bases, *(each.value for each in statement.keywords)]
            case ast.Assign(targets=[ast.Name()]) | ast.AnnAssign(target=ast.Name()) | ast.Expr(value=ast.Constant()):
                values = [statement.value] if statement.value else []
            case _:
                return isinstance(statement, ast.Pass)
        values += (each if isinstance(each, ast.Call) else ast.Call(each, [], []) for each in decorators)
        return all(self._is_steady(module, each, cls) for each in values)

    def _is_steady(self, module: Module, node: ast.expr | None, cls: Code | None = None) -> bool:
        """Whether an expression has no effect, and the same value whenever it is evaluated."""
        parts: list[ast.expr | None]
        match node:
            case None | ast.Constant():
                return True
            case ast.Name(id=name):
                return self._is_bound_once(module, name)
            case ast.Attribute() if path := dotted(node):
                targets = self._graph.resolve(self._mentions(module).top, path)
                return self._is_bound_once(module, path[0]) and not any(isinstance(x, Variable) for x in targets)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                parts = [*items]
            case ast.Dict() if None not in node.keys:
                parts = [*node.keys, *node.values]
            case ast.UnaryOp() | ast.BinOp():
                return not any(isinstance(each, ast.Name | ast.NamedExpr) for each in ast.walk(node))
            case ast.Subscript() if self._is_library(module, node.value, None):
                parts = [node.slice]
            case ast.Call() if self._is_library(module, node.func, cls):
                parts = [*node.args, *(each.value for each in node.keywords)]
                if any(self._names_variable(module, each) for each in parts if each):
                    return False
            case _:
                return False
        return all(self._is_steady(module, each, cls) for each in parts)

    def _names_variable(self, module: Module, node: ast.expr) -> bool:
        top, names = self._mentions(module).top, (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        return any(isinstance(each, Variable) for name in names for each in self._graph.resolve(top, [name]))

    def _is_library(self, module: Module, node: ast.expr, cls: Code | None) -> bool:
        """Whether it names something of a library that only makes a value, or a part of a property."""
        path = dotted(node)
        if not path or f".{path[-1]}" in COMMUNICATING:
            return False
        if cls and path[0] in cls.bindings:
            return path[-1] in ("setter", "getter", "deleter")
        is_own = bool(self._graph.resolve(self._mentions(module).top, path[:1]))
        return not is_own and self._library(module, path[0]) not in _ACTING

    def _library(self, module: Module, name: str) -> str:
        first, *_ = self._mentions(module).top.bindings.get(name, [None])
        return first.module.partition(".")[0] if isinstance(first, Imported) else name


def _is_class(target: Target) -> bool:
    return isinstance(target, Code) and isinstance(target.node, ast.ClassDef)


def _is_false_on_import(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[ast.Constant(value="__main__")]):
            return True
    return last_name(test) == "TYPE_CHECKING"
