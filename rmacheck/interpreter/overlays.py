"""Variables that are other names for the same bytes, as in Fortran's `equivalence` and `common`."""

from __future__ import annotations

from collections import defaultdict

from rmacheck.interpreter.blocks import Block
from rmacheck.ir.program import Variable


class Overlays:
    def __init__(self) -> None:
        self._members: dict[str, dict[Variable, tuple[Block, int | None]]] = defaultdict(dict)

    def add(self, variable: Variable, block: Block) -> None:
        """Make it an alias of each that it may overlap."""
        for storage, start in variable.overlays:
            for other, (known, at) in self._members[storage].items():
                if other is variable or known in block.aliases:
                    continue
                if start is None or at is None or -(variable.least_size or 1) < start - at < (other.least_size or 1):
                    block.aliases += (known,)
                    known.aliases += (block,)
            self._members[storage][variable] = block, start
