"""The state of lowering one procedure."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.lowering.arithmetic import ONE, ZERO, binary, integer
from rmacheck.frontends.fortran.lowering.values import Dimension, Place, Value
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.openmp import Plan
from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.expressions import Expression, Local
from rmacheck.ir.instructions import Declare, Instruction
from rmacheck.ir.program import Variable
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram
    from rmacheck.frontends.fortran.lowering.protection import Uses


@dataclass(eq=False)
class Construct:
    """A block construct or OpenMP region whose end has not been read yet."""

    keyword: str
    close: Callable[[], None]
    name: str = ""
    after: int | None = None  # where `exit` goes
    next_test: int | None = None  # where `cycle` goes, or where the next `else` or `case` is tried
    label: int | None = None  # of the statement that ends a labelled `do`
    default: int | None = None
    selector: Place | Value | None = None
    subject: str = ""  # the selector's text, or the name that stands for it
    sides: list[tuple[Value | None, set[tuple[str, bool]]]] = field(default_factory=list)  # a mask, and its accesses


class Context:
    def __init__(self, program: FortranProgram, scope: Scope, name: str = "") -> None:
        self.program = program
        self.resolver = program.resolver
        self.scope = scope.entered or scope
        self.head = scope.head
        self.statement = scope.head
        self.following: Statement | None = None
        self.location = scope.head.location
        self.builder = FunctionBuilder(name, self.location)
        self.addresses: dict[Symbol, Expression] = {}
        self.bounds: dict[Symbol, tuple[Dimension, ...]] = {}  # those that were worked out on entry
        self.associations: ChainMap[str, Place | Value] = ChainMap()
        self.constructs: list[Construct] = []
        self.mask: Value | None = None  # chooses the elements of arrays that are accessed
        self.exit = self.builder.new_block()
        self.way_back: Expression | None = None  # where the number of an alternate return is kept
        self.used_sites: set[Location] = set()
        self.uses: dict[Scope, Uses] = {}
        self.places: dict[Symbol, tuple[Expression, object, Place]] = {}  # with the address and bounds behind each
        self.last_mpi_call = ""
        self.error_codes: set[str] = set()  # the variables that MPI calls have had for their `ierror`
        self.loop_directive: Plan | None = None  # an OpenMP directive that waits for its loop
        self._labels: dict[int, int] = {}

    def move_to(self, statement: Statement) -> None:
        self.statement, self.location = statement, statement.location

    def associated(self, name: str) -> Place | Value | None:
        for names in self.associations.maps:  # quicker than its own `get`
            if name in names:
                return names[name]
        return None

    def emit(self, instruction: Instruction) -> None:
        self.builder.emit(instruction)

    def hold(self, value: Expression) -> Expression:
        return value if isinstance(value, Local) else self.builder.hold(self.location, value)

    def call(self, name: str, *arguments: Expression) -> Expression:
        return self.builder.call(self.location, name, *arguments)

    def scratch(self, size: int | None) -> Local:
        self.emit(Declare(self.location, local := self.builder.add_local(Variable("", size, self.location))))
        return local

    def labelled(self, label: int) -> int:
        if label not in self._labels:
            self._labels[label] = self.builder.new_block()
        return self._labels[label]

    def start(self) -> int:
        """Where an `entry` begins. No statement can have the label 0."""
        return self.labelled(0)

    def jump(self, target: int) -> None:
        self.builder.jump(self.location, target)

    def enter(self, block: int) -> None:
        self.builder.enter(self.location, block)

    def leave_unless(self, condition: Expression, otherwise: int, text: str = "") -> None:
        then = self.builder.new_block()
        self.builder.branch(self.location, condition, then, otherwise, text)
        self.builder.current = then

    @contextmanager
    def when(self, condition: Expression, text: str = "") -> Iterator[None]:
        if condition == ONE:
            yield
            return
        after = self.builder.new_block()
        self.leave_unless(condition, after, text)
        yield
        self.enter(after)

    def surely(self, condition: Expression) -> Expression:
        """True only if the condition is known to hold. What a compiler adds must not make the analysis guess."""
        return condition if integer(condition) is not None else self.call("fortran.surely", condition)

    @contextmanager
    def masked(self, mask: Value | None) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        try:
            yield
        finally:
            self.mask = outer

    def is_absent(self, place: Place | None) -> Expression:
        """Whether the place is an optional argument that is known to be missing."""
        if place is None or place.symbol is None or not place.symbol.has("optional"):
            return ZERO
        return self.surely(binary("==", place.descriptor or place.address, ZERO))
