"""The state of lowering one function: its variables, its open scopes, and where jumps go."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.lowering.arithmetic import ONE, ZERO, times
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.stand_ins import Use
from rmacheck.frontends.c.syntax.kinds import TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.expressions import LONG, Binary, Constant, Expression, Load, Local, Type, Unknown
from rmacheck.ir.instructions import Declare, EndLife, Store
from rmacheck.ir.program import Variable
from rmacheck.model.location import Location
from rmacheck.model.memory import Death

if TYPE_CHECKING:
    from rmacheck.frontends.c.symbols import Symbols
    from rmacheck.frontends.openmp import Plan


@dataclass(slots=True)
class Scope:
    node: Node | None  # None for the temporaries of one expression
    cleanups: list[Callable[[], None]] = field(default_factory=list)
    is_lasting: bool = False  # as long as the program


class Exit(NamedTuple):
    block: int
    depth: int  # how many scopes stay open


class Context:
    def __init__(self, symbols: Symbols, title: str, node: Node) -> None:
        self.symbols = symbols
        self.classes = symbols.classes
        self.node = node
        self.title = title
        position = node.position
        self.is_library = position is None or is_own(position.source)
        # That of the statement at hand, for what has no place of its own.
        self.location = position.location if position else Location(node.tree.main.path, 1)
        self.builder = FunctionBuilder(title, self.location)
        self.emit = self.builder.emit

        self.variables: dict[Node, Expression] = {}  # the address of each
        self.exposed: set[Expression] = set()  # the locals whose address was taken so far
        self.lengths: dict[CType, Expression] = {}  # of variable-length array types
        self.this: Expression = Unknown()
        self.this_type: CType | None = None
        self.closure: Expression | None = None  # in the body of a lambda
        self.result: Expression | None = None  # where an object is returned
        self.returned_variable: Node | None = None  # the one that is built there from the start

        self.scopes: list[Scope] = []
        self.outermost_depth = 0  # what is declared in this many scopes dies with the frame
        self.breaks: list[Exit] = []
        self.continues: list[Exit] = []
        self.handlers: list[Exit] = []
        self.cases: list[list[tuple[Node, int]]] = []  # the labels so far of each open switch, with their blocks
        self.labels: dict[int, int] = {}
        self.directives: dict[int, list[Plan]] = {}  # OpenMP's, by the offset of what follows them
        self.shared_locals: set[Local] = set()  # those that the threads of the enclosing team have in common
        self._fixed: dict[str, Expression] = {}

    @property
    def use(self) -> Use:
        return Use(self.classes, self.node, self.is_library)

    def at(self, node: Node) -> Location:
        return node.start.location if node.start else self.location

    def text(self, node: Node) -> str:
        if node.type.kind == TypeKind.ATOMIC:
            return ""  # an access without text gives no event, and these never race with each other
        return self.title if self.is_library else node.text

    def hold(self, value: Expression) -> Expression:
        return value if isinstance(value, Local) else self.builder.hold(self.location, value)

    def store(self, address: Expression, value: Expression, stored: Type) -> None:
        self.emit(Store(self.location, address, value, stored))

    def jump(self, block: int) -> None:
        self.builder.jump(self.location, block)

    def enter(self, block: int) -> None:
        self.builder.enter(self.location, block)

    def blocks(self, count: int) -> list[int]:
        return [self.builder.new_block() for _ in range(count)]

    def scratch(self, stored: Type) -> Local:
        return self.builder.add_local(Variable("", stored.size, self.location))

    def fixed_unknown(self, spelling: str) -> Expression:
        """What depends on a template's parameters, and so is the same throughout one call."""
        if spelling not in self._fixed:
            current, self.builder.current = self.builder.current, 0  # the entry, which comes before every use
            self._fixed[spelling] = self.hold(Unknown())
            self.builder.current = current
        return self._fixed[spelling]

    def size_of(self, ctype: CType) -> Expression:
        if ctype.size is not None:
            return Constant(ctype.size)
        length = self.lengths.get(ctype.unqualified) if ctype.length is None else Constant(ctype.length)
        return Unknown() if length is None else times(length, self.size_of(ctype.target))

    def declare(self, name: str, ctype: CType) -> Local:
        local = self.builder.add_local(Variable(name, ctype.size, self.location, element_of(ctype)))
        is_variable_length = ctype.size is None and ctype.is_array
        self.emit(Declare(self.location, local, self.size_of(ctype) if is_variable_length else None))
        return local

    def end_life_with(self, scope: Scope, local: Local) -> None:
        def end_life() -> None:
            if local in self.exposed:
                self.emit(EndLife(self.location, local, Death.OUT_OF_SCOPE))

        scope.cleanups.append(end_life)

    @contextmanager
    def scope(self, node: Node | None = None) -> Iterator[Scope]:
        self.scopes.append(scope := Scope(node))
        try:
            yield scope
            if scope.cleanups and node and node.end:
                self.location = node.end.source.location(max(node.end.offset - 1, 0))
            self.clean_up(len(self.scopes) - 1)
        finally:
            self.scopes.pop()

    def clean_up(self, depth: int) -> None:
        """End the lives in all but the outermost `depth` scopes."""
        for scope in reversed(self.scopes[depth:]):
            for cleanup in reversed(scope.cleanups):
                cleanup()

    def leave(self, target: Exit) -> None:
        self.clean_up(target.depth)
        self.jump(target.block)

    @contextmanager
    def target(self, stack: list[Exit], block: int) -> Iterator[None]:
        """Let `break`, `continue` or `throw` go to `block`."""
        stack.append(Exit(block, len(self.scopes)))
        try:
            yield
        finally:
            stack.pop()

    @contextmanager
    def repeat(self, count: Expression) -> Iterator[Expression]:
        """Put what is emitted meanwhile in a counted loop, whose index is given."""
        head, body, after = self.blocks(3)
        count = self.hold(count)
        self.store(counter := self.scratch(LONG), ZERO, LONG)
        self.enter(head)
        self.builder.branch(self.location, Binary("<", Load(counter, LONG), count), body, after)
        self.enter(body)
        yield Load(counter, LONG)
        self.store(counter, Binary("+", Load(counter, LONG), ONE), LONG)
        self.jump(head)
        self.enter(after)

    @contextmanager
    def only_if(self, condition: Expression) -> Iterator[None]:
        body, after = self.blocks(2)
        self.builder.branch(self.location, condition, body, after)
        self.enter(body)
        yield
        self.enter(after)
