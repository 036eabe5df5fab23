"""From a name in C or Fortran source to its row in the call table."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from rmacheck.api.calls import CALLS
from rmacheck.api.dialects import BEFORE_MPI, OWN_CALL
from rmacheck.api.dialects.known import BY_NAME, LAYERED, WITH_OWN_NAMES
from rmacheck.api.signature import CallSpec
from rmacheck.model.location import Spelling

_MPI = BY_NAME["MPI"]
_BY_LOWER_NAME = {name.lower(): spec for name, spec in CALLS.items()}
_BY_LOWER_PREFIX = {dialect.spelling.prefix.lower(): dialect for dialect in LAYERED}
_NAME = re.compile(rf"({BEFORE_MPI}MPI_)(\w+?)(_c)?", re.IGNORECASE)
_RMA_NAMES = "|".join(name for name, spec in CALLS.items() if spec.is_rma)

# Matches the name of any RMA call, in any case. Text without a match holds no RMA call.
RMA_CALL_NAME = re.compile(rf"\b{BEFORE_MPI}MPI_(?:{_RMA_NAMES})(?:_c)?\b", re.IGNORECASE)
# The same for C, where other libraries have bindings too. It also matches names that are none of their calls.
RMA_NAME_IN_C = re.compile(rf"(?i:{RMA_CALL_NAME.pattern})|\b{OWN_CALL}\w*")


class SpelledCall(NamedTuple):
    spec: CallSpec
    spelling: Spelling
    large: bool  # the `_c` form


@lru_cache(maxsize=1 << 14)
def find_call(name: str, *, ignore_case: bool = False) -> SpelledCall | None:
    """Look up `MPI_Put`, `PMPI_Put`, `MPI_Put_c`, a layered library's names, and in C those of the others."""
    for dialect in () if ignore_case else WITH_OWN_NAMES:
        if own := dialect.find_call(name):
            return SpelledCall(own, dialect.spelling, False)
    match = _NAME.fullmatch(name)
    spec = _BY_LOWER_NAME.get(match[2].lower()) if match else None
    if match is None or spec is None:
        return None
    dialect = _BY_LOWER_PREFIX.get(match[1].lower(), _MPI)
    if spec.name not in _MPI.calls and spec.name not in dialect.calls:
        return None
    spelling = dialect.spelling
    if not ignore_case and spelling.call(spec.name) != name.removeprefix("P").removesuffix("_c"):
        return None
    return SpelledCall(spec, spelling, match[3] is not None)
