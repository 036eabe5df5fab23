"""Accounts for the MPI calls in iterations that are not run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rmacheck.api.acts import Act
from rmacheck.api.calls import BRACKETS, CALLS
from rmacheck.api.signature import ArgumentType, Direction, Kind
from rmacheck.interpreter.mpi.escapes import escape_requests, escape_window
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.objects import Request, Type, Win
from rmacheck.interpreter.symbols import settled, unknowns
from rmacheck.interpreter.values import Pointer
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.events import (
    Access,
    Blind,
    Collective,
    Event,
    Gap,
    Operation,
    Receive,
    Send,
    Sync,
    SyncKind,
    UnseenAccess,
    UnseenCommunication,
)
from rmacheck.model.findings import Check
from rmacheck.model.handles import Flavor, HandleState, Window
from rmacheck.model.location import Site
from rmacheck.model.numbers import Affine, Number

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_NOT_RUN = f"it may differ in the middle iterations of a long loop, which are not run; {TRACE_IT}"
_UNKNOWN_LENGTH = f"its arguments change in a loop of unknown length, of which two iterations are run; {TRACE_IT}"
_COUNTED_KINDS = (Kind.MESSAGE, Kind.COLLECTIVE, Kind.COMMUNICATOR, Kind.WINDOW_CREATE)
# MPI's calls that do as much as one on symmetric memory may.
_STAND_INS = {
    Act.OPERATE: ("Put",),
    Act.WATCH: ("Get",),
    **dict.fromkeys((Act.COMPLETE, Act.ORDER, Act.FREE_CONTEXT), ("Win_flush_all",)),
    Act.LOCK: ("Win_lock",),
    Act.UNLOCK: ("Win_flush_all", "Win_unlock"),
    **dict.fromkeys((Act.BARRIER, Act.ALLOCATE, Act.FREE, Act.END), ("Win_flush_all", "Barrier")),
    **dict.fromkeys((Act.MEET, Act.EXCHANGE, Act.SPLIT), ("Barrier",)),
}


@dataclass(slots=True)
class Omitted:
    first_symbol: int  # later unknowns may differ from one iteration to the next
    calls: set[str] = field(default_factory=set)
    windows: set[Win] = field(default_factory=set)
    # Epochs opened less epochs closed, for each window, kind of epoch, and condition under which the calls are made.
    balances: Counter[tuple[Win, str, Hashable]] = field(default_factory=Counter)
    uses_unknown_window: bool = False
    signals: bool = False  # they set or await flags in symmetric memory, which may order any ranks
    is_regular: bool = True  # each iteration makes each of the calls
    fenced: set[Win] = field(default_factory=set)
    fences: set[Site] = field(default_factory=set)
    routine: set[Hashable] = field(default_factory=set)  # the conditions under which every iteration goes on
    limits: dict[tuple[Site, Check], None] = field(default_factory=dict)  # where those that ran do not speak for them


def omit(call: Invocation, omitted: Omitted, guard: Hashable) -> None:
    rank, spec = call.rank, call.spec
    omitted.calls.update(_STAND_INS.get(spec.meaning.act, ()) if spec.meaning else [spec.name])
    omitted.is_regular &= guard in omitted.routine
    if call.written_at is not None:
        rank.world.omitted.add(call.written_at)
    if spec.meaning:
        omitted.windows.update(win for _, win in rank.mpi.every(Win) if win.model.flavor is Flavor.SYMMETRIC)
        omitted.signals |= spec.meaning.act in (Act.WATCH, Act.ORDER) or "signal" in spec.roles
        omitted.limits.update(dict.fromkeys(_limits(call, omitted, guard)))
    elif spec.is_rma and spec.kind is not Kind.WINDOW_CREATE:
        if (win := rank.mpi.find(call.value("win"), Win)) is not None:
            omitted.windows.add(win)
            for opener, closer in BRACKETS.items():
                omitted.balances[win, opener, guard] += (spec.name == opener) - (spec.name == closer)
        else:
            omitted.uses_unknown_window = True
        if spec.name == "Win_fence":
            omitted.fences.add(call.site)
            omitted.fenced.update([win] if win else ())
        omitted.limits.update(dict.fromkeys(_limits(call, omitted, guard)))
    _take_as_made(call)


def omit_alone(call: Invocation) -> None:
    """A call that is not RMA, which a rank without partners may or may not make."""
    buffers = [call.value(each.role) for each in call.spec.parameters if each.type is ArgumentType.BUFFER]
    call.rank.heap.mislay(buffers)
    call.rank.access_unseen(buffers, f"{call.site.title} may or may not be called")
    _take_as_made(call)
    if call.spec.kind is Kind.REQUEST:
        escape_requests(call.rank, (request for _, request in call.rank.mpi.every(Request)))


def _take_as_made(call: Invocation) -> None:
    rank = call.rank
    if call.spec.name == "Type_commit" and (datatype := rank.mpi.find(call.value("datatype"), Type)) is not None:
        datatype.state = HandleState.VALID
    for parameter in call.spec.parameters:
        is_written = parameter.type is ArgumentType.BUFFER and parameter.direction is not Direction.IN
        if is_written and (at := rank.heap.pointer(call.value(parameter.role))) is not None:
            rank.heap.forget(at, spare_references=True)


def _limits(call: Invocation, omitted: Omitted, guard: Hashable) -> Iterator[tuple[Site, Check]]:
    """The checks of a call that may come out differently in an iteration that is not run."""
    values = (
        settled(each.offset if isinstance(each, Pointer) else each)
        for each in call.inputs.values()
        if not isinstance(each, list)
    )
    varying = [
        symbol
        for value in values
        if isinstance(value, Affine)
        for symbol in unknowns(value)
        if symbol.id > omitted.first_symbol
    ]
    if guard not in omitted.routine:
        yield call.site, Check.RACES if call.spec.kind is Kind.OPERATION else Check.EPOCH
    if varying and call.spec.kind is Kind.OPERATION:
        yield call.site, Check.RACES
        if not all(symbol.sweeps for symbol in varying):  # or else the first and last iteration are the extremes
            yield call.site, Check.BOUNDS


def omit_accesses(events: list[Event], first: int, omitted: Omitted) -> None:
    """Take out the loads and stores from `first` on. One that may move is unseen at the point where it last ran."""
    accesses = [event for event in events[first:] if isinstance(event, Access)]
    events[first:] = [event for event in events[first:] if not isinstance(event, Access | UnseenAccess)]
    ran = [(index, event) for index, event in enumerate(events) if isinstance(event, Access)] if accesses else []
    forms = {(event.site, event.address, event.repeats) for _, event in ran}
    lasts = {(event.site, event.address.space, event.is_store): index for index, event in ran}
    moving = {}
    for access in accesses:
        if (access.site, access.address, access.repeats) in forms:
            continue
        if (index := lasts.get((access.site, access.address.space, access.is_store))) is None:
            omitted.limits[access.site, Check.RACES] = None
        else:
            moving[index] = access
    for index, access in sorted(moving.items(), reverse=True):
        unseen = UnseenAccess(rank=access.rank, site=access.site, address=access.address, reason=_NOT_RUN)
        events.insert(index + 1, replace(unseen, thread=events[index].thread, may_store=access.is_store))


def report_drift(rank: Rank, events: Sequence[Event]) -> None:
    """A loop of unknown length is left after these events. An operation that has moved in it may move on."""
    is_symmetric = any(isinstance(event, Operation) and event.remote for event in events)
    if is_symmetric and any(isinstance(event, Access) and event.is_poll for event in events):
        rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))  # its partner's loop may have further rounds
    firsts: dict[Site, Hashable] = {}
    for event in events:
        if isinstance(event, Operation):
            form = event.target, event.displacement, event.target_count, event.origin.memory.address
            if firsts.setdefault(event.site, form) != form:
                for check in (Check.BOUNDS, Check.RACES):
                    rank.emit(Blind(rank=rank.index, site=event.site, check=check, reason=_UNKNOWN_LENGTH))


def count_fences(ran: Sequence[Event], rounds: int, omitted: Omitted, skipped: Number) -> dict[Window, Number] | None:
    """Those of the iterations that are skipped, if each makes every fence once, as the `rounds` that `ran` have."""
    fences = [event for event in ran if isinstance(event, Sync) and event.kind is SyncKind.FENCE]
    places = Counter((fence.site, fence.window) for fence in fences)
    is_regular = set(places.values()) == {rounds} and {site for site, _ in places} == omitted.fences
    is_conditional = any((site, Check.EPOCH) in omitted.limits for site in omitted.fences)
    if not is_regular or is_conditional or any(isinstance(event, Gap) and "Win_fence" in event.calls for event in ran):
        return None
    return {window: skipped * count for window, count in Counter(window for _, window in places).items()}


def common_key(rank: Rank, key: Hashable, skipped: Number, rounds: Sequence[Sequence[Event]]) -> Hashable:
    """Ranks may each have a loop of their own. Those are in step if they skip as many iterations with like calls."""
    first, *others = (Counter(filter(None, map(_partnered, each))) for each in rounds)
    earlier = sum(type(each) is Gap for each in rank.stream.events)
    keys = rank.world.gap_keys
    if key not in keys and first and all(each == first for each in others):
        keys[key] = keys.setdefault((earlier, skipped, frozenset(first.items())), key)
    return keys.setdefault(key, key)


def _partnered(event: Event) -> Hashable:
    """What a call has in common with its partner, if it needs one."""
    if isinstance(event, Sync) and event.kind in (SyncKind.FENCE, SyncKind.START, SyncKind.POST):
        return event.kind is SyncKind.FENCE, event.window.id
    if isinstance(event, Collective):
        return event.pattern, event.comm.id
    return ("message", event.comm.id) if isinstance(event, Send | Receive) else None


def report_gap(rank: Rank, key: Hashable, omitted: Omitted, fences: Mapping[Window, Number] | None = None) -> None:
    if not omitted.calls:
        return
    for site, check in omitted.limits:
        rank.emit(Blind(rank=rank.index, site=site, check=check, reason=_NOT_RUN))
    calls, windows = frozenset(omitted.calls), frozenset(win.model for win in omitted.windows)
    rank.emit(Gap(rank=rank.index, site=rank.site(), key=key, calls=calls, windows=windows, fences=fences))
    if omitted.signals:
        rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))
    kinds = {CALLS[name].kind for name in calls}
    if kinds.intersection(_COUNTED_KINDS):
        rank.mpi.gaps += (key,)
    if Kind.REQUEST in kinds:
        escape_requests(rank, (request for _, request in rank.mpi.every(Request)))
    unbalanced = {win for (win, _, _), balance in omitted.balances.items() if balance}
    if omitted.fenced:  # a first fence among them may have opened an epoch
        fenced = {each.window for each in rank.stream.events if type(each) is Sync and each.kind is SyncKind.FENCE}
        unbalanced.update(win for win in omitted.fenced if win.model not in fenced)
    for handle, win in rank.mpi.every(Win):
        may_be_used = omitted.uses_unknown_window and (handle in rank.heap.mislaid or win.model.flavor is None)
        if not win.is_freed and (win in unbalanced or may_be_used):
            escape_window(rank, win, "it is used in iterations of a long loop that were not run")
