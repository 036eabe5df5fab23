"""Python's objects. Numbers, strings and unknown values are the interpreter's own."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from rmacheck.interpreter.values import Foreign, Steps, Value
from rmacheck.model.numbers import Number


class Object(Foreign):
    """Its built-in methods are the natives whose names begin with its `kind`."""

    kind: str

    def truth(self) -> bool | None:
        return True

    def key(self) -> Hashable | None:
        """What is equal for equal objects; None if that is not known."""
        return self

    def forget(self) -> None:
        """Code that was not followed may have changed it."""


class _None(Object):
    def truth(self) -> bool:
        return False


NONE: Object = _None()


class Flag(int):
    """`True` or `False`. It is printed as a number, as it is in a message about an MPI call's argument."""

    kind = "int"


FLAGS = Flag(0), Flag(1)


def as_flag(value: Value) -> Value:
    """For the result of a test, which may not be known."""
    return FLAGS[value] if isinstance(value, int) and value in (0, 1) and type(value) in (int, bool) else value


@dataclass(frozen=True)
class External(Object):
    """Something outside the project, by its dotted name: a module, a function, a class or a constant."""

    name: str


STOP_ITERATION = External("builtins.StopIteration")
UNBOUND = External("rmacheck.unbound")  # in a variable that the program tests for being bound


@dataclass(eq=False)
class Collection(Object):
    """A tuple, list or set. Once it is not exact, `items` are just what it may hold, in no order."""

    kind: str
    items: list[Value]
    born: int
    texts: Sequence[str] = ()  # of the items, if it was written out
    is_exact: bool = True
    most: int | None = None  # the `maxlen` of a deque; 0 if that is not known
    sure: int = 0  # of a list that is not exact, how many items are still known to come first

    def holds(self) -> Iterable[Value]:
        return self.items

    def truth(self) -> bool | None:
        return bool(self.items) if self.is_exact or self.sure else None

    def forget(self) -> None:
        self.is_exact &= self.kind == "tuple"
        self.sure = 0
        if not self.is_exact and all(isinstance(item, int | float | str) for item in self.items):
            self.items = []  # any other number may have taken their place


@dataclass(eq=False)
class Dictionary(Object):
    kind = "dict"

    born: int
    entries: dict[Hashable, tuple[Value, Value]] = field(default_factory=dict)
    strays: list[Value] = field(default_factory=list)  # what it may hold under keys that are not known
    is_exact: bool = True  # it has the keys of `entries`, and no others
    factory: Value | None = None  # of a `defaultdict`
    sure: int = 0  # once it is not exact, how many of `entries` are still known to come first

    def holds(self) -> Iterable[Value]:
        return [*(part for entry in self.entries.values() for part in entry), *self.strays]

    def truth(self) -> bool | None:
        return bool(self.entries) if self.is_exact else None

    def forget(self) -> None:
        self.strays, self.is_exact, self.sure = list(self.holds()), False, 0
        self.entries.clear()


@dataclass(eq=False)
class Series(Object):
    """Items that are computed by index, as those of a range are."""

    length: Number | Callable[[], Number]  # a function, if it may change under a loop
    item: Callable[[Number], Steps[Value]]
    sources: Sequence[Value] = ()
    numbers: range | None = None  # if it is a range of known ends

    @property
    def count(self) -> Number:
        return self.length() if callable(self.length) else self.length

    def holds(self) -> Iterable[Value]:
        return self.sources

    def truth(self) -> bool | None:
        return self.count > 0 if isinstance(self.count, int) else None

    def key(self) -> Hashable | None:
        return self.numbers


@dataclass(eq=False)
class Slice(Object):
    start: Value
    stop: Value
    step: Value

    def key(self) -> None:
        return None


@dataclass(eq=False, kw_only=True)
class Namespace(Object):
    born: int
    attributes: dict[str, Value] = field(default_factory=dict)
    strays: list[Value] = field(default_factory=list)  # what it held when it was forgotten
    is_open: bool = False  # code that was not followed may have given it any attribute

    def holds(self) -> Iterable[Value]:
        return [*self.attributes.values(), *self.strays]


