"""The calls that a repair may add, as events and as text in the names of one function."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rmacheck.advice.script import Script, Spot
from rmacheck.model.events import (
    Collective,
    Event,
    Operation,
    Pattern,
    RequestDone,
    SymmetricCall,
    Sync,
    SyncKind,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import Communicator, Flavor, LockType, Window
from rmacheck.model.location import Site, Spelling
from rmacheck.model.synchronization import Does, calls_that

BARRIER, WAIT, FREE = "Barrier", "Wait", "Win_free"
_OF_ONE_TARGET = {kind.value for kind in calls_that(Does.ONE_TARGET)}
_ASSERTING = {kind.value for kind in (SyncKind.FENCE, SyncKind.LOCK, SyncKind.LOCK_ALL)}


@dataclass(frozen=True, slots=True)
class Call:
    name: str  # in the call table
    like: Event  # a call of the same function, whose handles it takes
    lock_type: LockType | None = None
    is_on_world: bool = False  # a barrier in a function that names no communicator
    team: Collective | None = None  # of a barrier on symmetric memory: one that it is like

    @property
    def is_collective(self) -> bool:
        return self.name in (BARRIER, FREE, SyncKind.FENCE.value)

    @property
    def members(self) -> frozenset[int]:
        like = self.team or self.like
        group = like.comm if isinstance(like, Collective) else like.window if isinstance(like, WindowEvent) else None
        return frozenset((group and group.members) or ())

    def events(self, beside: Event, site: Site, like: Event) -> list[Event]:
        """`like` is an execution of the same statement as this call's. Empty if the call cannot be made."""
        if not (isinstance(like, WindowEvent) and like.window.flavor is Flavor.SYMMETRIC):
            return [event] if (event := self._event(beside, site, like)) else []
        rank, thread, window = beside.rank, beside.thread, like.window
        quiet = Sync(rank=rank, thread=thread, site=site, window=window, kind=SyncKind.FLUSH_ALL)
        if self.team is None:
            return [quiet] if self.name != WAIT else []
        return [quiet, replace(self.team, rank=rank, thread=thread, site=site)]

    def _event(self, beside: Event, site: Site, like: Event) -> Event | None:
        rank, thread = beside.rank, beside.thread
        if self.name == BARRIER and isinstance(like, Collective | WindowCreate):
            return Collective(rank=rank, thread=thread, site=site, comm=like.comm, pattern=Pattern.ALL_TO_ALL)
        if self.name == WAIT and isinstance(like, Operation) and like.request is not None:
            return RequestDone(rank=rank, thread=thread, site=site, request=like.request)
        if self.name in (BARRIER, WAIT) or not isinstance(like, WindowEvent):
            return None
        if self.name == FREE:
            return WindowFree(rank=rank, thread=thread, site=site, window=like.window)
        target = like.target if self.name in _OF_ONE_TARGET and isinstance(like, Operation | Sync) else None
        kind = SyncKind(self.name)
        return Sync(
            rank=rank, thread=thread, site=site, window=like.window, kind=kind, target=target, lock_type=self.lock_type
        )

    def moved(self, script: Script, spot: Spot) -> Call | None:
        """The same call, in the names of another function."""
        if not isinstance(self.like, WindowEvent):
            return None
        window = self.like.window
        return barrier(script, spot, window) if self.name == BARRIER else on_window(script, spot, self.name, window)

    @property
    def title(self) -> str:
        return self.like.site.spelling.call(self.name)

    def text(self, beside: Event) -> str:
        """As it is to be written next to a call of its function. Empty if the name of an argument is not known."""
        site = self.like.site
        if statement := site.spelling.statement(self.name, site):
            return statement
        is_python, is_fortran = site.spelling is Spelling.MPI4PY, beside.site.is_fortran
        handle = self._handle(is_c=not (is_python or is_fortran))
        target = [site.text("target")] if self.name in _OF_ONE_TARGET else []
        lock = [site.spelling.constant(f"LOCK_{self.lock_type.name}")] if self.lock_type else []
        if not (handle and all(target)):
            return ""
        if is_python:
            return f"{handle}.{self.title}({', '.join([*target, *lock])})"
        arguments = [*lock, *target, *["0"] * (self.name in _ASSERTING), handle]
        arguments += ["MPI_STATUS_IGNORE"] * (self.name == WAIT)
        return f"{self.title}({', '.join(filter(None, [*arguments, beside.site.text('ierror')]))})"

    def _handle(self, is_c: bool) -> str:
        site = self.like.site
        if self.name == BARRIER:
            return site.spelling.mpi_constant("COMM_WORLD") if self.is_on_world else site.text("comm")
        if self.name == WAIT:
            return site.text("request")
        window = site.text("win")
        if is_c and isinstance(self.like, WindowCreate | WindowFree):
            if self.name == FREE or not window:
                return window
            return site.variable("win") if window.startswith("&") else f"*{window}"
        return f"&{window}" if is_c and window and self.name == FREE else window


def on_window(script: Script, spot: Spot, name: str | SyncKind, window: Window) -> Call | None:
    """None if the spot's function makes no call on the window, and so may have no name for it."""
    calls = [each for each in script.in_frame(spot) if isinstance(each, WindowEvent) and each.window == window]
    if window.flavor is Flavor.SYMMETRIC and not calls:  # the default context needs no name
        calls += [
            each
            for each in script.graph.events(SymmetricCall)
            if each.window == window and not each.site.text("context")
        ][:1]
    like = min(
        calls, key=lambda each: (not each.site.text("win"), not isinstance(each, Sync | Operation)), default=None
    )
    return Call(name.value if isinstance(name, SyncKind) else name, like) if like else None


def barrier(script: Script, spot: Spot, window: Window) -> Call | None:
    """Of the window's ranks. None if the spot's function is not seen to have their communicator."""
    if window.flavor is Flavor.SYMMETRIC:
        return _symmetric_barrier(script)
    calls = script.in_frame(spot)
    for each in calls:
        if (
            isinstance(each, Collective | WindowCreate)
            and each.site.text("comm")
            and each.comm.members == window.members
        ):
            return Call(BARRIER, each)
    creation = script.graph.creation(window, spot.event.rank)
    return Call(BARRIER, creation, is_on_world=True) if creation and creation.comm.is_world else None


def _symmetric_barrier(script: Script) -> Call | None:
    """Any function can make one. It is counted apart from the program's own, so that it cannot shift those."""
    graph = script.graph
    like = next((each for each in graph.events(SymmetricCall) if not each.site.text("context")), None)
    if like is None or like.window.members is None:
        return None
    team = Communicator(0, like.window.members, is_world=True)
    meeting = Collective(rank=0, site=like.site, comm=team, pattern=Pattern.ALL_TO_ALL, purpose=BARRIER)
    return Call(BARRIER, like, is_on_world=True, team=meeting)
