"""What the runtime keeps for one rank, and the registries of intrinsics and natives."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from types import GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import Contents
from rmacheck.interpreter.library.registry import INTRINSICS
from rmacheck.interpreter.python.objects import NONE, Class, Collection, External, Module, Namespace, Object, as_flag
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.symbols import Unknown, settled, unknowns
from rmacheck.interpreter.values import UNINITIALIZED, Steps, Value
from rmacheck.model.numbers import Affine, Number

if TYPE_CHECKING:
    from rmacheck.interpreter.frames import Frame
    from rmacheck.interpreter.python.program_inputs import Option
    from rmacheck.interpreter.rank import Rank
    from rmacheck.interpreter.summary import Summary

MOST_ITEMS = 4096  # a longer sequence is not kept item by item

Source: TypeAlias = tuple[Namespace, str] | Block  # an attribute, or the memory of a variable or an array

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(slots=True)
class Arguments:
    positional: Sequence[Value] = ()
    keywords: Mapping[str, Value] = field(default_factory=dict)
    texts: Mapping[int | str, str] = field(default_factory=dict)  # by position or keyword
    callee_text: str = ""
    spread: Sequence[Value] = ()  # `*` and `**` arguments whose items are not known

    def after(self, *first: Value) -> Arguments:
        """The same, behind further positional arguments. The first is taken for the callee's receiver."""
        texts = {key + len(first) if isinstance(key, int) else key: text for key, text in self.texts.items()}
        receiver, _, method = self.callee_text.rpartition(".")
        texts.setdefault(0, receiver if method.isidentifier() else "")
        return Arguments([*first, *self.positional], self.keywords, texts, self.callee_text, self.spread)

    def items(self) -> list[tuple[int | str, Value]]:
        return [*enumerate(self.positional), *self.keywords.items()]

    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values(), *self.spread]


class Progression(NamedTuple):
    key: Hashable  # of the fill that stands for its items
    size: Number  # of each
    start: int
    step: int


class Python:
    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.heap = rank.heap
        self.symbols = rank.symbols
        self.mode = "entry"  # or `script`, `test` or `life`
        self.main = ""  # the key of the module that the run starts in
        self.made_up: dict[Value, Hashable] = {}  # a driver's arguments, each with a key that all ranks share
        self.shares_inputs = False  # they have the same values on all ranks
        self.modules: dict[str, Module] = {}
        self.classes: dict[str, Class] = {}
        self.texts: Sequence[str] = ()  # the source of the running intrinsic's operands
        self.arguments = Arguments()  # of the running native
        self.native_name = ""
        self.result_name = ""  # what the source assigns the result of the running call on a window to
        self.origins: dict[Value, tuple[Value, str]] = {}  # the owner and name of each attribute that is unknown
        self.copies: dict[Value, Object] = {}  # the new array that an unknown is, should it serve as a buffer
        self.buffers: dict[Value, Object] = {}  # the memory of each argument that has served as one
        self.progressions: dict[Block, Progression] = {}  # the long results of `arange`
        self.shapes: set[Value] = set()  # the unknowns whose items have been multiplied
        self.options: dict[Value, Value] = {}  # what was read for each unknown that is an input
        self.documents: dict[Value, str] = {}  # the unknowns whose parts are inputs, with their names
        self.words: dict[Value, str] = {}  # those that are text
        self.words_as_numbers: dict[Value, Value] = {}  # the word that each was converted from
        self.declared: dict[str, Option] = {}  # those of the command line, by their variables
        self.files: set[Value] = set()  # the unknowns that are files
        self.of_scipy: set[Value] = set()  # those that SciPy has returned, and that hold no code of the program
        self.positions: Counter[Value] = Counter()  # how often each has been read, or a handle copied
        self.lost_counts: set[Unknown] = set()
        self.shrinking: set[Value] = set()  # unknown collections that items are taken from
        self.entrusted: dict[Value, list[Value]] = {}  # the MPI objects that each unknown object was made from
        self.catchers: list[Summary | None] = []  # for each call under a handler, the summary that it runs in
        self.awaited: dict[Frame, str] = {}  # the built-in errors that each frame awaits of its running call
        self.sinks: list[Collection | None] = []  # where each running generator yields to; None if to its caller
        self.ahead_since = 0  # when the iterator began that is being run ahead of its use
        self.drained: Value = NONE  # the function whose next result is used up at once, should it be a generator
        self.early_stores: list[Hashable] = []  # the places in older objects that such code has stored to
        self.reads: dict[Source, int] = {}  # when each was last read, in that order
        self.skips = 0  # how often a generator has passed over the middle of a long loop, and its items
        self.thrown_in: Value = NONE  # what the generator that was resumed last is to raise where it waits
        self.is_closing = False  # the generator that was resumed last is to end where it waits
        self.at_exit: list[Value] = []
        self.cleanups: list[Value] = []  # those of the running test
        self.suspended: list[Steps[Value]] = []  # kept, because dropping one would unwind its frames at any time
        self.kept: list[Value] = []  # what code that was not followed, or the runtime itself, may still refer to
        self.given_away: dict[int, Object] = {}  # more of those, by their `id`, since the same come again and again
        self.mortals: dict[Object, Callable[[], Steps[object] | None]] = {}  # with what happens when each dies
        self.lifelines: dict[Object, Callable[[], bool]] = {}  # whether what last kept a mortal alive still does
        self.shared: dict[Hashable, Value] = {}  # objects that exist once, by what stands for them

    def unknown(self, among: Iterable[Value] = ()) -> Affine:
        """A value that was not worked out, which may be one of some objects, or refer to them."""
        candidates = tuple(value for value in among if not isinstance(value, int | float | str))
        if candidates:
            self.heap.mislay(candidates)
        return self.symbols.forgotten(candidates=candidates)

    def either(self) -> Affine:
        """A truth that was not worked out."""
        symbol, term = self.symbols.new(0, 1)
        symbol.is_forgotten = True
        return term

    def some_count(self, least: int = 0) -> Affine:
        """A length that was not worked out."""
        symbol, term = self.symbols.new(least)
        self.lost_counts.add(symbol)
        return term

    def position(self, index: Number) -> Number:
        """Of an item, for the program. A loop's last pass is taken to come after two others, which may not be so."""
        is_lost = isinstance(index, Affine) and not self.lost_counts.isdisjoint(unknowns(index))
        return self.unknown() if is_lost else index

    def plain(self, value: Value) -> Value:
        """An operand, with a constant of another library as the unknown that it is."""
        if isinstance(value, External) and "." in value.name and value.name not in NATIVES:
            return self.symbols.named(value)
        return self.unknown() if value is UNINITIALIZED else settled(value)

    def sequence(self, kind: str, items: Iterable[Value], *, is_exact: bool = True) -> Collection:
        return Collection(kind, list(items), self.heap.now(), is_exact=is_exact)

    def tuple_of(self, *items: Value) -> Collection:
        return self.sequence("tuple", items)

    def note_read(self, source: Source) -> None:
        self.reads.pop(source, None)
        self.reads[source] = self.heap.now()

    def read_since(self, time: int) -> list[Source]:
        return list(takewhile(lambda source: self.reads[source] > time, reversed(self.reads)))

    def is_in_doubt(self, born: int) -> bool:
        """Whether a change to an object of this age may or may not really happen."""
        return born < self.ahead_since or (self.heap.doubt is not None and born < self.heap.doubt.since)

    def note_change(self, born: int) -> None:
        """An object has become less known, so the summary of a loop needs another pass."""
        if self.heap.doubt is not None:
            self.heap.doubt.changes.append(Block(0, born, Contents([])))

    def insist_on_path(self) -> None:
        """Start the run again if it is in doubt whether this code runs, so that the branches to it are guessed."""
        if self.rank.summary and self.rank.summary.omitted is None:
            raise NeedsFork(self.rank.summary.branches)

    def replacing(self, old: Value | None, new: Value, born: int, home: Hashable) -> Value:
        """What a place in an object holds after a store."""
        if not self.is_in_doubt(born) or (self.heap.doubt and self.heap.doubt.is_sure_of(home)):
            return new
        if self.ahead_since:
            self.early_stores.append(home)
        if old is None:
            return new
        joined = self.unknown([old, new]) if self.heap.doubt is None else self.heap.join(old, new, home)
        if isinstance(joined, Affine) and not isinstance(old, Affine):
            self.note_change(born)
        return joined

    def text(self, index: int = 0) -> str:
        return self.texts[index] if index < len(self.texts) else ""


