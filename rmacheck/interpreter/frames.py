"""One running call of a function."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rmacheck.analysis.flow import Flow
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.values import Value
from rmacheck.ir.program import Function
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.interpreter.loops import Progress


@dataclass(eq=False, slots=True)
class Frame:
    function: Function
    flow: Flow
    caller: Frame | None
    born: int
    location: Location  # of what it is executing
    locals: list[Block | None]
    temps: dict[int, Value] = field(default_factory=dict)
    stack_blocks: list[Block] = field(default_factory=list)  # what it allocated on the stack besides its locals
    loops: dict[int, Progress] = field(default_factory=dict)  # by head
    result: Value | None = None  # set once it returns

    def path(self) -> list[Location]:
        """Where this frame and its callers stand in the user's code, innermost first."""
        frame: Frame | None = self
        places = []
        while frame is not None:
            if not frame.function.is_library:
                places.append(frame.location)
            frame = frame.caller
        return places or [self.location]
