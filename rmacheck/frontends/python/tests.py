"""Reports the tests of pytest and unittest, and builds a run of one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial

from rmacheck.api.mpi4py import METHODS
from rmacheck.frontends.python.context import Context
from rmacheck.frontends.python.expressions import loop_over
from rmacheck.frontends.python.fixtures import Hooks, Marks, as_fixture, fixtures_in, hooks_of, plugins_of
from rmacheck.frontends.python.harness import Harness, finish, invoke, required
from rmacheck.frontends.python.mentions import Code
from rmacheck.frontends.python.syntax import FIXTURE_DECORATORS, Definition, decorators_of, evaluated, last_name
from rmacheck.ir.clients import Fixture, Table, Test, Trial
from rmacheck.ir.expressions import Constant, Expression
from rmacheck.ir.program import Function

_OF_WINDOWS = frozenset(f".{name}" for name in METHODS["Win"])


class Tests:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._marks = Marks(harness.project)

    def is_case(self, cls: Code) -> bool:
        classes = (each.node for each in self._harness.graph.lineage(cls) if isinstance(each.node, ast.ClassDef))
        return cls.name.startswith("Test") or any(last_name(x).endswith("TestCase") for y in classes for x in y.bases)

    def shared_fixtures(self) -> list[Code]:
        """Those of the module and of its plugins, the outermost first."""
        project, module = self._harness.project, self._harness.module
        if "conftest" not in project.plugin_names(module.path):
            return []
        return [code for each in (*plugins_of(project, module), module) for code in fixtures_in(project, each)]

    @cached_property
    def _shared(self) -> list[Fixture]:
        return [self._fixture(code, {}) for code in self.shared_fixtures()]

    def all(self, is_script: bool) -> Iterator[Test]:
        """A test that several classes inherit is reported first for the last of them."""
        harness = self._harness
        for cls in filter(self.is_case, reversed(harness.classes)):
            methods = harness.methods(cls)
            own = [self._fixture(code, methods) for code in methods.values() if _is_fixture(code)]
            fixtures = [*self._shared, *self._hooks(cls, methods), *own]
            yield from (self._test(code, cls, methods, fixtures) for code in methods.values() if _is_test(code))
        functions = [*filter(_is_test, harness.top.inner)]
        fixtures = [*self._shared, *self._hooks(None, {})] if functions else []
        for code in functions:
            test = self._test(code, None, {}, fixtures)
            provided = {*(each.name for each in fixtures), *(name for table in test.tables for name in table.names)}
            if not is_script or not provided.isdisjoint(test.requests):  # else the script is what calls it
                yield test

    def _fixture(self, code: Code, siblings: Mapping[str, Code]) -> Fixture:
        return as_fixture(code, self._marks, self._uses_rma(code, siblings, self.shared_fixtures()))

    def _hooks(self, cls: Code | None, methods: Mapping[str, Code]) -> Iterator[Fixture]:
        functions = {each.name: each for each in self._harness.top.inner if isinstance(each.node, Definition)}
        for span, hooks in hooks_of(functions, methods if cls else None):
            uses_rma = any(self._uses_rma(each, methods, [], cls) for each in hooks.set_ups)
            yield Fixture(f"<{span.name}>", hooks, uses_rma, span=span, is_automatic=True)

    def _test(self, code: Code, cls: Code | None, methods: Mapping[str, Code], fixtures: Sequence[Fixture]) -> Test:
        marked = self._marked(code, cls)
        requests = [*(name for each in marked for name in self._marks.used_fixtures(each)), *required(code)]
        tables = [table for each in marked for table in self._marks.tables(each)]
        around = [x for each in fixtures for x in (each.code.set_ups if isinstance(each.code, Hooks) else [each.code])]
        uses_rma = self._uses_rma(code, methods, [each for each in around if isinstance(each, Code)], cls)
        return Test(code, uses_rma, requests, tables, fixtures, partial(self._build, code, cls))

    def _marked(self, code: Code, cls: Code | None) -> list[Code]:
        """Whose marks apply to a test."""
        return [code, *(self._harness.graph.lineage(cls) if cls else ()), self._harness.top]

    def _stop_if_skipped(self, context: Context, marked: Sequence[Code]) -> None:
        """Only if that is certain, as it is at a number of ranks that the test is not meant for."""
        checks = [context.intrinsic("has_fewer_ranks", Constant(n)) for n in map(self._marks.least_size, marked) if n]
        for name, skips in (pair for each in marked for pair in self._marks.conditions(each)):
            truth = context.intrinsic("truth", context.builder.call(context.location, name))
            checks.append(context.intrinsic("is_surely", truth, Constant(int(skips))))
        for check in checks:
            with context.when(check):
                context.fail()

    def _uses_rma(self, code: Code, siblings: Mapping[str, Code], around: list[Code], cls: Code | None = None) -> bool:
        """`around` is the code that may make the objects that it is given."""
        assert isinstance(code.node, Definition)
        harness = self._harness
        if any(each.calls for each in harness.through_self(code, siblings)):
            return True
        is_given_objects = bool(required(code))
        if not (is_given_objects and code.attributes & _OF_WINDOWS):
            # Where a file makes its own calls on windows, the names of methods are too common to go by.
            by_method = is_given_objects or not harness.project.window_calls(code.module.path)
            nodes = [node for node in evaluated(code.node.body) if by_method or isinstance(node, ast.Name)]
            if not harness.project.effects(code.module).reaches_rma(nodes):
                return False
        return harness.reaches_rma([code, *around], cls or code.owner)

    def _build(self, code: Code, cls: Code | None, trial: Trial) -> Function:
        harness = self._harness
        subject = code.node if code.module is harness.module or cls is None else cls.node
        context = harness.begin("test", subject, "<test>" + (f"{cls.name}." if cls else "") + code.name)
        for plugin in plugins_of(harness.project, harness.module) if self._shared else ():
            context.intrinsic("import", plugin.key)

        self._stop_if_skipped(context, self._marked(code, cls))
        all_rows = {each: context.builder.call(context.location, self._marks.values_of(each)) for each in trial.rows}

        # A name of the project that was not recognized as a fixture may still be one.
        plugins = (*plugins_of(harness.project, harness.module), harness.module)
        has_unread = any(_may_define_fixture(each, trial.unknown) for plugin in plugins for each in plugin.tree.body)

        def choose(tables: Sequence[Table], rows: Mapping[Table, Expression]) -> None:
            if not tables:
                with context.collecting():
                    case = context.intrinsic("instance", harness.class_value(context, cls)) if cls else context.none()
                    _Run(context, case, rows).run(code, trial, has_unread)
                return
            table, *rest = tables
            values = all_rows[table]
            if (row := trial.rows[table]) is None:
                loop_over(
                    context, values, lambda item: choose(rest, {**rows, table: item}), text=", ".join(table.names)
                )
            else:
                items = context.intrinsic("iterate", values)
                choose(rest, {**rows, table: context.intrinsic("item", items, Constant(row))})

        choose(list(trial.rows), {})
        return finish(context, subject)


class _Run:
    """Emits the set-up, the test and the tear-down."""

    def __init__(self, context: Context, case: Expression, rows: Mapping[Table, Expression]) -> None:
        self._context, self._case, self._rows = context, case, rows
        self._values: dict[Fixture, Expression] = {}
        self._tear_downs: list[Callable[[], object]] = []
        self._direct: dict[str, Expression] = {}
        self._indirect: dict[str, Expression] = {}
        for table, row in rows.items():
            for at, name in enumerate(table.names):
                value = context.intrinsic("getitem", row, Constant(at)) if len(table.names) > 1 else row
                (self._indirect if name in table.indirect else self._direct)[name] = value

    def run(self, test: Code, trial: Trial, has_unread: bool) -> None:
        for fixture, given in trial.fixtures.items():
            if isinstance(fixture.code, Hooks):
                self._hook(fixture.code)
            else:
                self._set_up(fixture, given)
        if has_unread:
            self._context.intrinsic("call", self._context.intrinsic("external", "pytest.getfixturevalue"), "")
        self._call(test, trial.given, None)
        for tear_down in reversed(self._tear_downs):
            tear_down()

    def _hook(self, hooks: Hooks) -> None:
        context = self._context
        owner = self._case if hooks.is_in_class else context.intrinsic("module", context.module.key)
        for each in hooks.set_ups:
            invoke(context, owner, each.name)
        self._tear_downs += (partial(invoke, context, owner, name) for name in reversed(hooks.tear_downs))

    def _set_up(self, fixture: Fixture, given: Mapping[str, Fixture]) -> None:
        assert isinstance(fixture.code, Code)
        own_row = self._rows.get(fixture.table) if fixture.table else None
        value = self._call(fixture.code, given, self._indirect.get(fixture.name, own_row))
        if fixture.code.has_yield:
            self._tear_downs.append(partial(self._context.intrinsic, "leave", value))
            value = self._context.intrinsic("enter", value)
        self._values[fixture] = value

    def _call(self, code: Code, given: Mapping[str, Fixture], parameter: Expression | None) -> Expression:
        context = self._context
        known = self._direct | {name: self._values[each] for name, each in given.items() if each in self._values}
        if "request" in required(code):
            finalizers = context.intrinsic("finalizers")
            self._tear_downs.append(partial(context.intrinsic, "leave", finalizers))
            known["request"] = context.intrinsic("request", finalizers, self._case, *filter(None, [parameter]))
        owner = self._case if code.owner else context.intrinsic("module", code.module.key)
        return invoke(context, owner, code.name, {name: known[name] for name in required(code) if name in known})


def _may_define_fixture(statement: ast.stmt, names: Collection[str]) -> bool:
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[_, *_]):
            return name in names
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call()):
            return name in names
    return False


def _is_fixture(code: Code) -> bool:
    return not FIXTURE_DECORATORS.isdisjoint(decorators_of(code.node))


def _is_test(code: Code) -> bool:
    return isinstance(code.node, Definition) and code.name.startswith("test") and not _is_fixture(code)
