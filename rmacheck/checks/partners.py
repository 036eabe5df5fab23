"""Calls whose partners on other ranks never come."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_name, rank_list, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.stalls import final_divergences, final_unanswered, has_crossed_collectives
from rmacheck.graph.window_matching import Divergence
from rmacheck.model.events import Escape, Gap, Sync, SyncKind, WindowCreate, WindowEvent
from rmacheck.model.location import Site
from rmacheck.model.numbers import Number, less


@rule("pscw-mismatch", Sync)
def groups_with_strangers(graph: EventGraph) -> Iterator[Fault]:
    for call in graph.events(Sync):
        members = call.window.members
        if call.group and members is not None and (strangers := set(call.group).difference(members)):
            yield Fault(
                at=call,
                message=f"the group of {call.site.title} holds world {rank_list(strangers)}, "
                f"outside the group of {window_name(call)}",
                label="this group is not part of the window's",
                help=f"build the group from the one that {call_name(call, 'Win_get_group')} returns",
            )


@rule("pscw-mismatch", Sync)
def epochs_without_partner(graph: EventGraph) -> Iterator[Fault]:
    """One finding for a window: a wrong group leaves a call unanswered on both sides."""
    unanswered = final_unanswered(graph)
    reported: set[int] = set()
    for item in unanswered:
        call = item.call
        if call.window.id in reported:
            continue
        reported.add(call.window.id)
        partner = call_name(call, SyncKind.POST if call.kind is SyncKind.START else SyncKind.START)
        alike = [other for other in unanswered if other.call.window == call.window]
        opposite = [other for other in alike if other.call.kind is not call.kind]
        opposite.sort(key=lambda other: other.call.rank != item.rank)
        yield Fault(
            at=call,
            message=f"{call.site.title} on rank {call.rank} names rank {item.rank}, "
            f"which makes no {partner} on {window_name(call)} that names rank {call.rank} in turn",
            label=f"rank {item.rank} never answers",
            related=tuple(
                note(other.call, f"here rank {other.call.rank} names rank {other.rank}, also unanswered")
                for other in opposite[:1]
            ),
            help=f"make the groups mirror each other: rank {item.rank} needs one {partner} that names "
            f"rank {call.rank} for each such call",
            other_ranks=(item.rank, *(other.call.rank for other in alike)),
        )


@rule("collective-mismatch")
def collectives_of_some_ranks(graph: EventGraph) -> Iterator[Fault]:
    for divergence in final_divergences(graph):
        call, absent = _odd_call(divergence)
        instead = [calls[divergence.index] for rank in absent if (calls := divergence.calls[rank])[divergence.index :]]
        subject = "the communicator" if isinstance(call, WindowCreate) else window_name(call)
        if throw := _throw_instead(graph, call, divergence.calls[absent[0]][: divergence.index], absent[0]):
            yield Fault(
                at=call,
                message=f"{call.site.title} is collective over {subject}, "
                f"but an exception takes rank {absent[0]} past it",
                label=f"not matched by {rank_list(absent)}",
                related=(note(throw, f"rank {absent[0]} raises it here"),),
                help="catch the exception before this call, or let all ranks agree to skip the call",
                other_ranks=tuple(absent),
            )
            continue
        yield Fault(
            at=call,
            message=f"{call.site.title} is collective over {subject}, but rank {call.rank} calls it "
            f"once more than {rank_list(absent)}"
            if divergence.index
            else f"{call.site.title} is collective over {subject}, but is never called by {rank_list(absent)}",
            label=f"not matched by {rank_list(absent)}",
            related=tuple(note(other, f"rank {other.rank} calls {other.site.title} instead") for other in instead[:1]),
            help=f"make every rank of the group call {call.site.title} here, outside any branch or loop "
            "that differs between ranks",
            other_ranks=tuple(absent),
        )


def _throw_instead(graph: EventGraph, call: WindowEvent, theirs: Sequence[WindowEvent], rank: int) -> Site | None:
    """Where another rank raises an exception above the call, which the caller itself does not."""
    own = graph.timeline.streams[call.rank].throws
    for site in graph.timeline.streams[rank].throws:
        frames = zip(reversed(site.stack), reversed(call.site.stack), strict=False)
        raised, skipped = next((pair for pair in frames if pair[0] != pair[1]), (site.location, site.location))
        is_above = raised.path == skipped.path and raised.line < skipped.line
        if site not in own and is_above and not any(each.site == call.site for each in theirs):
            return site
    return None


@rule("collective-mismatch", Gap)
def fences_in_unlike_loops(graph: EventGraph) -> Iterator[Fault]:
    """Where each rank skips part of a loop of its own, calls cannot be paired, but their totals must still agree."""
    gaps = [gap for gap in graph.events(Gap) if SyncKind.FENCE.value in gap.calls]
    doubted = {each.window for each in graph.events(Escape)} | {each.window for each in graph.matching.divergences}
    doubted.update(window for gap in gaps for window in gap.windows if gap.fences is None)
    for window in dict.fromkeys(window for gap in gaps for window in gap.fences or () if window not in doubted):
        if not (window.members and all(graph.free(window, rank) for rank in window.members)):
            continue
        fences = [call for call in graph.events(Sync) if call.kind is SyncKind.FENCE and call.window == window]
        totals: dict[int, Number] = {rank: sum(call.rank == rank for call in fences) for rank in window.members}
        for gap in gaps:
            if gap.fences and window in gap.fences:
                totals[gap.rank] += gap.fences[window]
        pairs = ((one, other) for one in totals for other in totals if less(totals[other], totals[one]))
        if pair := next(pairs, None):
            yield _surplus(fences, *pair)
            return


def _surplus(fences: list[Sync], rank: int, other: int) -> Fault:
    """It is shown at the fence that the rank repeats most among those that the other never reaches."""
    theirs = [call for call in fences if call.rank == other]
    places, own = {call.site for call in theirs}, [call for call in fences if call.rank == rank]
    repeats = Counter(call.site for call in own)
    call = max(reversed(own), key=lambda call: (call.site not in places, repeats[call.site]))
    return Fault(
        at=call,
        message=f"{call.site.title} is collective over {window_name(call)}, "
        f"but rank {rank} calls it more often than rank {other}",
        label=f"not all of this loop's fences are matched by rank {other}",
        related=tuple(note(last, f"the last fence of rank {other}") for last in theirs[-1:]),
        help="give every rank's loop the same number of passes, and of fences in each pass",
        other_ranks=(other,),
    )


def _odd_call(divergence: Divergence) -> tuple[WindowEvent, list[int]]:
    """The call that is most likely the one without partners, and the ranks that lack it."""
    row = {rank: calls[divergence.index] for rank, calls in divergence.calls.items() if calls[divergence.index :]}
    call = max(row.values(), key=lambda call: len(divergence.calls[call.rank]))
    absent = [rank for rank in divergence.calls if type(row.get(rank)) is not type(call)]
    # Calls match by count, so the surplus shows at the end. It arose where the two ranks' lines first part.
    ours, theirs = divergence.calls[call.rank][: divergence.index], divergence.calls[absent[0]]
    their_places = {other.site for other in theirs}
    unshared = [own for own in ours if type(own) is type(call) and own.site not in their_places]
    share_the_rest = their_places <= {own.site for own in divergence.calls[call.rank]}
    return unshared[0] if unshared and share_the_rest else call, absent


@rule("collective-mismatch")
def collectives_in_different_orders(graph: EventGraph) -> Iterator[Fault]:
    for stall in graph.stalls:
        if has_crossed_collectives(stall):
            call, (other, *_) = next(iter(stall.items()))
            yield Fault(
                at=call,
                message=f"rank {call.rank} calls {call.site.title} on one window "
                f"while rank {other.rank} calls {other.site.title} on another",
                label=f"rank {call.rank} waits here",
                counterpart=other,
                related=(note(other, f"rank {other.rank} waits here"),),
                help="make the collective calls on these windows in the same order on every rank",
            )