def runtime_of(rank: Rank) -> Python:
    runtime = rank.runtimes.get(Python)
    if not isinstance(runtime, Python):
        runtime = rank.runtimes[Python] = Python(rank)
    return runtime


def as_number(value: Value) -> Number | None:
    value = settled(value)
    return value if isinstance(value, int | Affine) else None


def intrinsic(name: str) -> Callable[[_Function], _Function]:
    """Register `function(py, *operands)`, which may be a generator. A result of None is unknown."""

    def register(function: _Function) -> _Function:
        def finish(py: Python, steps: Steps[Value | None]) -> Steps[Value]:
            result = yield from steps
            return py.unknown() if result is None else result

        def run(rank: Rank, texts: Sequence[str], operands: Sequence[Value]) -> Value | Steps[Value]:
            py = runtime_of(rank)
            py.texts = texts
            result: Any = function(py, *operands)
            return finish(py, result) if type(result) is GeneratorType else py.unknown() if result is None else result

        INTRINSICS[f"py.{name}"] = run
        return function

    return register


@dataclass(frozen=True, slots=True)
class Native:
    """The model of a function, method or attribute of Python or a library."""

    name: str
    function: Callable[..., Any]
    is_attribute: bool
    takes_any: bool  # it makes sense even of `*` and `**` arguments that are not known

    def accepts(self, arguments: Arguments) -> bool:
        return self.takes_any or (
            not arguments.spread and _fits(self.function, len(arguments.positional), tuple(arguments.keywords))
        )

    def run(self, py: Python, arguments: Arguments) -> Steps[Value]:
        py.arguments, py.native_name = arguments, self.name
        result = self.function(py, *arguments.positional, **arguments.keywords)
        if type(result) is GeneratorType:
            result = yield from result
        if result is None:
            return py.unknown(arguments.values())
        value: Value = as_flag(result) if isinstance(result, bool) else result
        return value


@cache
def _fits(function: Callable[..., Any], count: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(function).bind(*range(count + 1), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


NATIVES: dict[str, Native] = {}


def native(
    owners: str, names: str, *, is_attribute: bool = False, takes_any: bool = False
) -> Callable[[_Function], _Function]:
    """Register `function(py, ...)` under each name in each module or type. Its parameters are Python's."""

    def register(function: _Function) -> _Function:
        keys = (f"{owner}.{name}" for owner in owners.split() for name in names.split())
        NATIVES.update({key: Native(key, function, is_attribute, takes_any) for key in keys})
        return function

    return register


def attribute(owners: str, names: str) -> Callable[[_Function], _Function]:
    return native(owners, names, is_attribute=True)
