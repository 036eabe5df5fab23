"""All Python files of a scan as one program, whose functions are lowered when first needed."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, partial

from rmacheck.analysis.mentions import above, distances
from rmacheck.frontends.limits import too_far
from rmacheck.frontends.python import sites
from rmacheck.frontends.python.call_graph import CallGraph
from rmacheck.frontends.python.context import Context
from rmacheck.frontends.python.deferral import Deferral
from rmacheck.frontends.python.effects import Effects, Names
from rmacheck.frontends.python.failures import await_errors
from rmacheck.frontends.python.footprints import lower_footprint
from rmacheck.frontends.python.mentions import Code, Mentions
from rmacheck.frontends.python.modules import Module, Modules
from rmacheck.frontends.python.scopes import Scope, Scopes
from rmacheck.frontends.python.statements import lower_deferred, lower_function
from rmacheck.ir.awaiting import split_awaiting
from rmacheck.ir.expressions import DYNAMIC
from rmacheck.ir.program import Function, GlobalVariable, Variable
from rmacheck.model.memory import Storage

_PLUGINS = re.compile(r"^pytest_plugins\b.*?=\s*([\[(][^\])]*|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import[ \t]*(?:\([^)]*\)|.*)", re.MULTILINE)


class Project:
    """Names are a module's key, a colon, and a qualified name within it.

    After that, `<awaiting A B>` asks for the form of a function that tests for these errors.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self.modules = Modules(paths)
        self.graph = CallGraph(self.modules, self.mentions)
        self.deferral = Deferral(self.modules, self.graph, self.mentions)
        self.used: set[Code] = set()  # the outermost functions that the analysis of the current file has read
        self._names: dict[frozenset[str], Names] = {}
        self._window_calls: dict[str, dict[ast.Call, None]] = {}
        self._scopes: dict[str, Scopes | None] = {}
        self._mentions: dict[Module, Mentions] = {}
        self._effects: dict[Module, Effects] = {}
        self._functions: dict[str, Function | None] = {}
        self._variables: dict[str, GlobalVariable] = {}

    def window_calls(self, path: str) -> dict[ast.Call, None]:
        """An ordered set."""
        if path not in self._window_calls:
            module = self.modules.at(path) if sites.MAY_HOLD_CALL.search(self.modules.text(path)) else None
            self._window_calls[path] = dict.fromkeys(sites.window_calls(module.tree) if module else ())
        return self._window_calls[path]

    @cached_property
    def near_rma(self) -> set[str]:
        """The files with RMA calls, and those that may import them, however indirectly."""
        return self._with_importers(self._with_rma)

    @cached_property
    def too_far(self) -> set[str]:
        """Of those, the indirect importers from the distance at which they become too many."""
        found = distances(self._with_rma, self._importers)
        callers = {path: distance for path, distance in found.items() if distance}
        return too_far(callers, lambda path: len(self.modules.text(path)))

    @cached_property
    def _with_rma(self) -> set[str]:
        return {path for path in self.modules.keys if self.window_calls(path)}

    @cached_property
    def _near_mpi(self) -> set[str]:
        return self._with_importers(self._with_rma | {p for p in self.modules.keys if "MPI" in self.modules.text(p)})

    def effects(self, module: Module) -> Effects:
        if module not in self._effects:
            self._effects[module] = Effects(self.mentions(module), partial(self._names_around, module))
        return self._effects[module]

    def _names_around(self, module: Module) -> Names:
        paths = frozenset(above([module.path], lambda fresh: self._imported_by(fresh) & self._near_mpi))
        if paths not in self._names:
            imported = filter(None, map(self.modules.at, paths - {module.path}))
            self._names[paths] = Names([self.mentions(each) for each in (module, *imported)])
        return self._names[paths]

    def mentions(self, module: Module) -> Mentions:
        if module not in self._mentions:
            self._mentions[module] = Mentions(module, self._calls_in(module))
        return self._mentions[module]

    def _calls_in(self, module: Module) -> Collection[ast.Call]:
        return self.window_calls(module.path) if module.tree.body else ()

    def is_imported(self, module: Module) -> bool:
        return any(self._name(module.path) in names for path, names in self._imports.items() if path != module.path)

    @cached_property
    def _imports(self) -> dict[str, set[str]]:
        """Every word in each file's imports."""
        lines = {path: " ".join(_IMPORT.findall(self.modules.text(path))) for path in self.modules.keys}
        return {path: {*re.findall(r"\w+", text), *self.plugin_names(path)} for path, text in lines.items()}

    def surface(self, path: str) -> str:
        """All that is taken from a file without parsing it."""
        text = self.modules.text(path)
        return repr((sorted(self._imports[path]), "MPI" in text, bool(self.window_calls(path))))

    def plugin_names(self, path: str) -> list[str]:
        """The words that name the modules which pytest imports for a file."""
        text = self.modules.text(path)
        listed = re.findall(r"\w+", " ".join(_PLUGINS.findall(text))) if "pytest_plugins" in text else []
        return [*listed, *(["conftest"] if "def test" in text else [])]

    def _name(self, path: str) -> str:
        return self.modules.keys[path].rpartition("/")[2]

    def _imported_by(self, paths: set[str]) -> set[str]:
        words = {word for path in paths for word in self._imports.get(path, ())}
        return {path for word in words & self.by_name.keys() for path in self.by_name[word]}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.modules.keys:
            paths[self._name(path)].append(path)
        return paths

    def _with_importers(self, start: set[str]) -> set[str]:
        return above(start, self._importers)

    def _importers(self, paths: set[str]) -> set[str]:
        names = set(map(self._name, paths))
        return {path for path, words in self._imports.items() if words & names}

    def scopes(self, key: str) -> Scopes | None:
        if key not in self._scopes:
            module = self.modules.named(key)
            self._scopes[key] = Scopes(self.mentions(module)) if module else None
        return self._scopes[key]

    def context(self, scope: Scope, scopes: Scopes) -> Context:
        module = scopes.module
        return Context(scope, scopes, self.modules, self.effects(module), self.deferral, self._calls_in(module))

    def function(self, name: str) -> Function | None:
        key, colon, _ = name.rpartition(":")
        scopes = self.scopes(key) if colon else None
        plain, errors = split_awaiting(name)
        scope = scopes.named(plain.removesuffix("<footprint>")) if scopes else None
        if scopes and scope and scope.name == plain:
            self.used.add(scopes.mentions.of[scope.node].outermost)
            if name not in self._functions:
                context = self.context(scope, scopes)
                await_errors(context, errors)
                self._functions[name] = lower_function(context)
        elif scopes and scope and name not in self._functions:
            self._functions[name] = lower_footprint(self, scopes, scope)
        return self._functions.get(name)

    def add(self, function: Function) -> None:
        self._functions[function.name] = function

    def may_reach_rma(self, name: str) -> bool:
        return True

    def variable(self, name: str) -> GlobalVariable | None:
        key, _, short = name.rpartition(":")
        if name not in self._variables and (scopes := self.scopes(key)) and short in scopes.globals:
            variable = Variable(short, DYNAMIC.size, scopes.module.location(scopes.top.node), storage=Storage.STATIC)
            initializer = None
            if statement := self.deferral.deferred(scopes.module).get(short):
                context = self.context(Scope(ast.Module([], []), f"{key}:<define>{short}"), scopes)
                initializer = lower_deferred(context, short, statement)
            self._variables[name] = GlobalVariable(variable, initializer, is_zeroed=False, is_constant=bool(statement))
        return self._variables.get(name)
