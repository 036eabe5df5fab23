"""Which ranks have skipped the same iterations of a long loop."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from rmacheck.graph.timeline import Timeline
from rmacheck.model.events import Collective, Gap, Sync, SyncKind

_LOCAL_CALLS = {kind.value for kind in SyncKind} - {"Win_fence", "Win_start", "Win_complete", "Win_post", "Win_wait"}
_OPERATION_WORDS = ("put", "get", "accumulate", "fetch_and_op", "compare_and_swap")

_Meetings = Counter[tuple[bool, int, tuple[int, ...]]]  # on each window or communicator, with its members


def calls_with_partners(gap: Gap) -> set[str]:
    others = gap.calls - _LOCAL_CALLS
    return {call for call in others if call.lower().removeprefix("r").removeprefix("get_") not in _OPERATION_WORDS}


def gaps_together(timeline: Timeline) -> Iterator[tuple[Sequence[Gap], bool]]:
    """Those for the same calls, and whether all ranks have one after as many fences and collectives."""
    counts = Counter((gap.key, gap.rank) for gap in timeline.events(Gap))
    together: dict[Hashable, dict[Gap, _Meetings]] = defaultdict(dict)
    for stream in timeline.streams.values() if counts else ():
        met, seen = _Meetings(), Counter[Hashable]()
        for event in stream.events:
            if isinstance(event, Collective):
                met[False, event.comm.id, tuple(event.comm.members or ())] += 1
            elif isinstance(event, Sync) and event.kind is SyncKind.FENCE:
                met[True, event.window.id, tuple(event.window.members or ())] += 1
            elif isinstance(event, Gap):
                seen[event.key] += 1
                together[event.key, seen[event.key]][event] = met.copy()
    for gaps in together.values():
        key, met_by = next(iter(gaps)).key, {gap.rank: met for gap, met in gaps.items()}
        is_in_step = len({counts[key, rank] for rank in timeline.streams}) == 1 and all(
            met_by.get(member, met)[place] == count
            for met in met_by.values()
            for place, count in met.items()
            for member in place[2]
        )
        if partnered := list(filter(calls_with_partners, gaps)):
            yield partnered, is_in_step
