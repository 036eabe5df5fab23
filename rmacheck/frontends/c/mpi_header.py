"""The `mpi.h` of a scan, written from the call table, so that results are the same for every MPI."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from rmacheck.api import constants
from rmacheck.api.calls import CALLS
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.known import LAYERED
from rmacheck.api.signature import ArgumentType
from rmacheck.api.spellings import find_call

# Integers of different widths are types of their own, as in Open MPI, and convert freely, as in MPICH.
# All have four bytes, and are lowered as `int`.
_HANDLES = ("Datatype", "Op", "Comm", "Group", "Win", "Info", "Request", "Message", "Errhandler")
_TYPES = "".join(f"typedef unsigned _BitInt({32 - at}) MPI_{name};\n" for at, name in enumerate(_HANDLES))
_TYPES += """typedef _BitInt(32) MPI_File; typedef _BitInt(31) MPI_Session;
typedef long MPI_Aint, MPI_Count, MPI_Offset;
typedef int MPI_Fint;
typedef struct MPI_Status { int MPI_SOURCE, MPI_TAG, MPI_ERROR, __hidden[2]; } MPI_Status;
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
typedef int MPI_Win_copy_attr_function(MPI_Win, int, void *, void *, void *, int *);
typedef int MPI_Win_delete_attr_function(MPI_Win, int, void *, void *);
typedef void MPI_Win_errhandler_function(MPI_Win *, int *, ...);
typedef void MPI_Comm_errhandler_function(MPI_Comm *, int *, ...);
"""
_TYPES += "".join(
    f"typedef {handle} {handle.replace('MPI_', each.spelling.prefix)};\n"
    for each in LAYERED
    for handle in each.handle_widths
)
_POINTER_TYPES = {"STATUS_IGNORE": "MPI_Status", "STATUSES_IGNORE": "MPI_Status", "BOTTOM": "void", "IN_PLACE": "void"}


def mpi_header(words: Collection[str], others: Iterable[Dialect], *, is_whole: bool) -> str:
    """Declares the calls and constants among `words`, in whatever spelling they have there, and those of `others`.

    A whole header, which takes longer to parse than most programs, is for code that may put names together.
    """
    names = {word for word in words if "MPI_" in word}
    if is_whole:
        names.update(_constants(), (f"MPI_{name}" for name in CALLS))
    ordered = sorted(names)
    body = "\n".join([_TYPES, *filter(None, map(_constants().get, ordered)), *filter(None, map(_prototype, ordered))])
    body += "".join(f"\n{each.declarations(words)}" for each in others if each.declarations)
    return f"#pragma once\n#include <stddef.h>\n#include <stdint.h>\n__RMACHECK_BEGIN_C\n{body}\n__RMACHECK_END_C\n"


@cache
def _constants() -> dict[str, str]:
    """The definition of each."""
    values = {each.spelling.constant(name): f"({value})" for each in LAYERED for name, value in each.constants.items()}
    for name, value in constants.MPI.items():
        cast = f"({_POINTER_TYPES.get(name, 'int')} *)" if name in constants.POINTERS else ""
        values[f"MPI_{name}"] = f"({cast}{value})" if cast or value < 0 else str(value)
    for kind in _HANDLES:
        values |= {f"MPI_{name}": f"((MPI_{kind}){value})" for name, value in constants.HANDLES[kind.upper()].items()}
    lines = {name: f"#define {name} {value}" for name, value in values.items()}
    # A configuration may choose an older MPI, to reach the code for it.
    return lines | {"MPI_VERSION": f"#ifndef MPI_VERSION\n{lines['MPI_VERSION']}\n#endif"}


@cache
def _prototype(name: str) -> str | None:
    if (call := find_call(name)) is None:
        return None
    types = (
        "__rmacheck_callback" if each.type is ArgumentType.CALLBACK else each.c_type(call.large)
        for each in call.spec.parameters
    )
    return f"{call.spec.returns} {name}({', '.join(types) or 'void'});"
