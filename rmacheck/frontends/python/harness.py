"""The functions that start an analysis: a script, a test, the life of a window's owner, or one function alone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from rmacheck.api.mpi4py import WINDOW_CONSTRUCTORS
from rmacheck.frontends.python.context import Context
from rmacheck.frontends.python.expressions import signature_of
from rmacheck.frontends.python.project import Project
from rmacheck.frontends.python.scopes import Scope, Scopes
from rmacheck.frontends.python.syntax import (
    Callable,
    Definition,
    body_of,
    called_name,
    decorators_of,
    evaluated,
    last_name,
)
from rmacheck.ir.expressions import Constant, Expression, FunctionName
from rmacheck.ir.instructions import Return
from rmacheck.ir.program import Function

_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")
_TEAR_DOWN = ("tearDown", "teardown_method", "doCleanups", "tearDownClass", "teardown_class")
_EPOCHS = {"Lock": "Unlock", "Lock_all": "Unlock_all", "Start": "Complete", "Post": "Wait"}
# A life gives all ranks the same arguments, which a parameter of such a name does not expect.
_TELLS_RANKS_APART = re.compile(r"rank|root|master|leader|owner|^(me|id)$|^(my|is_)")
_PASSIVE = frozenset({"Lock", "Unlock", "Lock_all", "Unlock_all", "Flush", "Flush_all", "Flush_local"})


class Harness:
    def __init__(self, project: Project, scopes: Scopes) -> None:
        self._project = project
        self._scopes = scopes
        self._effects = project.effects(scopes.module)
        self._sites = project.window_calls(scopes.module.path)
        self._run: set[Definition] = set()  # a test that several classes inherit runs in the last of them
        self._classes = {node.name: node for node in scopes.class_names}

    @cached_property
    def is_script(self) -> bool:
        tree = self._scopes.module.tree
        return self._effects.reaches_rma(tree.body) and (
            any(last_name(node) == "__name__" for node in evaluated(tree.body))
            or not self._project.is_imported(self._scopes.module)
        )

    def programs(self) -> Iterator[Function]:
        tree, is_script = self._scopes.module.tree, self.is_script
        if is_script:
            context = self._begin("script", tree, "<script>")
            context.location = self._scopes.module.location(tree.body[-1])
            context.intrinsic("exit", context.none())
            yield _finish(context, tree.body[-1])
        for node in reversed(self._scopes.class_names):
            if self._is_test_case(node):
                yield from self._tests(node)
            elif not is_script:
                yield from self._lives(node)
        for statement in tree.body:
            if isinstance(statement, Definition) and self._runs_by_itself(statement, is_script):
                context = self._begin("test" if statement.name.startswith("test") else "life", statement, "<call>")
                module = context.intrinsic("import", self._scopes.module.key)
                context.intrinsic("invoke", module, statement.name)
                context.intrinsic("collect", Constant(0), Constant(0))
                yield _finish(context, statement)

    def entries(self) -> Iterator[Function]:
        for node, scope in self._scopes.of.items():
            if not isinstance(scope.node, ast.Module) and self._is_entry(scope.node):
                context = self._begin("entry", node, f"<entry>{scope.name.partition(':')[2]}")
                function = FunctionName(scope.name), signature_of(context, scope.node), Constant(len(scope.free))
                result = context.intrinsic("entry", *function, *self._first_argument(context, scope))
                yield _finish(context, scope.node, result)

    def _is_entry(self, function: Callable) -> bool:
        if isinstance(function, Definition) and function.name.startswith("test"):
            return bool(self._window_methods(function, {}))
        return self._effects.reaches_rma(body_of(function))

    def _first_argument(self, context: Context, scope: Scope) -> list[Expression]:
        decorators = decorators_of(scope.node)
        if scope.owner is None or "staticmethod" in decorators:
            return []
        owner = context.intrinsic("class_named", self._scopes.class_names[scope.owner])
        return [owner if "classmethod" in decorators else context.intrinsic("instance_from_outside", owner)]

    def _begin(self, mode: str, node: ast.AST, title: str) -> Context:
        context = self._project.context(Scope(ast.Module([], []), f"{self._scopes.module.key}:{title}"), self._scopes)
        context.location = context.builder.location = self._scopes.module.location(node)
        context.intrinsic("begin", mode, self._scopes.module.key)
        return context

    def _lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """The class, and its bases in the same file."""
        lineage = [node]
        for each in lineage:
            bases = (self._classes.get(base.id) for base in each.bases if isinstance(base, ast.Name))
            lineage += [base for base in bases if base and base not in lineage]
        return lineage

    def _methods(self, node: ast.ClassDef) -> dict[str, Definition]:
        bodies = (item for each in reversed(self._lineage(node)) for item in each.body)
        return {item.name: item for item in bodies if isinstance(item, Definition)}

    def _is_test_case(self, node: ast.ClassDef) -> bool:
        bases = [last_name(base) for each in self._lineage(node) for base in each.bases]
        return node.name.startswith("Test") or any(base.endswith("TestCase") for base in bases)

    def _tests(self, node: ast.ClassDef) -> Iterator[Function]:
        methods = self._methods(node)
        tests = [name for name in methods if name.startswith("test")]
        chosen = [name for name in tests if methods[name] not in self._run and self._uses_rma(methods[name], methods)]
        set_ups = {methods[name] for name in _SET_UP if name in methods} - self._run
        if not chosen and any(self._uses_rma(each, methods) for each in set_ups):
            chosen = tests[:1]
        self._run |= {*set_ups, *(methods[name] for name in chosen)}
        for name in chosen:
            context = self._begin("test", methods[name], f"<test>{node.name}.{name}")
            case = context.intrinsic("instance", context.intrinsic("class_named", self._scopes.class_names[node]))
            for step in (*_SET_UP, name, *_TEAR_DOWN):
                context.intrinsic("invoke", case, step)
            _drop_all(context)
            yield _finish(context, methods[name])

    def _uses_rma(self, method: Definition, siblings: dict[str, Definition]) -> bool:
        """Of a test, only the names of functions and classes are followed: those of methods are too common."""
        nodes = [node for node in evaluated(method.body) if isinstance(node, ast.Name) or not self._sites]
        return bool(self._window_methods(method, siblings)) or self._effects.reaches_rma(nodes)

    def _runs_by_itself(self, function: Definition, is_script: bool) -> bool:
        """Whether all ranks can call it with nothing but a communicator: it is a test, or makes a window."""
        required = _required(function)
        if function.name.startswith("test"):
            return not required and not is_script and self._effects.reaches_rma(function.body)
        is_plain = not (is_script or function.decorator_list or self._scopes.of[function].is_generator)
        is_maker = bool(self._window_methods(function, {}) & WINDOW_CONSTRUCTORS)
        return is_plain and is_maker and all(_is_communicator(function, each) for each in required)

    def _window_methods(self, function: Definition, siblings: dict[str, Definition]) -> set[str]:
        """The methods of windows that it calls, by itself or through other methods of its class."""
        reached = [function]
        for each in reached:
            for node in evaluated(each.body):
                match node:
                    case ast.Attribute(value=ast.Name(id="self"), attr=name) if name in siblings:
                        reached += {siblings[name]} - set(reached)
        return {called_name(node) for each in reached for node in evaluated(each.body) if node in self._sites}

    def _lives(self, node: ast.ClassDef) -> Iterator[Function]:
        """Create and destroy an owner of windows, with each method between them that needs no other before it."""
        methods = self._methods(node)
        uses = {name: self._window_methods(method, methods) for name, method in methods.items()}
        if not (uses.pop("__init__", set()) | uses.get("__enter__", set())) & WINDOW_CONSTRUCTORS:
            return
        if "__init__" in methods and any(map(_TELLS_RANKS_APART.search, _required(methods["__init__"]))):
            return
        public = {name: used for name, used in uses.items() if used and not name.startswith("_")}
        frees = [name for name, used in uses.items() if used & {"Free", "free"}]
        enders = [name for name in frees if name in public] or [name for name in frees if name.startswith("__")][:1]
        others = {name: used for name, used in public.items() if name not in enders}
        is_managed = bool(uses.get("__enter__"))
        if is_managed:
            enders = ["__exit__"] if "__exit__" in frees else []
        is_stateless = not is_managed and all(map(_leaves_no_epoch, others.values()))
        passive = [name for name, used in others.items() if is_stateless and used & _PASSIVE]
        for use in (None, *(name for name in passive if not self._is_collective(methods[name]))):
            context = self._begin("life", node, f"<life>{node.name}" + (f".{use}" if use else ""))
            owner = context.intrinsic("invoke", context.intrinsic("class_named", self._scopes.class_names[node]), "")
            context.intrinsic("invoke", owner, "__enter__" if is_managed else "__post_init__")
            if use:
                with context.when(context.intrinsic("is_last_rank")):
                    context.intrinsic("invoke", owner, use)
            elif len(enders) == 1 and is_stateless | is_managed | (not others):
                if enders != ["__del__"]:
                    context.intrinsic("invoke", owner, enders[0])
                _drop_all(context)
            yield _finish(context, node)

    def _is_collective(self, method: Definition) -> bool:
        calls = (node for node in evaluated(method.body) if isinstance(node, ast.Call) and node not in self._sites)
        return self._effects.communicates(call.func for call in calls)


def _required(function: Definition) -> list[str]:
    given = function.args
    return [each.arg for each in (*given.posonlyargs, *given.args)][: -len(given.defaults) or None]


def _leaves_no_epoch(used: set[str]) -> bool:
    return "Fence" not in used and all((opener in used) == (closer in used) for opener, closer in _EPOCHS.items())


def _is_communicator(function: Definition, name: str) -> bool:
    """Whether a parameter is what the function makes its window on."""
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
    makers = [call for call in calls if called_name(call) in WINDOW_CONSTRUCTORS]
    given = [keyword.value for call in makers for keyword in call.keywords if keyword.arg == "comm"]
    given += [call.args[3] for call in makers if len(call.args) > 3]
    return name in map(last_name, given)


def _drop_all(context: Context) -> None:
    context.intrinsic("collect", Constant(0), Constant(context.builder.new_temp().index))


def _finish(context: Context, subject: ast.stmt | ast.expr, result: Expression | None = None) -> Function:
    """It spans the lines of its subject, whose calls it is there to reach."""
    context.builder.terminate(Return(context.location._replace(line=subject.end_lineno or 1), result))
    return context.builder.finish(context.location, is_library=True)
