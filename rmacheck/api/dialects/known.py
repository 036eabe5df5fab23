"""The list of dialects."""

from __future__ import annotations

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.fompi import FOMPI
from rmacheck.api.dialects.mpi import MPI

DIALECTS = (MPI, FOMPI)
BY_NAME: dict[str, Dialect] = {dialect.name: dialect for dialect in DIALECTS}
LAYERED = tuple(dialect for dialect in DIALECTS if dialect.is_layered)
FORTRAN_MODULES = {file: module for dialect in DIALECTS for file, module in dialect.fortran_modules.items()}
