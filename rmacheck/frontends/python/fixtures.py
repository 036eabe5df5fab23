"""Reads what surrounds a test: pytest's fixtures and marks, and the set-up hooks that it shares with unittest."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rmacheck.frontends.python.expressions import evaluate
from rmacheck.frontends.python.harness import required
from rmacheck.frontends.python.mentions import Code, Imported
from rmacheck.frontends.python.modules import Module
from rmacheck.frontends.python.project import Project
from rmacheck.frontends.python.scopes import Scope
from rmacheck.frontends.python.syntax import FIXTURE_DECORATORS, Definition, called_name, decorators_of, last_name, walk
from rmacheck.ir.clients import Fixture, Span, Table
from rmacheck.ir.instructions import Return
from rmacheck.model.location import Location

_OF_MODULES = {Span.MODULE: ("setUpModule setup_module", "tearDownModule teardown_module")}
_OF_FUNCTIONS = {Span.FUNCTION: ("setup_function", "teardown_function")}
_OF_CLASSES = {
    Span.CLASS: ("setUpClass setup_class", "tearDownClass teardown_class"),
    Span.FUNCTION: ("setup_method", "teardown_method"),
    Span.CALL: ("setUp", "tearDown doCleanups"),
}
_SKIPS = {"skipif": True, "skipIf": True, "skipUnless": False}


class Hooks(NamedTuple):
    """They act as one automatic fixture."""

    set_ups: tuple[Code, ...]
    tear_downs: tuple[str, ...]
    is_in_class: bool


def hooks_of(functions: Mapping[str, Code], methods: Mapping[str, Code] | None) -> Iterator[tuple[Span, Hooks]]:
    """For a test of a module, or of a class with these methods."""
    for kinds, known in (
        (_OF_MODULES, functions),
        (_OF_FUNCTIONS, functions) if methods is None else (_OF_CLASSES, methods),
    ):
        for span, (before, after) in kinds.items():
            set_ups = tuple(known[name] for name in before.split() if name in known)
            tear_downs = tuple(name for name in after.split() if name in known or name == "doCleanups")
            yield span, Hooks(set_ups, tear_downs, known is methods)


def plugins_of(project: Project, module: Module) -> list[Module]:
    """The modules whose fixtures its tests can see, the outermost first."""
    conftests = [*filter(None, map(project.modules.at, project.modules.conftests(module.path)))]
    lists = ((each, value) for each in (*conftests, module) for value in _assigned(each.tree, "pytest_plugins"))
    named = (project.modules.imported(each, name) for each, value in lists for name in _strings(value))
    return [*filter(None, named), *conftests]


def fixtures_in(project: Project, module: Module, seen: tuple[Module, ...] = ()) -> Iterator[Code]:
    """Those that it imports, and those that it defines."""
    top = project.mentions(module).top
    for name, bindings in top.bindings.items():
        for each in bindings if name == "*" else ():
            source = project.modules.imported(module, each.module, each.level) if isinstance(each, Imported) else None
            yield from fixtures_in(project, source, (*seen, module)) if source and source not in seen else ()
        for code in project.graph.resolve(top, [name]):
            if isinstance(code, Code) and isinstance(code.node, Definition):
                yield from [code] if FIXTURE_DECORATORS & decorators_of(code.node) else ()


def as_fixture(code: Code, marks: Marks, uses_rma: bool) -> Fixture:
    assert isinstance(code.node, Definition)
    calls = (each for each in code.node.decorator_list if called_name(each) in FIXTURE_DECORATORS)
    options = {keyword.arg: keyword.value for call in calls if isinstance(call, ast.Call) for keyword in call.keywords}
    name, *_ = *_strings(options.get("name")), code.name
    span, *_ = *_strings(options.get("scope")), "function"
    return Fixture(
        name,
        code,
        uses_rma,
        required(code),
        marks.table(code.module, options["params"], [], []) if "params" in options else None,
        Span.__members__.get(span.upper(), Span.FUNCTION),
        _is_true(options.get("autouse")),
    )


class Marks:
    """Those of a test, a class or a module."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._sources: dict[Table, tuple[Module, ast.expr]] = {}

    def used_fixtures(self, code: Code) -> list[str]:
        return [name for call in _marks(code, "usefixtures") for each in call.args for name in _strings(each)]

    def tables(self, code: Code) -> Iterator[Table]:
        for call in _marks(code, "parametrize"):
            given = dict(zip(("argnames", "argvalues", "indirect"), call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            names = [name for each in _strings(given.get("argnames")) for name in each.replace(",", " ").split()]
            if names and "argvalues" in given:
                indirect = names if _is_true(given.get("indirect")) else _strings(given.get("indirect"))
                # Unless one string names it, even a single parameter takes its value from a tuple.
                is_wrapped = len(names) == 1 and not isinstance(given["argnames"], ast.Constant)
                yield self.table(code.module, given["argvalues"], names + [""] * is_wrapped, indirect)

    def table(self, module: Module, values: ast.expr, names: list[str], indirect: list[str]) -> Table:
        literal, rows = _named_value(module, values), None
        if isinstance(literal, ast.List | ast.Tuple) and not any(isinstance(x, ast.Starred) for x in literal.elts):
            rows = [at for at, row in enumerate(literal.elts) if not _is_meant_to_fail(row)]
        table = Table(names, rows, indirect)
        self._sources[table] = module, values
        return table

    def values_of(self, table: Table) -> str:
        """The name of a function that returns its rows."""
        return self._function_for(*self._sources[table])

    def conditions(self, code: Code) -> Iterator[tuple[str, bool]]:
        """For each that decides whether it is skipped, the name of a function that gives it, and the skipping truth."""
        for kind, skips in _SKIPS.items():
            tests = (
                each for call in _marks(code, kind) for each in call.args[:1] if not isinstance(each, ast.Constant)
            )
            yield from ((self._function_for(code.module, test), skips) for test in tests)

    def least_size(self, code: Code) -> int:
        """As pytest-mpi's mark states it."""
        sizes = (each.value for call in _marks(code, "mpi") for each in call.keywords if each.arg == "min_size")
        return max((x.value for x in sizes if isinstance(x, ast.Constant) and isinstance(x.value, int)), default=0)

    def _function_for(self, module: Module, values: ast.expr) -> str:
        name = f"{module.key}:<mark>{values.lineno}#{values.col_offset}"
        if self._project.function(name) is None and (scopes := self._project.scopes(module.key)):
            context = self._project.context(Scope(ast.Module([], []), name, locals=scopes.top.locals), scopes)
            context.builder.location = Location(module.path, 1)
            context.builder.terminate(Return(context.location, evaluate(context, values)))
            self._project.add(context.builder.finish(context.location, is_library=True))
        return name


def _marks(code: Code, kind: str) -> Iterator[ast.Call]:
    marks = [*getattr(code.node, "decorator_list", ())]
    if isinstance(code.node, ast.Module | ast.ClassDef) and "pytestmark" in code.bindings:
        marks += (each for value in _assigned(code.node, "pytestmark") for each in getattr(value, "elts", [value]))
    for mark in (_named_value(code.module, each) for each in marks):
        if isinstance(mark, ast.Call) and called_name(mark) == kind:
            yield mark


def _assigned(scope: ast.Module | ast.ClassDef, name: str) -> list[ast.expr]:
    return [each.value for each in scope.body if isinstance(each, ast.Assign) and last_name(each.targets[0]) == name]


def _named_value(module: Module, node: ast.expr) -> ast.expr:
    """The value of a global that is assigned once, in place of its name."""
    values = _assigned(module.tree, node.id) if isinstance(node, ast.Name) else []
    return values[0] if len(values) == 1 else node


def _strings(node: ast.expr | None) -> list[str]:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return [each.value for each in items if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def _is_true(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is True


def _is_meant_to_fail(row: ast.expr) -> bool:
    """It is marked so, or it brings the `raises` that the test enters."""
    return any(last_name(each) in ("xfail", "skip", "raises") for each in walk(row))
