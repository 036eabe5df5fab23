"""Functions, variables and files, as a front end hands them over."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from rmacheck.ir.clients import Owner, Proviso, Test
from rmacheck.ir.instructions import Instruction, Terminator
from rmacheck.ir.listing import Listing
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Extract, Location
from rmacheck.model.memory import Element, Storage

Question: TypeAlias = tuple[str, ...]  # about the project, in a front end's own terms


@dataclass(frozen=True, slots=True)
class Variable:
    name: str  # as the user wrote it; empty for the front end's own
    size: int | None
    location: Location
    element: Element | None = None
    storage: Storage = Storage.STACK  # a local with another storage outlives its frame, as a closure needs
    least_size: int | None = None  # of one without a size, whose storage may go on under other names
    overlays: tuple[tuple[str, int | None], ...] = ()  # each storage that it shares, with its offset there if known


@dataclass(eq=False, slots=True)
class BasicBlock:
    instructions: list[Instruction]
    terminator: Terminator


@dataclass(eq=False, slots=True, weakref_slot=True)
class Function:
    """The first `parameter_count` locals start out holding the arguments, and the first block runs first."""

    name: str
    location: Location
    parameter_count: int
    locals: list[Variable]
    blocks: list[BasicBlock]
    is_library: bool = False  # rmacheck's own stand-in for a library: what it does is located at its caller
    proviso: Proviso = field(default_factory=Proviso)  # of a driver

    def instructions(self) -> Iterator[Instruction]:
        return (step for block in self.blocks for step in block.instructions)


@dataclass(eq=False, slots=True)
class GlobalVariable:
    """When a function is analysed on its own, every global but a constant starts out unknown."""

    variable: Variable
    initializer: Function | None = None  # runs before the first use, and may not communicate
    is_zeroed: bool = True  # what the initializer leaves out is zero, not uninitialized
    is_constant: bool = False
    is_shared: bool = False  # code without source can name it, as when a header declares it
    is_per_thread: bool = False


@dataclass(slots=True)
class Unit:
    """What one source file offers for analysis, in one configuration of its macros."""

    path: str
    programs: list[Function] = field(default_factory=list)  # `main`, `program` or the script
    # Each function with an RMA call in or beneath it. Those that no program reaches are called with unknown arguments.
    entries: list[Function] = field(default_factory=list)
    defines: tuple[str, ...] = ()  # macros that the front end set by itself to reach this code
    is_variant: bool = False  # it differs from an earlier unit only by such macros
    has_main: bool = False  # one of the programs is the user's own, and no test or made-up caller
    # Where it is in doubt how the file is built, these lower it in the other ways. A finding must hold in all.
    other_readings: Sequence[Callable[[], tuple[Unit, Program]]] = ()
    # `scan` makes further programs and entries of these.
    tests: list[Test] = field(default_factory=list)
    owners: list[Owner] = field(default_factory=list)

    def instructions(self) -> Iterator[Instruction]:
        return (step for function in (*self.programs, *self.entries) for step in function.instructions())


class Program(Protocol):
    """Resolves the names in a unit's functions, lowering other files when first needed. Answers are stable."""

    def function(self, name: str) -> Function | None: ...

    def variable(self, name: str) -> GlobalVariable | None:
        """None if no definition is at hand, which leaves the variable unknown."""

    def may_reach_rma(self, name: str) -> bool:
        """False if the text shows that a function does not, which spares lowering it."""


class Frontend(Protocol):
    """Reads the files of one language. No method raises on bad input: that goes into `skipped`."""

    skipped: list[Skipped]

    def call_sites(self, path: str) -> Sequence[Location]:
        """The RMA calls in a file's text, found without a full parse."""

    def is_relevant(self, path: str) -> bool:
        """Whether the file holds RMA calls, or code that may reach some in other files."""

    def parts(self, path: str) -> Collection[str]:
        """The included files whose RMA calls are analysed as this file's, having no analysis of their own."""

    def listing(self, path: str) -> Listing | None:
        """None if the file cannot be read."""

    def dependents(self, paths: Collection[str]) -> Collection[str]:
        """The other files whose analysis may read one of these, found without lowering any. It errs toward more."""

    def sources_used(self, path: str) -> Collection[str]:
        """The files that were really read for the file loaded last. Empty if `dependents` is all that is known."""

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        """Lower a file, once for each configuration that is needed to reach its RMA calls."""

    def questions(self, path: str) -> Collection[Question] | None:
        """All that the file loaded last, and the code lowered for it since, rests on. None if that is not known.

        The cache keeps the file's result for as long as their answers stay the same.
        """

    def closer_questions(self, path: str) -> Collection[Question]:
        """Others that serve as well, if any. Their answers take a parse, but change with fewer edits."""

    def answer(self, question: Question) -> Iterable[str | Extract]:
        """The question may be from an earlier scan, and name files that are gone."""
