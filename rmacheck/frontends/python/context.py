"""The state of one function while it is lowered: its variables, and the statements that enclose the current one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from rmacheck.frontends.python.deferral import Deferral
from rmacheck.frontends.python.effects import Effects
from rmacheck.frontends.python.modules import Modules
from rmacheck.frontends.python.scopes import Scope, Scopes
from rmacheck.frontends.python.syntax import parameters_of
from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.expressions import DYNAMIC, Constant, Expression, FunctionName, Global, Load, Local, Temp, Unknown
from rmacheck.ir.instructions import Call, Stop, Store
from rmacheck.ir.program import Variable
from rmacheck.model.memory import Storage


@dataclass(frozen=True, slots=True)
class Loop:
    next: int
    after: int


@dataclass(frozen=True, slots=True)
class Handlers:
    block: int
    exception: Local
    expected: frozenset[str] = frozenset()  # the names of the errors that they wait for
    awaited: frozenset[str] = frozenset()  # those that may also come from callees
    is_except: bool = False  # else the exit of a `with`


@dataclass(frozen=True, slots=True)
class Cleanup:
    """A `finally` or the exit of a `with`, which is lowered once for each way out."""

    emit: Callable[[], None]


Enclosing: TypeAlias = Loop | Handlers | Cleanup


@dataclass(slots=True)
class ClassBody:
    value: Expression
    assigned: set[str] = field(default_factory=set)


class Context:
    """The parameters of the IR function are the addresses of the free variables, and then Python's parameters."""

    def __init__(
        self,
        scope: Scope,
        scopes: Scopes,
        modules: Modules,
        effects: Effects,
        deferral: Deferral,
        window_calls: Collection[ast.Call],
    ) -> None:
        self.scope = scope
        self.scopes = scopes
        self.module = scopes.module
        self.modules = modules
        self.effects = effects
        self.deferral = deferral
        self.is_deferred = False  # the code runs later than it is written
        self.awaited: frozenset[str] = frozenset()  # the built-in errors that its callers have handlers for
        self.is_ahead = False  # it runs for a generator, earlier than it is written
        self.window_calls = window_calls
        self.location = self.module.location(scope.node)
        self.builder = FunctionBuilder(scope.name, self.location)
        self.enclosing: list[Enclosing] = []
        self.assigned: dict[ast.expr, str] = {}  # the text of the target that a value is assigned to
        self.consumed: set[ast.expr] = set()  # the iterables whose items are all taken at once
        self.class_body: ClassBody | None = None
        self.handled: Expression | None = None  # the exception that a bare `raise` raises again
        self._addresses: dict[str, Expression] = {
            name: Load(self.builder.add_parameter(self._variable(name)), DYNAMIC) for name in scope.free
        }
        for parameter in [] if isinstance(scope.node, ast.Module) else parameters_of(scope.node):
            self._addresses[parameter.arg] = self.builder.add_parameter(self._variable(parameter.arg))

    def _variable(self, name: str) -> Variable:
        storage = Storage.HEAP if name in self.scope.captured else Storage.STACK
        return Variable(name.partition(".")[0], DYNAMIC.size, self.location, storage=storage)

    def new_variable(self) -> Local:
        return self.builder.add_local(self._variable(""))

    def address_of(self, name: str) -> Expression:
        if name not in self._addresses:
            is_local = name in self.scope.locals
            self._addresses[name] = (
                self.builder.add_local(self._variable(name)) if is_local else Global(f"{self.module.key}:{name}")
            )
        return self._addresses[name]

    def read(self, address: Expression) -> Expression:
        return self.builder.hold(self.location, Load(address, DYNAMIC))

    def write(self, address: Expression, value: Expression) -> None:
        self.builder.emit(Store(self.location, address, value, DYNAMIC))

    def is_steady(self, name: str) -> bool:
        """Whether it is a local that no expression can assign."""
        scope = self.scope
        return name in scope.locals and name not in scope.captured and not (scope.has_walrus or self.class_body)

    def load_name(self, name: str) -> Expression:
        if self.class_body and name in self.class_body.assigned:
            return self.intrinsic("class_variable", self.class_body.value, name)
        if self.is_deferred and name in self.scopes.globals:
            return self.intrinsic("original", self.intrinsic("module", self.module.key), name)
        if self.is_ahead and not self.scope.holder_of(name) and name in self.scopes.globals:
            self.intrinsic("note_read", f"{self.module.key}:{name}")
        if self.scope.holder_of(name) or name in self.scopes.globals:
            return self.read(self.address_of(name))
        return self.intrinsic("lookup", self.module.key, name)

    def store_name(self, name: str, value: Expression) -> None:
        if self.class_body and "." not in name:
            self.class_body.assigned.add(name)
            self.intrinsic("setattr", self.class_body.value, name, value)
        else:
            self.write(self.address_of(name), value)

    def unbind(self, name: str) -> None:
        is_probed = name in self.scopes.mentions.probed and not self.class_body
        self.store_name(name, self.intrinsic("unbound") if is_probed else Unknown())

    def intrinsic(self, name: str, *arguments: Expression | str, texts: Sequence[str] = ()) -> Temp:
        values = tuple(Constant(each) if isinstance(each, str) else each for each in arguments)
        result = self.builder.new_temp()
        self.builder.emit(Call(self.location, result, FunctionName(f"py.{name}"), values, tuple(texts)))
        return result

    def none(self) -> Expression:
        return self.intrinsic("none")

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """The values computed in here are dropped at the end, and whatever only they kept alive dies."""
        first = self.builder.new_temp()
        yield
        if not self.is_deferred:
            self.intrinsic("collect", Constant(first.index), Constant(self.builder.new_temp().index))

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        outer, self.location = self.location, self.module.location(node)
        try:
            yield
        finally:
            self.location = outer

    @contextmanager
    def within(self, enclosing: Enclosing) -> Iterator[None]:
        self.enclosing.append(enclosing)
        try:
            yield
        finally:
            self.enclosing.pop()

    def new_blocks(self, count: int) -> list[int]:
        return [self.builder.new_block() for _ in range(count)]

    def jump(self, target: int) -> None:
        self.builder.jump(self.location, target)

    def enter(self, block: int) -> None:
        self.builder.enter(self.location, block)

    @contextmanager
    def when(self, condition: Expression, text: str = "") -> Iterator[None]:
        """What is emitted in here runs only if the condition is not zero."""
        then, after = self.new_blocks(2)
        self.builder.branch(self.location, condition, then, after, text)
        self.builder.current = then
        yield
        self.enter(after)

    def unwind(self, until: type[Loop | Handlers] | None = None) -> Enclosing | None:
        """Emit the cleanups on the way out to the nearest statement of a kind, or else out of the function."""
        whole = self.enclosing
        try:
            for depth, enclosing in reversed(list(enumerate(whole))):
                if until and isinstance(enclosing, until):
                    return enclosing
                if isinstance(enclosing, Cleanup):
                    self.enclosing = whole[:depth]
                    enclosing.emit()
            return None
        finally:
            self.enclosing = whole

    def throw(self, exception: Expression) -> None:
        handlers = self.unwind(Handlers)
        if isinstance(handlers, Handlers):
            self.write(handlers.exception, exception)
            self.jump(handlers.block)
        else:
            self.intrinsic("raise", exception)
            self.fail()

    def fail(self) -> None:
        self.builder.terminate(Stop(self.location, is_failure=True))

    @cached_property
    def stores(self) -> dict[str, list[ast.Name]]:
        """Those to each name anywhere within the scope, the last line first."""
        found: dict[str, list[ast.Name]] = {}
        names = (x for x in ast.walk(self.scope.node) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
        for each in sorted(names, key=lambda name: -name.lineno):
            found.setdefault(each.id, []).append(each)
        return found

    @property
    def sees_exceptions(self) -> bool:
        return any(not isinstance(enclosing, Loop) for enclosing in self.enclosing)