@dataclass(eq=False, kw_only=True)
class Class(Namespace):
    name: str
    bases: Sequence[Value]
    fields: list[str] = field(default_factory=list)  # the names that its body annotates
    is_record: bool = False  # a data class, whose constructor sets its fields
    metaclass: Class | None = None  # if it is one of the project's

    @property
    def is_tuple(self) -> bool:
        return External("typing.NamedTuple") in self.foreign_bases()

    def is_same(self, other: Class) -> bool:
        """Each rank has its own, and a record that was sent may keep the sender's."""
        return self is other or (self.name == other.name and self.fields == other.fields != [])

    def all_fields(self) -> list[str]:
        return list(dict.fromkeys(name for each in reversed(self.ancestry()) for name in each.fields))

    def ancestry(self) -> list[Class]:
        """The order in which attributes are looked up. A base comes after all that derive from it."""
        return self._ancestry

    @cached_property
    def _ancestry(self) -> list[Class]:
        chain = [self, *(each for base in self.bases if isinstance(base, Class) for each in base.ancestry())]
        return list(dict.fromkeys(reversed(chain)))[::-1]

    def foreign_bases(self) -> Iterator[Value]:
        return (base for each in self.ancestry() for base in each.bases if not isinstance(base, Class))

    def find(self, name: str, after: Class | None = None) -> Value | None:
        chain = self.ancestry()
        for each in chain[chain.index(after) + 1 :] if after in chain else chain:
            if name in each.attributes:
                return each.attributes[name]
        return None


@dataclass(eq=False, kw_only=True)
class Instance(Namespace):
    cls: Class
    is_input: bool = False  # it comes from the caller of an entry, and so do its attributes

    def forget(self) -> None:
        self.strays, self.is_open, self.is_input = list(self.holds()), True, False
        self.attributes.clear()


@dataclass(eq=False)
class Module(Object):
    """A module of the project. Its variables are globals of the IR."""

    path: str  # its key in the project
    has_started: bool = False
    replaced: set[str] = field(default_factory=set)  # the variables that other modules have assigned
    starred: list[Value] = field(default_factory=list)  # the modules that it imports `*` from
    additions: dict[str, Value] = field(default_factory=dict)  # attributes that other modules gave it


@dataclass(frozen=True, slots=True)
class Signature:
    kind: str  # `function`, `abstract`, `unimplemented`, `generator` (run at once) or `coroutine` (run item by item)
    communicates: bool
    parameters: tuple[str, ...]  # in the order of the IR function's, the collecting ones with their stars
    positional: tuple[str, ...]
    optional: tuple[str, ...]


@cache
def parse_signature(text: str) -> Signature:
    kind, reach, *words = text.split()
    names = [word.removesuffix("=") for word in words]
    first_star = next((at for at, name in enumerate(names) if name.startswith("*")), len(names))
    optional = tuple(word[:-1] for word in words if word.endswith("="))
    return Signature(kind, reach == "mpi", tuple(x for x in names if x != "*"), tuple(names[:first_star]), optional)


@dataclass(eq=False)
class Function(Object):
    name: str
    signature: Signature
    defaults: Mapping[str, Value]
    cells: Sequence[Value]  # the addresses of its free variables

    def holds(self) -> Iterable[Value]:
        return [*self.defaults.values(), *self.cells]


@dataclass(eq=False)
class Partial(Object):
    """A callable with its first arguments: a bound method, or what `functools.partial` makes."""

    callee: Value
    first: Sequence[Value]
    keywords: Mapping[str, Value] = field(default_factory=dict)

    def holds(self) -> Iterable[Value]:
        return [self.callee, *self.first, *self.keywords.values()]


class Wrapper(Partial):
    """What a decorator of the standard library makes of a function. In a class, it is a method too."""


@dataclass(eq=False)
class Descriptor(Object):
    kind: str  # `property`, `cached_property`, `staticmethod` or `classmethod`
    function: Value
    setter: Value | None = None


@dataclass(eq=False)
class Super(Object):
    after: Class
    receiver: Value

    def holds(self) -> Iterable[Value]:
        return [self.receiver]


@dataclass(eq=False)
class Thrown(Object):
    """An exception on its way to a handler."""

    exception: Value


def type_name(value: Value) -> str:
    return getattr(value, "kind", type(value).__name__)


def exact_items(value: Value) -> list[Value] | None:
    return value.items if isinstance(value, Collection) and value.is_exact else None
