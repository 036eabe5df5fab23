"""foMPI, which has MPI's one-sided calls under another prefix, and notified access."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.mpi import GET, PUT
from rmacheck.api.signature import CallSpec, Kind, parse_rows
from rmacheck.model.location import Spelling

_ROWS = {
    Kind.WINDOW: {"Notify_init": "win source=src_rank:int tag:int count:int >request"},
    Kind.OPERATION: {
        "Put_notify=Put": f"{PUT} tag:int",
        "Get_notify=Get": f"{GET} tag:int",
        "Rput_notify=Put": f"{PUT} >request tag:int",
        "Rget_notify=Get": f"{GET} >request tag:int",
    },
}
# The real values, because a program may bring foMPI's own header.
_CONSTANTS = {
    **constants.numbered(0, " ".join(constants.OPS)),
    **constants.numbered(1, "LOCK_SHARED LOCK_EXCLUSIVE"),
    **constants.numbered(0, "WIN_FLAVOR_CREATE WIN_FLAVOR_ALLOCATE WIN_FLAVOR_DYNAMIC"),
    **constants.numbered(0, "WIN_SEPARATE WIN_UNIFIED"),
    **constants.numbered(0, "WIN_BASE WIN_SIZE WIN_DISP_UNIT WIN_CREATE_FLAVOR WIN_MODEL"),
    **{name: 1024 << index for index, name in enumerate(constants.MODES)},
    **dict.fromkeys(("WIN_NULL", "REQUEST_NULL", "COMM_NULL"), 0),
    "ANY_SOURCE": -1,
    "ANY_TAG": -2,
    "TAG_UB": 32767,
    "UNDEFINED": 17383,
}


def _has_call(spec: CallSpec) -> bool:
    is_extra = spec.name in ("Init", "Finalize", "Alloc_mem", "Free_mem", "Type_free")
    return (spec.is_rma or spec.kind is Kind.REQUEST or is_extra) and "shared" not in spec.name


FOMPI = Dialect(
    spelling=Spelling("foMPI_", "foMPI"),
    headers=("fompi.h",),
    calls=parse_rows(_ROWS),
    constants=_CONSTANTS,
    fortran_modules={"fompif.h": "fompi"},
    is_layered=True,
    handle_widths={"MPI_Win": 8, "MPI_Request": 8, "MPI_Op": 4},
    has_call=_has_call,
    bitwise_on_double=True,
    is_unified=True,
    gives_attributes_by_value=True,
    stored_flag="is_fompi",
)
