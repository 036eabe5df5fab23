"""One MPI call with its arguments' values, whichever language made it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rmacheck.api.acts import Act
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.known import BY_NAME
from rmacheck.api.signature import ArgumentType, CallSpec, Parameter
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Value
from rmacheck.ir.instructions import MpiArgument
from rmacheck.model.events import WindowEvent
from rmacheck.model.handles import PROC_NULL
from rmacheck.model.location import Location, Site
from rmacheck.model.numbers import Affine, Number, bounds
from rmacheck.model.rejection import is_rejected

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

# Results by role. An array is a list, and so is a status: source, tag, error. `return` is a function's value.
# A result that is left out is unknown.
Outputs: TypeAlias = dict[str, "Value | list[Value]"]

LONGEST_ARRAY = 4096  # longer array arguments count as unknown

_WIDE = {ArgumentType.AINT, ArgumentType.BYTES, ArgumentType.OLD_AINT, ArgumentType.BIG_COUNT, ArgumentType.POINTER}


class RejectedError(Exception):
    """The call returns an error code, and has no effect."""


@dataclass(slots=True)
class Invocation:
    """Inputs are values by role, and one that is left out is unknown.

    A buffer is a pointer, a handle that the call replaces is the handle itself, and an array is a list or a pointer.
    """

    rank: Rank
    spec: CallSpec
    site: Site
    inputs: Mapping[str, Value | list[Value]]
    written_at: Location | None = None  # the call site that this counts as, for coverage
    details: Mapping[str, MpiArgument] = field(default_factory=dict)  # their `value` is not used
    large: bool = False
    first_index: int = 0
    ignores_result: bool = False  # nothing ever reads the buffer that it fetches into

    @property
    def dialect(self) -> Dialect:
        return BY_NAME[self.site.spelling.library]

    @property
    def place(self) -> dict[str, Any]:
        """The fields that all of this call's events share."""
        return {"rank": self.rank.index, "site": self.site}

    def check(self, event: WindowEvent, returns_errors: bool) -> None:
        """Give up the call if the library is sure to reject it, and its error handler lets the program go on."""
        if returns_errors and is_rejected(event):
            self.rank.stream.rejected.append(event)
            raise RejectedError

    def takes(self, role: str) -> bool:
        return role in self.spec.roles

    def constant(self, name: str) -> int | None:
        """A constant's value in the library that is called."""
        return self.dialect.constants.get(name)

    def value(self, role: str) -> Value:
        given = self.inputs.get(role)
        if given is None or isinstance(given, list):
            return self.rank.symbols.fresh()
        if self.spec.is_rma and self.rank.summary is None:
            self.rank.insist_on(given)
        return settled(given)

    def number(self, role: str) -> Number | None:
        value = self.value(role)
        return value if isinstance(value, int | Affine) else None

    def target(self) -> Number | None:
        """The target rank. A run is dropped that guessed it to be a marker for "no rank yet", such as -1."""
        target, given = self.number("target"), self.inputs.get("target")
        if isinstance(given, Affine) and bounds(given)[1] < 0 and target != PROC_NULL:
            raise Exited(is_failure=True)
        return target

    def integer(self, role: str) -> int | None:
        value = self.value(role)
        return value if isinstance(value, int) else None

    def text(self, role: str) -> str | None:
        value = self.value(role)
        if (at := self.rank.heap.pointer(value)) is not None:
            value = self.rank.heap.load(at, 8)
        return value if isinstance(value, str) else None

    def item_size(self, parameter: Parameter) -> int:
        if (detail := self.details.get(parameter.role)) is not None and detail.width:
            return detail.width
        is_widened = self.large and parameter.type in (ArgumentType.COUNT, ArgumentType.DISPLACEMENT)
        return 8 if is_widened or parameter.type in _WIDE else 4

    def _each_item(self, role: str, length: Number | None) -> Iterator[Value] | None:
        given = self.inputs.get(role)
        if isinstance(given, list):
            return map(settled, given[:length] if isinstance(length, int) else given)
        if length == 0:
            return iter(())
        at = None if given is None else self.rank.heap.pointer(given)
        if at is None or not isinstance(length, int) or not 0 <= length <= LONGEST_ARRAY:
            return None
        size = self.item_size(next(parameter for parameter in self.spec.parameters if parameter.role == role))
        return (settled(self.rank.heap.load(at + index * size, size)) for index in range(length))

    def items(self, role: str, length: Number | None) -> list[Value] | None:
        items = self._each_item(role, length)
        return None if items is None else list(items)

    def integers(self, role: str, length: Number | None) -> list[int] | None:
        """The array, if all of it is known."""
        if (items := self._each_item(role, length)) is None:
            return None
        known = []
        for item in items:
            if not isinstance(item, int):
                return None
            known.append(item)
        return known


# A model returns its outputs, or is a generator that does, if it may have to wait.
MODELS: dict[str | Act, Callable[[Invocation], Any]] = {}
_Model = TypeVar("_Model", bound=Callable[[Invocation], Any])


def models(*names: str | Act) -> Callable[[_Model], _Model]:
    """Register the model of the calls whose `CallSpec.base`, or whose act, is among the names."""

    def register(function: _Model) -> _Model:
        MODELS.update(dict.fromkeys(names, function))
        return function

    return register
