"""Which variable each name of a module means."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rmacheck.frontends.python.modules import Module
from rmacheck.frontends.python.syntax import Callable, Definition, body_of, evaluated, parameters_of

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
TOP_LEVEL = "<module>"


@dataclass(eq=False)
class Scope:
    """A function, or a module's top level. Class bodies and comprehensions run within the scope around them."""

    node: Callable | ast.Module
    name: str  # of its function in the IR
    parent: Scope | None = None
    owner: ast.ClassDef | None = None  # the class whose body defines it
    locals: set[str] = field(default_factory=set)
    free: list[str] = field(default_factory=list)  # locals of enclosing scopes that it or its children use
    captured: set[str] = field(default_factory=set)
    declared_global: set[str] = field(default_factory=set)
    counters: set[str] = field(default_factory=set)  # locals that are only ever given or stepped by literal integers
    is_generator: bool = False

    def holder_of(self, name: str) -> Scope | None:
        """The scope that has this variable; None if it is global."""
        scope: Scope | None = self
        while scope and name not in scope.locals:
            scope = None if name in scope.declared_global else scope.parent
        return scope


class Scopes:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.globals: set[str] = set()
        self.variables: set[str] = set()  # the globals that functions assign, or that start out empty
        self.class_names: dict[ast.ClassDef, str] = {}
        self.of: dict[ast.AST, Scope] = {}
        self._taken: set[str] = set()
        self.top = self._add(Scope(module.tree, f"{module.key}:{TOP_LEVEL}"), "")
        self.named = {scope.name: scope for scope in self.of.values()}

    def _add(self, scope: Scope, prefix: str) -> Scope:
        self.of[scope.node] = scope
        nodes = list(evaluated(body_of(scope.node)))
        for node in nodes:
            if isinstance(node, _Comprehension):
                _keep_apart(node)
        self._bind(scope, nodes)
        for node in nodes:
            if isinstance(node, ast.Name):
                _capture(scope, node.id)
        owners: dict[ast.AST, ast.ClassDef] = {}
        for node in nodes:
            owner = owners.get(node)
            path = f"{self.class_names[owner].partition(':')[2]}." if owner else prefix
            if isinstance(node, ast.ClassDef):
                self.class_names[node] = self._unique(path + node.name)
                owners |= dict.fromkeys(evaluated(node.body), node)
            elif isinstance(node, Callable):
                path += "<lambda>" if isinstance(node, ast.Lambda) else node.name
                self._add(Scope(node, self._unique(path), scope, owner), f"{path}.")
        return scope

    def _unique(self, path: str) -> str:
        name = f"{self.module.key}:{path}"
        if name in self._taken:
            name += f"#{len(self._taken)}"
        self._taken.add(name)
        return name

    def _bind(self, scope: Scope, nodes: list[ast.AST]) -> None:
        in_classes = {part for node in nodes if isinstance(node, ast.ClassDef) for part in evaluated(node.body)}
        bindings = [(name, node) for node in nodes for name in bound_by(node) if "." in name or node not in in_classes]
        names = {name for name, _ in bindings}
        scope.is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
        if isinstance(scope.node, ast.Module):
            scope.locals = {name for name in names if "." in name}
            self.globals |= names - scope.locals
            assignments = (node for node in scope.node.body if isinstance(node, ast.Assign | ast.AnnAssign))
            empty = (node for node in assignments if _is_empty(node.value))
            self.variables |= {name for node in empty for part in ast.walk(node) for name in bound_by(part)}
            self.variables &= self.globals
            return
        parameters = {parameter.arg for parameter in parameters_of(scope.node)}
        scope.declared_global = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        outer = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
        scope.locals = (names | parameters) - scope.declared_global - outer
        self.variables |= names & scope.declared_global
        self.globals |= self.variables
        counting = set(_counting_targets(nodes))
        scope.counters = scope.locals - parameters - {name for name, node in bindings if node not in counting}


def bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return [name]
        case ast.alias(name=imported, asname=alias) if imported != "*":
            return [alias or imported.partition(".")[0]]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
    return [node.name] if isinstance(node, Definition | ast.ClassDef) else []


def _is_empty(value: ast.expr | None) -> bool:
    match value:
        case ast.Constant(value=None) | ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Call(func=ast.Name(), args=[]):
            return True
    return False


def _capture(scope: Scope, name: str) -> None:
    holder = scope.holder_of(name)
    if holder is None or holder is scope:
        return
    holder.captured.add(name)
    user: Scope | None = scope
    while user and user is not holder:
        if name not in user.free:
            user.free.append(name)
        user = user.parent


def _counting_targets(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[target], value=ast.Constant(value=int()))
                | ast.AugAssign(target=target, op=ast.Add() | ast.Sub(), value=ast.Constant(value=int()))
            ):
                yield target


def _keep_apart(comprehension: _Comprehension) -> None:
    """Rename a comprehension's variables, so that they can be locals of the scope around it."""
    targets = (part for loop in comprehension.generators for part in ast.walk(loop.target))
    names = {part.id for part in targets if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    outside = set(ast.walk(comprehension.generators[0].iter))
    suffix = f".{comprehension.lineno}.{comprehension.col_offset}"
    for node in ast.walk(comprehension):
        if isinstance(node, ast.Name) and node.id in names and node not in outside:
            node.id += suffix
        elif isinstance(node, ast.arg) and node.arg in names and node not in outside:
            node.arg += suffix
