"""Names for memory that hold without running: a variable, and the pointers and members followed from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from rmacheck.ir import expressions as ex
from rmacheck.ir.expressions import Category, Expression

Offset: TypeAlias = int | None  # None: anywhere in the object
Root: TypeAlias = int | str | ex.Temp  # a local's index, a global's name, or the result of an allocation or call

POINTED_TO = ""
BEYOND = "*"  # all that can be reached from there; always the last link

_MOST_LINKS = 4
_MOST_HELD = 12  # paths for one root, beyond which their offsets are dropped
_HOLDING_POINTERS = (Category.POINTER, Category.AGGREGATE, Category.DYNAMIC)


class Path(NamedTuple):
    """An address. Each link goes from an offset in one object to the next: what it points to, or a member by name."""

    root: Root
    links: tuple[tuple[Offset, str], ...] = ()
    offset: Offset = 0

    @property
    def is_open_ended(self) -> bool:
        return bool(self.links) and self.links[-1][1] == BEYOND

    def shifted(self, distance: Offset) -> Path:
        if distance == 0 or self.offset is None:
            return self
        return Path(self.root, self.links, None if distance is None else self.offset + distance)

    def followed(self, name: str = POINTED_TO) -> Path:
        if self.is_open_ended:
            return self
        if name == BEYOND or len(self.links) == _MOST_LINKS:
            return Path(self.root, (*self.links, (None, BEYOND)), None)
        return Path(self.root, (*self.links, (self.offset, name)))


Paths: TypeAlias = frozenset[Path]
NOWHERE: Paths = frozenset()


class Pointers:
    """Where the expressions of some code may point, whatever the order of its instructions."""

    def __init__(self, parameter_count: int | None) -> None:
        """With a count, the code is a whole function, whose other locals start out holding nothing."""
        self._parameter_count = parameter_count
        self.temps: dict[ex.Temp, Paths] = {}
        self._held: dict[Root, dict[Offset, Paths]] = defaultdict(dict)  # what was stored in each variable
        self.has_changed = False

    def is_private(self, path: Path) -> bool:
        """Whether it lies in a variable that dies with the code."""
        is_local = isinstance(path.root, int) and self._parameter_count is not None
        return isinstance(path.root, ex.Temp) or (
            is_local and all(name not in (POINTED_TO, BEYOND) for _, name in path.links)
        )

    def of(self, expression: Expression) -> Paths:
        if type(expression) is ex.Load:
            return (
                self.loaded(self.of(expression.address), expression.type)
                if expression.type.category in _HOLDING_POINTERS
                else NOWHERE
            )
        if type(expression) is ex.Local:
            return frozenset({Path(expression.index)})
        if type(expression) is ex.Temp:
            return self.temps.get(expression, NOWHERE)
        if type(expression) is ex.Binary and expression.operator in "+-":
            right = expression.right
            is_constant = type(right) is ex.Constant and isinstance(right.value, int)
            distance = (
                int(right.value) * (1 if expression.operator == "+" else -1)
                if type(right) is ex.Constant and is_constant
                else None
            )
            paths = [path.shifted(distance) for path in self.of(expression.left)]
            if not paths and expression.operator == "+":
                paths = [path.shifted(None) for path in self.of(right)]
            return frozenset(paths)
        if type(expression) is ex.Global:
            return frozenset({Path(expression.name)})
        if type(expression) is ex.Member:
            return frozenset(path.followed(expression.name) for path in self.of(expression.base))
        return self.of(expression.operand) if type(expression) is ex.Convert else NOWHERE

    def loaded(self, addresses: Iterable[Path], loaded: ex.Type = ex.POINTER, name: str = POINTED_TO) -> Paths:
        """Where the pointers point that lie at these addresses."""
        found: set[Path] = set()
        for path in addresses:
            at = path.shifted(None) if loaded.category is Category.AGGREGATE or name == BEYOND else path
            if not self._starts_empty(path):
                found.add(at.followed(name))
            if path.root in self._held and all(link != POINTED_TO for _, link in path.links):
                is_anywhere = at.offset is None or path.links
                for offset, held in self._held[path.root].items():
                    if is_anywhere or offset in (None, at.offset):
                        found.update(held if name == POINTED_TO else (each.followed(name) for each in held))
        return frozenset(found)

    def store(self, addresses: Paths, values: Paths, stored: ex.Type) -> None:
        for path in addresses if values else ():
            if all(link != POINTED_TO for _, link in path.links):
                offset = None if path.links or stored.category is Category.AGGREGATE else path.offset
                held = self._held[path.root]
                held[offset] = self._joined(held.get(offset, NOWHERE), values)

    def set(self, temp: ex.Temp, values: Paths) -> None:
        if values:
            self.temps[temp] = self._joined(self.temps.get(temp, NOWHERE), values)

    def _joined(self, known: Paths, values: Paths) -> Paths:
        if values <= known:
            return known
        # A pointer that is seen at two offsets moves through its object, and one that goes deeper walks a list.
        objects: dict[tuple[Root, object], Path] = {}
        for path in sorted(known | values, key=lambda path: len(path.links)):
            key = path.root, path.links
            objects[key] = path.shifted(None) if key in objects else path
        joined = frozenset(objects.values())
        if len(joined) > _MOST_HELD:
            joined = frozenset(widened(path) for path in joined)
        self.has_changed |= joined != known
        return joined

    def _starts_empty(self, path: Path) -> bool:
        if isinstance(path.root, int) and self._parameter_count is not None:
            return path.root >= self._parameter_count
        return isinstance(path.root, ex.Temp)


def widened(path: Path) -> Path:
    """All that lies beyond the first pointer on the way."""
    return Path(path.root, path.links[:1], None).followed(BEYOND) if len(path.links) > 1 else path.shifted(None)
