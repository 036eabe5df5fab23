"""OpenSHMEM's entry in the list of dialects."""

from __future__ import annotations

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.openshmem.calls import find_call
from rmacheck.api.dialects.openshmem.header import declarations
from rmacheck.api.dialects.openshmem.wording import Wording

OPENSHMEM = Dialect(
    spelling=Wording("SHMEM_", "OpenSHMEM"),
    headers=("shmem.h", "shmemx.h", "mpp/shmem.h", "mpp/shmemx.h"),
    versions=(
        {"SHMEM_MAJOR_VERSION": "1", "SHMEM_MINOR_VERSION": "5"},
        *({"SHMEM_MINOR_VERSION": each} for each in "431"),
    ),
    find_call=find_call,
    declarations=declarations,
    launchers=("oshrun", "shmemrun"),
    compiler="oshcc",
    shared_object="liboshmem.so",
    asks_if_symmetric="pshmem_addr_accessible",
)
