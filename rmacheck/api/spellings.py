"""From a name in C or Fortran source to its row in the call table."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import CallSpec
from rmacheck.model.location import Spelling

_BY_LOWER_NAME = {name.lower(): spec for name, spec in CALLS.items()}
_NAME = re.compile(r"(P|fo)?MPI_(\w+?)(_c)?", re.IGNORECASE)
_RMA_NAMES = "|".join(name for name, spec in CALLS.items() if spec.is_rma)

# Matches the name of any RMA call, in any case. Text without a match holds no RMA call.
RMA_CALL_NAME = re.compile(rf"\b(?:P|fo)?MPI_(?:{_RMA_NAMES})(?:_c)?\b", re.IGNORECASE)


class SpelledCall(NamedTuple):
    spec: CallSpec
    spelling: Spelling
    large: bool  # the `_c` form


@lru_cache(maxsize=1 << 14)
def find_call(name: str, *, ignore_case: bool = False) -> SpelledCall | None:
    """Look up `MPI_Put`, `PMPI_Put`, `MPI_Put_c`, `foMPI_Put` and the like."""
    match = _NAME.fullmatch(name)
    spec = _BY_LOWER_NAME.get(match[2].lower()) if match else None
    if match is None or spec is None:
        return None
    spelling = Spelling.FOMPI if (match[1] or "").lower() == "fo" else Spelling.MPI
    if spec.fompi_only and spelling is not Spelling.FOMPI:
        return None
    if not ignore_case and spelling.call(spec.name) != name.removeprefix("P").removesuffix("_c"):
        return None
    return SpelledCall(spec, spelling, match[3] is not None)
