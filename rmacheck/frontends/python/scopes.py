"""Which variable each name of a module means."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rmacheck.frontends.python.mentions import Code, Mentions
from rmacheck.frontends.python.syntax import Callable, Definition, body_of, evaluated, is_empty, parameters_of, walk

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_BINDING = ast.Name | ast.alias | ast.ExceptHandler | ast.MatchAs | ast.MatchStar | Definition | ast.ClassDef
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
    has_walrus: bool = False

    def holder_of(self, name: str) -> Scope | None:
        """The scope that has this variable; None if it is global."""
        scope: Scope | None = self
        while scope and name not in scope.locals:
            scope = None if name in scope.declared_global else scope.parent
        return scope


class Scopes:
    """The variables of a function of the top level, and all scopes within it, are worked out when first needed."""

    def __init__(self, mentions: Mentions) -> None:
        self.module = module = mentions.top.module
        self.mentions = mentions
        self.globals: set[str] = set()
        self.variables: set[str] = set()  # the globals that functions assign, or that start out empty
        self.class_names: dict[ast.ClassDef, str] = {}
        self.of: dict[ast.AST, Scope] = {}
        self._named: dict[str, Scope] = {}
        self._unread: set[Scope] = set()
        self._taken: set[str] = set()
        self.top = Scope(module.tree, f"{module.key}:{TOP_LEVEL}")
        self._add(self.top)
        for code in mentions.of.values() if mentions.rebound else ():
            self.variables |= code.globals & code.bindings.keys()
        self.globals |= self.variables

    def named(self, name: str) -> Scope | None:
        """A nested function is known once that around it has been asked for."""
        if (scope := self._named.get(name)) in self._unread:
            assert scope
            self._unread.remove(scope)
            self._read(scope)
        return scope

    def at(self, code: Code) -> Scope:
        if code.node not in self.of:
            self.around(code)
        return self.named(self.of[code.node].name) or self.top

    def around(self, code: Code) -> Scope:
        """The scope in which a function or class is defined."""
        assert code.parent
        return self.around(code.parent) if code.owner else self.at(code.parent)

    def _add(self, scope: Scope) -> None:
        self.of[scope.node] = self._named[scope.name] = scope
        scope.is_generator = self.mentions.of[scope.node].has_yield
        if scope.parent is self.top and isinstance(scope.node, Definition):
            self._unread.add(scope)
        else:
            self._read(scope)

    def _read(self, scope: Scope) -> None:
        nodes = list(evaluated(body_of(scope.node)))
        for node in nodes:
            if isinstance(node, _Comprehension):
                _keep_apart(node)
        scope.has_walrus = ast.NamedExpr in map(type, nodes)
        self._bind(scope, nodes)
        if scope.parent and (scope.parent is not self.top or isinstance(scope.node, ast.Lambda)):
            for node in nodes:
                if isinstance(node, ast.Name):
                    _capture(scope, node.id)
        self._add_inner(
            self.mentions.of[scope.node], scope, f"{scope.name}." if scope.parent else f"{self.module.key}:"
        )

    def _add_inner(self, code: Code, scope: Scope, prefix: str) -> None:
        owner = code.node if isinstance(code.node, ast.ClassDef) else None
        for inner in code.inner:
            node = inner.node
            assert not isinstance(node, ast.Module)
            name = prefix + ("<lambda>" if isinstance(node, ast.Lambda) else node.name)
            if name in self._taken:
                name += f"#{node.lineno}#{node.col_offset}"
            self._taken.add(name)
            if isinstance(node, ast.ClassDef):
                self.class_names[node] = name
                self._add_inner(inner, scope, f"{name}.")
            else:
                self._add(Scope(node, name, scope, owner))

    def _bind(self, scope: Scope, nodes: list[ast.AST]) -> None:
        code = self.mentions.of[scope.node]
        stores = [node for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)]
        in_comprehensions = {node.id for node in stores if "." in node.id}
        if any(isinstance(inner.node, ast.ClassDef) for inner in code.inner):
            in_classes = {part for node in nodes if isinstance(node, ast.ClassDef) for part in evaluated(node.body)}
            nodes = [node for node in nodes if node not in in_classes]
        bindings = [(name, node) for node in nodes if isinstance(node, _BINDING) for name in bound_by(node)]
        names = {name for name, _ in bindings} | in_comprehensions
        if isinstance(scope.node, ast.Module):
            scope.locals = in_comprehensions
            self.globals |= names - scope.locals
            assignments = (node for node in scope.node.body if isinstance(node, ast.Assign | ast.AnnAssign))
            empty = (node for node in assignments if is_empty(node.value))
            self.variables |= {name for node in empty for part in walk(node) for name in bound_by(part)}
            self.variables &= self.globals
            return
        parameters = {parameter.arg for parameter in parameters_of(scope.node)}
        scope.declared_global = code.globals
        outer = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
        scope.locals = (names | parameters) - scope.declared_global - outer
        counting = set(_counting_targets(nodes))
        scope.counters = scope.locals - parameters - {name for name, node in bindings if node not in counting}
        scope.counters -= in_comprehensions | self.mentions.probed


def bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return [name]
        case ast.alias(name=imported, asname=alias) if imported != "*":
            return [alias or imported.partition(".")[0]]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
    return [node.name] if isinstance(node, Definition | ast.ClassDef) else []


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
    for node in (each for each in nodes if isinstance(each, ast.Assign | ast.AugAssign)):
        match node:
            case (
                ast.Assign(targets=[target], value=ast.Constant(value=int()))
                | ast.AugAssign(target=target, op=ast.Add() | ast.Sub(), value=ast.Constant(value=int()))
            ):
                yield target


def _keep_apart(comprehension: _Comprehension) -> None:
    """Rename a comprehension's variables, so that they can be locals of the scope around it."""
    targets = (part for loop in comprehension.generators for part in walk(loop.target))
    names = {part.id for part in targets if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    outside = set(walk(comprehension.generators[0].iter))
    suffix = f".{comprehension.lineno}.{comprehension.col_offset}"
    for node in walk(comprehension):
        if isinstance(node, ast.Name) and node.id in names and node not in outside:
            node.id += suffix
        elif isinstance(node, ast.arg) and node.arg in names and node not in outside:
            node.arg += suffix
