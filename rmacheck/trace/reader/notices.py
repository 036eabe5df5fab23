"""Says how a job ended, and what its trace lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath

from rmacheck.model.location import Location, Site
from rmacheck.model.ranks import rank_spans
from rmacheck.model.run import Run
from rmacheck.trace.folder import Manifest
from rmacheck.trace.format import State, Stop
from rmacheck.trace.reader.rank import LastCall, RankTrace
from rmacheck.trace.reader.waits import Waits

_MAX_LINES = 16
_STOPS: dict[int, str] = {
    Stop.SIZE_LIMIT: "recording stopped at the size limit, and the rest is not checked; raise --max-trace-size",
    Stop.DISK_FULL: "recording stopped on a full disk, and the rest is not checked; choose another --trace-dir",
    Stop.NO_MEMORY: "recording stopped for lack of memory, and the rest is not checked",
}


def command_notices(manifest: Manifest) -> Iterator[str]:
    if manifest.timeout:
        yield f"the job was stopped after {manifest.timeout:g} s (--timeout)"
    elif manifest.interrupted:
        yield "the job was interrupted by a signal"
    elif manifest.status is None:
        yield "the job still runs, or the tracer was killed before its end"
    elif manifest.status:
        yield f"the job failed with status {manifest.status}"


def job_notices(ranks: Sequence[RankTrace], manifest: Manifest) -> Iterator[str]:
    """One line for all the ranks that fared alike."""
    waits = Waits(Run([rank.stream for rank in ranks])) if manifest.timeout or manifest.interrupted else None
    fates: dict[str, list[int]] = defaultdict(list)
    for rank in ranks:
        for fate in _gaps(rank) if not rank.is_whole else _ends(rank, waits, manifest):
            fates[fate].append(rank.stream.rank)
    for fate, numbers in list(fates.items())[:_MAX_LINES]:
        yield f"{rank_list(numbers)}: {fate}"
    if len(fates) > _MAX_LINES:
        yield f"and {len(fates) - _MAX_LINES} more lines on other ranks"


def coverage_notices(sites: Iterable[Location]) -> Iterator[str]:
    if bare := sorted({PurePath(site.path).name for site in sites if not site.line}):
        yield f"no lines are known for {', '.join(bare)}: build with -g, and trace where `addr2line` is installed"


def change_notices(changes: Mapping[str, str]) -> Iterator[str]:
    """One line for all the files that fared alike."""
    for change in dict.fromkeys(changes.values()):
        names = sorted({PurePath(path).name for path, each in changes.items() if each == change})
        listed = ", ".join(names[:_MAX_LINES]) + f" and {len(names) - _MAX_LINES} more" * (len(names) > _MAX_LINES)
        yield f"{'each of ' * (len(names) > 1)}{listed} {change}"


def rank_list(ranks: Iterable[int]) -> str:
    """Such as `rank 1` or `ranks 0-5, 8`."""
    numbers = set(ranks)
    return f"rank{'s' * (len(numbers) > 1)} {', '.join(rank_spans(numbers))}"


def _gaps(rank: RankTrace) -> Iterator[str]:
    if rank.file is None:
        yield "no records, so not checked; every node must reach the --trace-dir"
    elif rank.damage:
        yield f"{rank.file.path.name} {rank.damage}; what precedes that is checked"
    else:
        yield _STOPS.get(rank.file.header.stop, "recording stopped, and the rest is not checked")


def _ends(rank: RankTrace, waits: Waits | None, manifest: Manifest) -> Iterator[str]:
    assert rank.file is not None
    calls = list(rank.last_calls.values())
    last = f"; the last call was {_call_at(calls[-1].site)}" if calls else ""
    inside = [call for call in calls if call.state in (State.ENTERED, State.IDLE)]
    if rank.raised:
        yield f"ended by an uncaught exception or a failing sys.exit{last}"
    elif waits and rank.file.path.name in manifest.moving:
        yield f"still making calls{last}"
    elif waits and inside:
        yield from (_waiting(call, rank, waits) for call in inside)
    elif rank.has_finalized:
        return
    elif manifest.status is None:
        yield f"has not reached MPI_Finalize{last}"
    elif entered := [call for call in inside if call.state == State.ENTERED]:
        yield from (f"ended inside {_call_at(call.site)}" for call in entered)
    elif rank.file.header.exit_status >= 0:
        yield f"exited with status {rank.file.header.exit_status} before the end of its MPI calls{last}"
    else:
        yield f"{'was' if waits else 'crashed or was killed'} outside MPI{last}"


def _waiting(call: LastCall, rank: RankTrace, waits: Waits) -> str:
    events = rank.stream.events[-1:] if call.site.call == "Finalize" else call.events
    awaited = set().union(*map(waits.awaited, events))
    verb = "polling" if call.state == State.IDLE else "waiting in"
    return f"{verb} {_call_at(call.site)}{f' for {rank_list(awaited)}' if awaited else ''}"


def _call_at(site: Site) -> str:
    location = site.location
    name = PurePath(location.path).name
    return (
        f"{site.title} at {name}:{location.line}" if location.line else f"{site.title} in {location.function or name}"
    )
