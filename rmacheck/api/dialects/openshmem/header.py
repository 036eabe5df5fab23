"""The `shmem.h` of a scan."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.api import acts
from rmacheck.api.constants import numbered
from rmacheck.api.dialects.openshmem.calls import find_call
from rmacheck.api.signature import ArgumentType, CallSpec, Parameter

_TYPES = "typedef long shmem_ctx_t, shmem_team_t; typedef struct { int num_contexts; } shmem_team_config_t;"
_WORK_ARRAYS = ("", "BARRIER_", "BCAST_", "COLLECT_", "REDUCE_", "ALLTOALL_", "ALLTOALLS_")
_CONSTANTS = {
    "MAJOR_VERSION": 1,
    "MINOR_VERSION": 5,
    "MAX_NAME_LEN": 256,
    "VENDOR_STRING": '"rmacheck"',
    "SYNC_VALUE": 0,
    "REDUCE_MIN_WRKDATA_SIZE": 1,
    **{f"{name}SYNC_SIZE": 2 for name in _WORK_ARRAYS},
    **numbered(0, "THREAD_SINGLE THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE"),
    **numbered(0, "CMP_EQ CMP_NE CMP_GT CMP_LE CMP_LT CMP_GE"),  # as in `acts.COMPARISONS`
    **numbered(0, "SIGNAL_SET SIGNAL_ADD"),  # as in `acts.SIGNAL_OPS`
    **dict.fromkeys(("CTX_PRIVATE", "TEAM_NUM_CONTEXTS", "MALLOC_ATOMICS_REMOTE"), 1),
    **dict.fromkeys(("CTX_SERIALIZED", "MALLOC_SIGNAL_REMOTE"), 2),
    "CTX_NOSTORE": 4,
    "CTX_DEFAULT": f"{acts.DEFAULT_CONTEXT}L",
    "CTX_INVALID": f"{acts.NO_CONTEXT}L",
    "TEAM_WORLD": f"{acts.WORLD_TEAM}L",
    "TEAM_SHARED": f"{acts.NODE_TEAM}L",
    "TEAM_INVALID": f"{acts.NO_TEAM}L",
}
# A configuration may choose an older version, to reach the code for it.
_MACROS = [
    f"#ifndef {name}\n#define {name} {value}\n#endif"
    for word, value in _CONSTANTS.items()
    for name in (f"SHMEM_{word}", f"_SHMEM_{word}")
]


def declarations(words: Iterable[str]) -> str:
    return "\n".join([_TYPES, *_MACROS, *map(_prototype, filter(None, map(find_call, sorted(words))))])


def _prototype(spec: CallSpec) -> str:
    item = spec.meaning.c_item if spec.meaning else ""
    if spec.overload:
        return f"#ifdef __cplusplus\n{spec.returns} {spec.name}(...);\n#else\n{spec.returns} {spec.name}();\n#endif"
    return f"{spec.returns} {spec.name}({', '.join(_c_type(each, item) for each in spec.parameters) or 'void'});"


def _c_type(parameter: Parameter, item: str) -> str:
    if parameter.type is ArgumentType.ITEM:
        return item or "long"
    return (
        "const volatile void *"
        if parameter.type is ArgumentType.BUFFER
        else parameter.c_type().replace("MPI_Count", "long")
    )
