"""Gives up what is known of objects that unseen code, or an unknown handle, may have used."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, TypeVar

from rmacheck.interpreter.mpi.objects import Info, Request, Type, Win
from rmacheck.interpreter.values import Value, is_created_handle
from rmacheck.model.events import Drop, Escape, RequestDropped, UnseenCommunication
from rmacheck.model.findings import Skipped
from rmacheck.model.handles import HandleState
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_Object = TypeVar("_Object")


def escape_window(rank: Rank, win: Win, reason: str) -> None:
    if win.is_dirty:
        rank.emit(Escape(rank=rank.index, site=rank.site(), window=win.model, reason=reason))
    if win.made_at is not None and not win.has_escaped:
        win.first_escape = Skipped(rank.site().location, f"a window's state is unknown from here: {reason}")
    win.is_dirty, win.has_escaped = False, True


def escape_requests(rank: Rank, requests: Iterable[Request]) -> None:
    for request in requests:
        if request.pending is not None:
            rank.emit(RequestDropped(rank=rank.index, site=rank.site(), request=request.pending.id, how=Drop.ESCAPED))
            request.pending = None


def escape_values(
    rank: Rank,
    reached: Iterable[Value],
    reason: str,
    *,
    everything: bool,
    may_have_kept: bool,
    but: Collection[Value] = (),
) -> None:
    """Unseen code was given these values. It may also have kept a window that it made, or was given before.

    With `everything`, it may find the handles by itself, `but` for these.
    """
    objects = rank.mpi
    handles = {value for value in reached if isinstance(value, Affine) or is_created_handle(value)}

    def given(kind: type[_Object]) -> list[_Object]:
        return [
            found for handle, found in objects.every(kind) if handle in handles or (everything and handle not in but)
        ]

    kept = (win for _, win in objects.every(Win) if may_have_kept and (win.has_escaped or win.model.flavor is None))
    for win in (*given(Win), *kept):
        if not (win.is_freed and win.model.flavor):
            escape_window(rank, win, reason)
    escape_requests(rank, given(Request))
    for datatype in given(Type):
        if datatype.state is HandleState.UNCOMMITTED:
            datatype.state = HandleState.VALID
    for info in given(Info):
        info.entries = None


def pass_over_communication(rank: Rank) -> None:
    """Code that makes no call on a window was not run. It may have made any other call."""
    escape_requests(rank, (request for _, request in rank.mpi.every(Request)))
    for _, datatype in rank.mpi.every(Type):
        if datatype.state is HandleState.UNCOMMITTED:
            datatype.state = HandleState.VALID
    if rank.world.size is not None:
        rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))


def beware_of_aliases(rank: Rank, used: Win) -> None:
    """A call on one window is a call on any other that might be the same."""
    used.is_dirty = True
    if used.first_escape is not None:  # only now does it cost a check
        rank.world.skipped.add(used.first_escape)
    windows = [(handle, win) for handle, win in rank.mpi.every(Win) if win.is_dirty and not win.is_freed]
    if len(windows) < 2:
        return
    mislaid = rank.heap.mislaid
    is_used_mislaid = any(win is used and handle in mislaid for handle, win in windows)
    for handle, other in windows:
        if other is used:
            continue
        if not used.is_distinct:
            may_be_same = other.model.flavor is None or handle in mislaid
        else:
            may_be_same = not other.is_distinct and (used.model.flavor is None or is_used_mislaid)
        if may_be_same:
            escape_window(rank, other, "a handle that could not be followed may name it")
