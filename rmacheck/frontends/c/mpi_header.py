"""The `mpi.h` of a scan, written from the call table, so that results are the same for every MPI."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from rmacheck.api import constants
from rmacheck.api.calls import CALLS
from rmacheck.api.signature import ArgumentType
from rmacheck.api.spellings import find_call

_TYPES = """
typedef long MPI_Aint, MPI_Count, MPI_Offset;
typedef int MPI_Datatype, MPI_Op, MPI_Comm, MPI_Group, MPI_Win, MPI_Info, MPI_Request, MPI_Message, MPI_Errhandler;
typedef int MPI_File, MPI_Session, MPI_Fint, foMPI_Win, foMPI_Op, foMPI_Request;
typedef struct MPI_Status { int MPI_SOURCE, MPI_TAG, MPI_ERROR, __hidden[2]; } MPI_Status;
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
typedef int MPI_Win_copy_attr_function(MPI_Win, int, void *, void *, void *, int *);
typedef int MPI_Win_delete_attr_function(MPI_Win, int, void *, void *);
typedef void MPI_Win_errhandler_function(MPI_Win *, int *, ...);
typedef void MPI_Comm_errhandler_function(MPI_Comm *, int *, ...);
"""
_POINTER_TYPES = {"STATUS_IGNORE": "MPI_Status", "STATUSES_IGNORE": "MPI_Status", "BOTTOM": "void", "IN_PLACE": "void"}


def mpi_header(words: Iterable[str]) -> str:
    """Declares the calls among `words`, in whatever spelling they have there, and all of MPI's constants."""
    names = {*(word for word in words if "MPI_" in word), *(f"MPI_{name}" for name in CALLS)}
    prototypes = filter(None, map(_prototype, sorted(names)))
    body = "\n".join([_TYPES, *_constants(), *prototypes])
    return f"#pragma once\n#include <stddef.h>\n#include <stdint.h>\n__RMACHECK_BEGIN_C\n{body}\n__RMACHECK_END_C\n"


def _constants() -> Iterator[str]:
    for name, value in constants.MPI.items():
        cast = f"({_POINTER_TYPES.get(name, 'int')} *)" if name in constants.POINTERS else ""
        yield f"#define MPI_{name} ({cast}{value})" if cast or value < 0 else f"#define MPI_{name} {value}"
    for name, value in constants.FOMPI.items():
        yield f"#define foMPI_{name} ({value})"


@cache
def _prototype(name: str) -> str | None:
    if (call := find_call(name)) is None:
        return None
    types = (
        "__rmacheck_callback" if each.type is ArgumentType.CALLBACK else each.c_type(call.large)
        for each in call.spec.parameters
    )
    return f"{call.spec.returns} {name}({', '.join(types) or 'void'});"
