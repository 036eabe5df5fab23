"""The MPI objects that one rank has handles of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from rmacheck.api.constants import FIRST_CREATED_HANDLE
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.values import Value
from rmacheck.model.datatypes import Datatype
from rmacheck.model.findings import Skipped
from rmacheck.model.handles import Communicator, HandleState, Window
from rmacheck.model.location import Site
from rmacheck.model.numbers import Number


@dataclass(frozen=True, slots=True)
class Grid:
    dims: tuple[int, ...]
    periods: tuple[bool, ...]


@dataclass(eq=False, slots=True)
class Comm:
    model: Communicator
    rank: Number
    size: Number
    grid: Grid | None = None
    returns_errors: bool = False  # its error handler lets the program go on
    collectives: count[int] = field(default_factory=count)
    windows: count[int] = field(default_factory=count)


@dataclass(frozen=True, slots=True)
class Segment:
    """One rank's part of a window."""

    base: Value
    size: Value
    disp_unit: Value


@dataclass(eq=False, slots=True)
class Win:
    model: Window
    comm: Comm | None = None
    own: Segment | None = None
    segments: list[Segment] | None = None  # by rank
    may_have_one_owner: bool = False  # to a rank that is alone: a branch leaves some segments empty
    made_at: Site | None = None
    returns_errors: bool = False
    is_freed: bool = False
    has_escaped: bool = False
    first_escape: Skipped | None = None
    is_dirty: bool = True  # the rules know something of its state
    is_distinct: bool = True  # no other handle that the rank has can be this window
    collectives: count[int] = field(default_factory=count)
    in_flight: dict[Number | None, set[Block]] = field(default_factory=dict)  # the buffers of operations, by target


@dataclass(frozen=True, slots=True)
class Group:
    members: tuple[int, ...] | None
    is_world: bool = False  # as in `Communicator`


@dataclass(eq=False, slots=True)
class Type:
    layout: Datatype | None
    state: HandleState
    changed_at: Site | None
    skips_start: bool | None = None  # as in `TypeUse`


@dataclass(eq=False, slots=True)
class Info:
    entries: dict[str, str] | None


@dataclass(eq=False, slots=True)
class UserOp:
    pass


@dataclass(eq=False, slots=True)
class Pending:
    """A started communication."""

    id: int
    is_ready: Callable[[], bool] = lambda: True
    finish: Callable[[], list[Value] | None] = lambda: None  # delivers the data, and returns the status


@dataclass(eq=False, slots=True)
class Request:
    pending: Pending | None
    restart: Callable[[], Pending] | None = None  # of a persistent request
    is_unclaimed: bool = False  # it is known to be complete, but no wait or test has returned it

    @property
    def is_active(self) -> bool:
        return self.pending is not None or self.is_unclaimed


_Object = TypeVar("_Object")


class Objects:
    def __init__(self) -> None:
        self.request_ids = count(1)
        self.gaps: tuple[Hashable, ...] = ()  # the loops whose communication this rank has skipped
        self.failed_tests: set[Hashable] = set()
        self.has_run_unseen_code = False
        self.has_delete_callbacks = False  # of attributes, by which libraries clean up in `Finalize`
        self.has_all_ranks = False  # in a communicator, by the will of a made-up caller
        self.is_initialized = False
        self.is_finalized = False
        self._tables: defaultdict[type, dict[Value, Any]] = defaultdict(dict)
        self._handles = count(FIRST_CREATED_HANDLE)

    def add(self, new: object) -> int:
        self.adopt(handle := next(self._handles), new)
        return handle

    def adopt(self, handle: Value, found: object) -> None:
        """Note what a handle names that MPI did not hand out here: a predefined one, or an unknown."""
        self._tables[type(found)][handle] = found

    def find(self, handle: Value, kind: type[_Object]) -> _Object | None:
        found: _Object | None = self._tables[kind].get(handle)
        return found

    def handles_that_may_be_copied(self) -> list[int]:
        """Those whose loss or reuse the rules watch."""
        return [handle for kind in (Win, Request) for handle in self._tables[kind] if isinstance(handle, int)]

    def every(self, kind: type[_Object]) -> list[tuple[Value, _Object]]:
        return list(self._tables[kind].items())
