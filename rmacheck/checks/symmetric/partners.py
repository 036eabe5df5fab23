"""Calls on symmetric memory that wait for a partner who never comes."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Doubt, Fault, note, question, rule
from rmacheck.checks.wording import byte_count, rank_list, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.events import Collective, SymmetricCall, UnseenCommunication
from rmacheck.model.findings import Check
from rmacheck.model.numbers import equal
from rmacheck.model.run import Ending


@rule("collective-mismatch", SymmetricCall)
def collectives_that_disagree(graph: EventGraph) -> Iterator[Fault]:
    """Later ones follow from the first, and so does the shift of calls that are counted on."""
    for row in graph.channels.mismatches[:1]:
        calls = [call for call in row.values() if call]
        if len(calls) == len(row) and len({call.purpose for call in calls}) == 1:
            yield _unequal_sizes(calls[0], next(each for each in calls if equal(each.size, calls[0].size) is False))
            continue
        call = _surplus(graph, row)
        absent = [rank for rank, other in row.items() if other is None or other.purpose != call.purpose]
        instead = row[absent[0]]
        yield Fault(
            at=call,
            message=f"{call.site.title} is collective, "
            f"but rank {call.rank} calls it once more than {rank_list(absent)}",
            label=f"not matched by {rank_list(absent)}",
            related=(note(instead, f"rank {instead.rank} is left in {instead.site.title}"),) if instead else (),
            help=f"make every rank call {call.site.title} here, outside any branch or loop that differs between ranks",
            other_ranks=tuple(absent),
        )


def _surplus(graph: EventGraph, row: dict[int, Collective | None]) -> Collective:
    """Calls match by count, so one too many shows late. It is where the busiest rank goes and another never does."""
    comm = next(call.comm for call in row.values() if call)
    made: dict[int, list[Collective]] = {rank: [] for rank in row}
    for each in graph.events(Collective):
        if each.comm == comm and each.rank in made:
            made[each.rank].append(each)
    call = max(filter(None, row.values()), key=lambda each: len(made[each.rank]))
    other = next(rank for rank, theirs in row.items() if theirs is None or theirs.purpose != call.purpose)
    ours, theirs = ({each.site for each in made[rank]} for rank in (call.rank, other))
    unshared = (each for each in made[call.rank] if each.site not in theirs and each.purpose == call.purpose)
    first = next(unshared, call) if theirs <= ours else call
    return first if graph.position(first) < graph.position(call) else call


def _unequal_sizes(call: Collective, other: Collective) -> Fault:
    sizes = [byte_count(each.size) if isinstance(each.size, int) else "" for each in (call, other)]
    problem = f"{sizes[0]} on rank {call.rank}, but {sizes[1]} on rank {other.rank}"
    problem = problem if all(sizes) else f"unequal sizes on {rank_list((call.rank, other.rank))}"
    return Fault(
        at=call,
        message=f"{call.site.title} allocates {problem}",
        label="this and later objects then lie at different offsets",
        related=(note(other, f"rank {other.rank} allocates here"),)
        if other.site.location != call.site.location
        else (),
        help="pass the same size on every rank: the largest that any needs",
        other_ranks=(other.rank,),
    )


@question(Check.EPOCH, SymmetricCall)
def collectives_that_cannot_be_paired(graph: EventGraph) -> Iterator[Doubt]:
    for call in graph.events(Collective):
        if call.purpose and call not in graph.channels.paired and not graph.channels.mismatches:
            yield Doubt(call, f"it is not known whether all its members make the same calls up to here; {TRACE_IT}")


@rule("deadlock", SymmetricCall)
def flags_never_set(graph: EventGraph) -> Iterator[Fault]:
    is_cut = any(stream.ending is Ending.CUT for stream in graph.run.streams)
    if is_cut or graph.channels.mismatches or graph.timeline.has_threads or graph.events(UnseenCommunication):
        return
    for call in graph.events(SymmetricCall):
        if call.is_stuck:
            yield Fault(
                at=call,
                message=f"rank {call.rank} waits in {call.site.title} for a value of "
                f"{variable_name(call, 'remote', 'its flag')} that never comes: "
                "every other rank waits too, or has ended",
                label=f"rank {call.rank} waits here",
                help=f"have another rank write that value to rank {call.rank} before it waits itself",
                spans_ranks=True,
            )
            return
