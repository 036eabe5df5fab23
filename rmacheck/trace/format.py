"""The numbers of the trace format, for both the shim and the reader. docs/trace-format.md explains them.

Stored traces hold these values: add to them, and never change one.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum

VERSION = 2
READABLE_VERSIONS = (1, 2)
MAGIC = b"RMACHECK"
SLOT_BYTES = 64
SLOT_WORDS = 7
SERIES_LENGTH = 4
SERIES_WORDS = (0, 3, 4)  # in which the calls of a series differ: origin, target, target_disp

MANIFEST = "trace.json"
SYMBOLS = "symbols.json"
LOCK = ".rmacheck-lock"
NEXT = "next-trace"  # the folder of a trace that is being recorded, within that of an older one
RECORDS_NAME = re.compile(r"rank-(\d+)\.(\d+)\.records")

# Among the constants of a rank whose memory from `MPI_Alloc_mem` is watched from its allocation on.
WATCHES_ALLOC_MEM = "rmacheck watches Alloc_mem"
STATIC_START, STATIC_END = "rmacheck static start", "rmacheck static end"  # of the symmetric variables

FOLDER_VARIABLE = "RMACHECK_TRACE_DIR"
LIMIT_VARIABLE = "RMACHECK_TRACE_LIMIT"
PERIOD_VARIABLE = "RMACHECK_TRACE_PERIOD"  # the milliseconds at which recording begins and ends

# By these, the shim and the lookout both know a rank that has MPI linked in statically.
RANK_VARIABLES = ("PMI_RANK", "PMI_ID", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
BUILT_IN_TEXTS = (("MPIR_CVAR_", "MPI_Win_fence"), ("ompi_mpi_init: ",))  # even a stripped program has all of one group
WRAPPED_TEXT = "rmacheck_takes_static_calls"  # unless it has this from `rmacheck instrument`
STATIC_NOTICE = "has MPI linked in statically, and was not recorded; link it through `rmacheck instrument`"

ENDS_STEP = 0x80  # added to the state of a blocking collective or fence of all ranks
TICKS_PER_SECOND = 10


class Kind(IntEnum):
    MORE = 0  # continues the slot before it
    CONSTANTS = 1
    SITE = 2
    CALL = 3
    RETURN = 4
    RELEASE = 5
    EXCEPTION = 6
    SIGHT = 7
    ACCESS = 8
    THREAD = 9
    SERIES = 10  # further calls like an earlier one
    UNSEEN = 11  # an access that may have happened
    REPEAT = 12  # the slots before it occur several times
    PAUSE = 13  # what follows is only what later records rest on
    RESUME = 14
    COMMAND = 15  # the command line of rank 0


class Pause(IntEnum):
    """Why calls went unrecorded."""

    PCONTROL = 0
    PERIOD = 1
    SIZE_LIMIT = 2


class Failure(IntEnum):
    """What a record of an exception tells of."""

    UNCAUGHT = 0
    EXIT = 1  # a failing `sys.exit`
    PENDING = 2  # the next call is made while it is being handled


class State(IntEnum):
    """How far a call got."""

    ENTERED = 0
    RETURNED = 1
    FAILED = 2
    IDLE = 3  # a test or probe that found nothing


class Stop(IntEnum):
    """Why a rank stopped recording while it ran on."""

    NONE = 0
    SIZE_LIMIT = 1
    DISK_FULL = 2
    NO_MEMORY = 3
    OTHER_MPI = 4
    NO_INIT = 5  # it made a window while MPI was not initialized
    STATIC_MPI = 6


class Language(IntEnum):
    NATIVE = 0
    PYTHON = 1


class Sight(IntEnum):
    """Whether the code of a frame records its loads and stores."""

    UNKNOWN = 0
    INSTRUMENTED = 1
    PLAIN = 2


class Cause(IntEnum):
    FREED = 0
    REALLOCATED = 1
    COLLECTED = 2


class Mode(IntEnum):
    """The bits that describe an access. A plain load has none."""

    STORE = 1
    ATOMIC = 2
    VOLATILE = 4
    REPEATED = 8  # the same instruction touched the same bytes again
    UPDATE = 16  # a store that loads too
    UNSEEN = 32
    LOST = 64  # with UNSEEN: no access, but the last reference to a window's array has gone
    UNMAPPED = 128  # the bytes went with a window, and the process has nothing there now


class Step(IntEnum):
    """What a thread does to synchronize."""

    BEGIN = 0
    CREATE = 1
    JOIN = 2
    SIGNAL = 3
    OBSERVE = 4
    BROADCAST = 5
    LOCK = 6
    UNLOCK = 7
    FENCE = 8
    FORK = 9
    ENTER = 10
    LEAVE = 11
    MERGE = 12
    ARRIVE = 13
    DEPART = 14
    PIECE = 15
    PIECE_END = 16
    TASK = 17
    TASK_BEGIN = 18
    TASK_PAUSE = 19
    TASK_END = 20
    TASK_WAIT = 21
    GROUP_WAIT = 22
    NUMBERED = 23
    SHARED = 24


class Work(IntEnum):
    """The bits that describe a team or a task."""

    SERIAL = 1  # a team of one, or a task that its maker waits for
    DEPENDENT = 2


@dataclass(frozen=True, slots=True)
class Layout:
    """The fields of one call's records. A name that ends in `[]` is an array, and one in `{}` a table of texts."""

    name: str  # the call table's
    library: str  # the name of its dialect
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
