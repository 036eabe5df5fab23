"""The names that MPI's modules and the intrinsic modules provide."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from rmacheck.api import constants
from rmacheck.api.dialects.known import FORTRAN_MODULES, LAYERED

MPI_F08_MODULES = frozenset({"mpi_f08", "mpi_f08_types", "pmpi_f08"})
MPI_MODULES = MPI_F08_MODULES | set(FORTRAN_MODULES.values())
LAYERED_PREFIXES = {dialect.spelling.prefix.lower(): dialect for dialect in LAYERED}
MPI_PREFIXES = ("mpi_", "pmpi_", "mpix_", *LAYERED_PREFIXES)

_C_KINDS = {
    1: "signed_char int8_t int_least8_t bool char",
    2: "short int16_t int_least16_t",
    4: "int int32_t int_least32_t float float_complex",
    8: "long long_long size_t intptr_t ptrdiff_t intmax_t int64_t int_least64_t double double_complex",
    16: "long_double",
}
_MPI_CONSTANTS = {
    **{f"mpi_{name.lower()}": value for name, value in constants.MPI.items()},
    **{
        prefix + name.lower(): value
        for prefix, dialect in LAYERED_PREFIXES.items()
        for name, value in {**constants.MPI, **dialect.constants}.items()
    },
    **{f"mpi_{name.lower()}": offset // 4 + 1 for name, offset in constants.STATUS_FIELDS.items()},
}
_C_CONSTANTS = {f"c_{name}": kind for kind, names in _C_KINDS.items() for name in names.split()}
_C_CONSTANTS |= {"c_null_ptr": 0, "c_null_funptr": 0}
_ENVIRONMENT_CONSTANTS = {
    **{f"{base}{bits}": bits // 8 for base in ("int", "real") for bits in (8, 16, 32, 64, 128)},
    "input_unit": 5,
    "output_unit": 6,
    "error_unit": 0,
    "iostat_end": -1,
    "iostat_eor": -2,
    "numeric_storage_size": 32,
    "character_storage_size": 8,
    "file_storage_size": 8,
}
_CONSTANTS = _MPI_CONSTANTS | _C_CONSTANTS | _ENVIRONMENT_CONSTANTS

# By module, how the names that it provides begin.
_PREFIXES = {
    **dict.fromkeys(MPI_MODULES, MPI_PREFIXES),
    **dict.fromkeys(("omp_lib", "omp_lib_kinds"), ("omp_",)),
    **dict.fromkeys(("ieee_arithmetic", "ieee_exceptions", "ieee_features"), ("ieee_",)),
}
_NAMES = {
    "iso_c_binding": {*_C_CONSTANTS, "c_ptr", "c_funptr", "c_null_char", "c_new_line"},
    "iso_fortran_env": set(_ENVIRONMENT_CONSTANTS),
}
KNOWN_MODULES = _PREFIXES.keys() | _NAMES.keys()


@dataclass(frozen=True, slots=True)
class Provided:
    """A name from a module that has no source: one of those above, or one that was not found."""

    module: str  # empty for one of MPI's names whose module was not seen
    name: str

    @property
    def value(self) -> int | None:
        return _CONSTANTS.get(self.name) if self.module in KNOWN_MODULES or not self.module else None


@cache
def library_routines() -> frozenset[str]:
    lines = Path(__file__).with_name("libraries.txt").read_text(encoding="ascii").splitlines()[1:]
    rows = ([part.split() or [""] for part in line.split(":")] for line in lines)
    return frozenset("".join(parts) for row in rows for parts in product(*row))


def provides(module: str, name: str) -> bool:
    return name in _NAMES.get(module, ()) or name.startswith(_PREFIXES.get(module, ()))
