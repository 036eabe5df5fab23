"""The values that MPI's named constants have in a scan.

They are rmacheck's own, so that results are the same for every MPI. Handles are integers too, each kind in a range
that no ordinary number is likely to hit.
"""

from __future__ import annotations

from rmacheck.model.basic_types import SYNONYMS
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Op

FIRST_CREATED_HANDLE = 0x7200_0000


def numbered(first: int, names: str) -> dict[str, int]:
    return {name: first + index for index, name in enumerate(names.split())}


OPS = [op.name for op in Op if op.value <= Op.NO_OP.value]

DATATYPES = numbered(0x7110_0000, " ".join(["DATATYPE_NULL", *PREDEFINED]))
DATATYPES |= {synonym: DATATYPES[name] for synonym, name in SYNONYMS.items()}

# By the name of the argument type, then by the constant's name without the `MPI_` prefix.
HANDLES: dict[str, dict[str, int]] = {
    "DATATYPE": DATATYPES,
    "OP": numbered(0x7120_0000, " ".join([*OPS, "OP_NULL"])),
    "COMM": numbered(0x7130_0000, "COMM_NULL COMM_WORLD COMM_SELF"),
    "GROUP": numbered(0x7140_0000, "GROUP_NULL GROUP_EMPTY"),
    "WIN": numbered(0x7150_0000, "WIN_NULL"),
    "INFO": numbered(0x7160_0000, "INFO_NULL INFO_ENV"),
    "REQUEST": numbered(0x7170_0000, "REQUEST_NULL"),
    "MESSAGE": numbered(0x7180_0000, "MESSAGE_NULL MESSAGE_NO_PROC"),
    "ERRHANDLER": numbered(0x7190_0000, "ERRHANDLER_NULL ERRORS_ARE_FATAL ERRORS_RETURN ERRORS_ABORT"),
}

# Passed in place of an address.
POINTERS = numbered(0x71A0_0000, "BOTTOM IN_PLACE STATUS_IGNORE STATUSES_IGNORE UNWEIGHTED WEIGHTS_EMPTY")

# A free bit above each flag shows when it was added twice.
MODES = {
    f"MODE_{name}": 1 << (16 + 2 * index)
    for index, name in enumerate(("NOCHECK", "NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED"))
}

INTEGERS = {
    "SUCCESS": 0,
    "PROC_NULL": PROC_NULL,
    "ANY_SOURCE": ANY_SOURCE,
    "ANY_TAG": ANY_TAG,
    "ROOT": -1_000_004,
    "UNDEFINED": -32766,
    "VERSION": 4,
    "SUBVERSION": 1,
    "ADDRESS_KIND": 8,
    "OFFSET_KIND": 8,
    "COUNT_KIND": 8,
    "INTEGER_KIND": 4,
    "STATUS_SIZE": 5,
    "MAX_OBJECT_NAME": 64,
    "MAX_PROCESSOR_NAME": 256,
    "MAX_ERROR_STRING": 512,
    "MAX_INFO_KEY": 255,
    "MAX_INFO_VAL": 1024,
    **MODES,
    **numbered(0x71B0_0000, "LOCK_EXCLUSIVE LOCK_SHARED"),
    **numbered(0, "THREAD_SINGLE THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE"),
    **numbered(0, "IDENT CONGRUENT SIMILAR UNEQUAL"),
    **numbered(1, "COMM_TYPE_SHARED COMM_TYPE_HW_GUIDED COMM_TYPE_HW_UNGUIDED"),
    **numbered(1, "WIN_FLAVOR_CREATE WIN_FLAVOR_ALLOCATE WIN_FLAVOR_DYNAMIC WIN_FLAVOR_SHARED"),
    **numbered(1, "WIN_SEPARATE WIN_UNIFIED"),
    **numbered(0x71C0_0000, "WIN_BASE WIN_SIZE WIN_DISP_UNIT WIN_CREATE_FLAVOR WIN_MODEL KEYVAL_INVALID TAG_UB"),
    **numbered(0x71D0_0000, "ORDER_C ORDER_FORTRAN"),
    **numbered(0x71E0_0000, "DISTRIBUTE_BLOCK DISTRIBUTE_CYCLIC DISTRIBUTE_NONE DISTRIBUTE_DFLT_DARG"),
}

MPI = INTEGERS | POINTERS | {name: value for handles in HANDLES.values() for name, value in handles.items()}

# A status is `STATUS_SIZE` default integers; these are the byte offsets of its public fields.
STATUS_FIELDS = {"SOURCE": 0, "TAG": 4, "ERROR": 8}
