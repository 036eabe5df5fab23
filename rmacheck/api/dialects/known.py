"""The list of dialects."""

from __future__ import annotations

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.fompi import FOMPI
from rmacheck.api.dialects.mpi import MPI
from rmacheck.api.dialects.openshmem.dialect import OPENSHMEM

DIALECTS = (MPI, FOMPI, OPENSHMEM)
BY_NAME: dict[str, Dialect] = {dialect.name: dialect for dialect in DIALECTS}
LAYERED = tuple(dialect for dialect in DIALECTS if dialect.is_layered)
WITH_OWN_NAMES = tuple(dialect for dialect in DIALECTS if dialect.declarations)
FORTRAN_MODULES = {file: module for dialect in DIALECTS for file, module in dialect.fortran_modules.items()}
