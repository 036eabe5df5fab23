"""What a call on symmetric memory does. Such a library says in a call's name what MPI says in arguments."""

from __future__ import annotations

from dataclasses import dataclass
from enum import auto

from rmacheck.model.enums import KeyEnum
from rmacheck.model.events import OperationKind, Pattern
from rmacheck.model.handles import Op

# The values that predefined handles and constants have in a scan.
WORLD_TEAM, NODE_TEAM, NO_TEAM, DEFAULT_CONTEXT, NO_CONTEXT = range(0x71F0_0000, 0x71F0_0005)
COMPARISONS = ("==", "!=", ">", "<=", "<", ">=")
SIGNAL_OPS = (Op.REPLACE, Op.SUM)


class Act(KeyEnum):
    START = auto()
    END = auto()
    OPERATE = auto()
    COMPLETE = auto()
    ORDER = auto()
    BARRIER = auto()  # it completes, and then meets
    MEET = auto()
    EXCHANGE = auto()  # a collective that moves data
    ALLOCATE = auto()  # with the role `old`, it frees that too
    FREE = auto()
    LOCK = auto()  # with `failure`, it only tries
    UNLOCK = auto()
    WATCH = auto()  # it waits for, tests or reads a flag of its own rank
    POINT = auto()  # to another rank's copy
    MAKE_CONTEXT = auto()
    FREE_CONTEXT = auto()
    SPLIT = auto()
    RANK = auto()
    SIZE = auto()
    TRANSLATE = auto()
    IS_SYMMETRIC = auto()
    NOTHING = auto()


@dataclass(frozen=True, slots=True)
class Meaning:
    act: Act
    item: str = ""  # the datatype of its items; empty if that follows from the type of a pointer
    c_item: str = ""  # the same in C, for those that are passed or returned by value
    kind: OperationKind | None = None
    op: Op | None = None
    is_blocking: bool = True
    pattern: Pattern = Pattern.ALL_TO_ALL
    parts: tuple[bool, bool | None] = (
        False,
        False,
    )  # whether it sends, and receives, one for each member
    failure: str = ""  # of a test: a comparison in C that holds for its result if it has found nothing
