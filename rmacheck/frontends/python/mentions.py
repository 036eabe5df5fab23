"""What each function, class and top level of a module names, found in one pass over its syntax tree."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from rmacheck.frontends.python.modules import Module
from rmacheck.frontends.python.syntax import (
    NAME_ERRORS,
    Callable,
    body_of,
    caught_by,
    children,
    decorators_of,
    dotted,
    evaluated,
    heading_of,
    last_name,
    parameters_of,
)

CALLBACK = "()"  # stands for every function that is passed around as a value
_IMPLICIT = (
    "__init__",
    "__new__",
    "__post_init__",
    "__del__",
    "__iter__",
    "__next__",
)  # naming the class may lead here


class Imported(NamedTuple):
    module: str
    level: int = 0
    member: str = ""


@dataclass(eq=False, slots=True)
class Code:
    """A function, a class or a top level, without the bodies of those that it defines."""

    node: Callable | ast.ClassDef | ast.Module
    module: Module
    parent: Code | None = None
    size: int = 0  # in nodes
    paths: set[tuple[str, ...]] = field(default_factory=set)  # the dotted names that it reads
    attributes: set[str] = field(default_factory=set)  # each as `.name`, also those that its syntax implies
    names: set[str] = field(default_factory=set)  # what `Mentions.names_in` gives for all its nodes
    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    globals: set[str] = field(default_factory=set)  # those that it declares
    passed: set[str] = field(default_factory=set)  # the names that it gives to calls
    caught: set[str] = field(default_factory=set)  # the errors that it has handlers for
    probed: set[str] = field(default_factory=set)  # the names that it reads to see whether they are bound
    inner: list[Code] = field(default_factory=list)
    calls: list[ast.Call] = field(default_factory=list)  # on windows
    has_raise: bool = False
    has_yield: bool = False
    changes_outer: bool = False  # it assigns a variable of another scope, or an attribute of one

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "")

    @property
    def outermost(self) -> Code:
        """Itself, unless it lies within a function."""
        outer = self.parent.outermost if self.parent else self
        return outer if isinstance(outer.node, Callable) else self

    @property
    def weight(self) -> int:
        """Its size, so coarsely that few edits change it."""
        return 3 << self.size.bit_length() >> 2

    @property
    def summary(self) -> str:
        """All that counts of code which is not lowered."""
        bound = {repr((name, x.name if isinstance(x, Code) else x)) for name, xs in self.bindings.items() for x in xs}
        names = map(sorted, (map(".".join, self.paths), self.names, self.globals, self.passed, bound))
        handled = sorted(self.caught), sorted(self.probed)
        calls = [last_name(each.func) for each in self.calls]
        flags = self.has_raise, self.has_yield, self.changes_outer
        return repr((self.name, *names, *handled, calls, self.weight, *flags))

    @property
    def owner(self) -> Code | None:
        """The class whose body defines it."""
        return self.parent if self.parent and isinstance(self.parent.node, ast.ClassDef) else None


Binding: TypeAlias = Code | Imported | None  # None is any other value


class Mentions:
    """A name is `f` where it stands alone, and `.f` as an attribute."""

    def __init__(self, module: Module, window_calls: Collection[ast.Call]) -> None:
        self.sites = {call.func for call in window_calls}
        self.of: dict[ast.AST, Code] = {}
        self.rebound: set[str] = set()  # the globals that functions declare
        self._variables: dict[ast.AST, tuple[str, ...]] = {}
        self.top = Code(module.tree, module)
        pending = [self.top]
        for code in pending:
            self.of[code.node] = code
            self._read(code)
            pending += code.inner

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

    @cached_property
    def caught(self) -> frozenset[str]:
        return frozenset(name for code in self.of.values() for name in code.caught)

    @cached_property
    def probed(self) -> frozenset[str]:
        return frozenset(name for code in self.of.values() for name in code.probed if not hasattr(builtins, name))

    @cached_property
    def users(self) -> dict[str, set[str]]:
        """For each name, those by which the code that mentions it is called."""
        users: dict[str, set[str]] = defaultdict(set)
        for code in self.of.values():
            if isinstance(code.node, ast.ClassDef):
                for base in code.node.bases:
                    users[last_name(base)] |= {code.node.name, f".{code.node.name}"}
            elif own := names_of(code):
                for name in code.names:
                    users[name].update(own)
            for alias, bindings in code.bindings.items():
                for each in bindings:
                    if isinstance(each, Imported) and each.member not in ("", alias):
                        users[each.member].add(alias)
            for name in code.passed:
                users[name].add(CALLBACK)
        return users

    def _read(self, code: Code) -> None:
        node = code.node
        pending = [*node.bases, *node.keywords, *node.body] if isinstance(node, ast.ClassDef) else body_of(node)
        loads: list[ast.Name] = []
        arguments: list[ast.expr] = []
        callees: set[ast.AST] = set()
        within: set[ast.AST] = set()  # the parts of a dotted name
        stored: set[str] = set()  # the variables whose attributes it assigns
        for each in pending:
            if type(each) is ast.Name and type(each.ctx) is ast.Load:
                loads.append(each)
            elif type(each) is ast.Attribute:
                code.attributes.add(f".{each.attr}")
                if each not in within and (path := dotted(each)):
                    code.paths.add(path)
                    stored.update(() if type(each.ctx) is ast.Load else path[:1])
                within.add(each.value)
                pending.append(each.value)
            elif type(each) is ast.Call:
                callees.add(each.func)
                code.calls += [each] if each.func in self.sites else ()
                arguments += (*each.args, *(keyword.value for keyword in each.keywords))
                if last_name(each.func) == "getattr":
                    code.attributes.update(f".{x.value!s}" for x in each.args[1:2] if isinstance(x, ast.Constant))
                pending += children(each)
            elif type(each) is not ast.Constant:
                pending += self._read_other(code, each)
        code.size = len(pending)
        code.paths.update((last_name(name),) for name in loads if name not in within)
        code.names |= code.attributes
        if isinstance(node, Callable):
            self._read_variables(code, loads, callees)
            code.changes_outer |= not stored <= code.bindings.keys()
        code.passed.update(name for each in arguments for name in self.names_in(each))

    def _read_other(self, code: Code, node: ast.AST) -> Iterable[ast.AST]:
        """Returns the parts that run with it."""
        if type(node) in _TELLING:
            match node:
                case ast.Name():
                    code.bindings[node.id].append(None)
                case ast.Subscript() | ast.With():
                    code.attributes.update(self.names_in(node))
                case ast.Lambda():
                    code.inner.append(Code(node, code.module, code))
                    return heading_of(node)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    code.inner.append(Code(node, code.module, code))
                    code.bindings[node.name].append(code.inner[-1])
                    return node.decorator_list if isinstance(node, ast.ClassDef) else heading_of(node)
                case ast.Import() | ast.ImportFrom():
                    for name, imported in imports_of(node):
                        code.bindings[name].append(imported)
                case ast.Global() | ast.Nonlocal():
                    code.changes_outer = True
                    code.globals.update(node.names if isinstance(node, ast.Global) else ())
                    self.rebound |= code.globals
                case ast.Try():
                    code.caught |= (caught := caught_by(node))
                    tried = evaluated(node.body if caught & NAME_ERRORS else ())
                    code.probed.update(each.id for each in tried if isinstance(each, ast.Name))
                case ast.Raise():
                    code.has_raise = True
                case ast.Yield() | ast.YieldFrom():
                    code.has_yield = True
                case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                    code.bindings[name].append(None)
        return children(node)

    def _read_variables(self, code: Code, loads: list[ast.Name], callees: set[ast.AST]) -> None:
        assert isinstance(code.node, Callable)
        for parameter in parameters_of(code.node):
            code.bindings[parameter.arg].append(None)
        variables = {name for name, bindings in code.bindings.items() if None in bindings}
        for name in loads:
            if name.id not in variables:
                code.names.add(name.id)
            elif name in callees:
                self._variables[name] = (CALLBACK,)
                code.names.add(CALLBACK)
            else:
                self._variables[name] = ()


_TELLING = frozenset(
    {
        *(ast.Name, ast.Subscript, ast.With, ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
        *(ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.Raise, ast.Yield, ast.YieldFrom),
        *(ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.Try),
    }
)


def imports_of(node: ast.Import | ast.ImportFrom) -> list[tuple[str, Imported]]:
    """Each name that it binds, which may be `*`, with what that stands for."""
    if isinstance(node, ast.ImportFrom):
        return [(each.asname or each.name, Imported(node.module or "", node.level, each.name)) for each in node.names]
    modules = ((each.asname, each.name if each.asname else each.name.partition(".")[0]) for each in node.names)
    return [(alias or module, Imported(module)) for alias, module in modules]


def names_of(code: Code) -> tuple[str, ...]:
    """The names by which other code can call a function."""
    if isinstance(code.node, ast.Lambda):
        return (CALLBACK,)
    if isinstance(code.node, ast.Module | ast.ClassDef):
        return ()
    name, owner = code.node.name, code.owner and code.owner.node
    if not isinstance(owner, ast.ClassDef):
        return f".{name}", name
    if name in _IMPLICIT:
        return f".{name}", owner.name, f".{owner.name}"
    return (f".{name}", CALLBACK) if name == "__call__" else (f".{name}",)


def is_generator(code: Code) -> bool:
    return code.name == "__next__" or (code.has_yield and "contextmanager" not in decorators_of(code.node))


def runs_unnamed(code: Code) -> bool:
    return is_generator(code) or (
        code.name.startswith("__") and code.name.endswith("__") and code.name not in _IMPLICIT
    )
