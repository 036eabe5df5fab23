"""Says how a job ended, and what its trace lacks."""

from __future__ import annotations

import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath

from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location, Site
from rmacheck.model.ranks import rank_spans
from rmacheck.model.run import Run
from rmacheck.trace.folder import Manifest
from rmacheck.trace.format import Pause, State, Stop
from rmacheck.trace.header import Header
from rmacheck.trace.reader.rank import LastCall, RankTrace
from rmacheck.trace.reader.waits import Waits
from rmacheck.trace.sections import Section

_MAX_LINES = 16
_MOST_FAILURES = 2
_STOPS: dict[int, str] = {
    Stop.SIZE_LIMIT: "recording stopped at the size limit, and the rest is not checked; raise --max-trace-size",
    Stop.DISK_FULL: "recording stopped on a full disk, and the rest is not checked; choose another --trace-dir",
    Stop.NO_MEMORY: "recording stopped for lack of memory, and the rest is not checked",
}
_PAUSES: dict[int | None, str] = {
    Pause.PCONTROL: "later calls were not recorded, at the request of MPI_Pcontrol",
    Pause.PERIOD: "later calls were not recorded, as they lie outside the time of --record",
    Pause.SIZE_LIMIT: "the middle of the job was dropped at the size limit; raise --max-trace-size",
}
_MOST_SECTIONS = 6

TOO_LARGE = "the end of a job is not checked, since that would take too much memory; raise --max-memory"
LEGAL_SO_FAR = (
    "the RMA calls up to there break no rule, so look for the cause in other code, or else in the MPI library"
)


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


def section_notices(sections: Sequence[Section]) -> Iterator[str]:
    if any(section.pause is not None for section in sections):
        spans = [
            f"{each.first_step + 1:,} " + ("to the end" if each.last_step is None else f"to {each.last_step + 1:,}")
            for each in sections
        ]
        if len(spans) > _MOST_SECTIONS:
            spans[_MOST_SECTIONS - 1 : -1] = [f"{len(spans) - _MOST_SECTIONS} more stretches"]
        yield f"checked steps {', '.join(spans)}; a step ends at each fence or blocking collective of all ranks"


def pause_reasons(section: Section, ranks: Sequence[RankTrace]) -> Iterator[Skipped]:
    """At the last call before the pause."""
    if section.pause is not None:
        calls = [call.site.location for rank in ranks if rank.is_paused for call in rank.last_calls.values()]
        yield Skipped(
            calls[0] if calls else Location("<job>", 0), _PAUSES.get(section.pause, "later calls were not recorded")
        )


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
        yield "no records, so not checked; every node must reach the --trace-dir, and the tracer in ~/.cache"
    elif rank.damage:
        yield f"{rank.file.path.name} {rank.damage}; what precedes that is checked"
    else:
        yield _STOPS.get(rank.file.header.stop, "recording stopped, and the rest is not checked")


def _ends(rank: RankTrace, waits: Waits | None, manifest: Manifest) -> Iterator[str]:
    assert rank.file is not None
    calls = list(rank.last_calls.values())
    last = f"; the last call was {_call_at(calls[-1].site)}" if calls else ""
    inside = [call for call in calls if call.state in (State.ENTERED, State.IDLE)]
    header = rank.file.header
    if rank.is_paused and header.ended:
        return
    if not rank.has_ended_well:
        failures = list(rank.failures.items())[-_MOST_FAILURES:]
        yield from (f"{_call_at(site)} returned an error{f': {text}' * bool(text)}" for site, text in failures)
    if rank.is_paused:
        yield f"{_fate(header) if header.exit_status != -1 else 'did not finalize'} after the calls that are checked"
    elif rank.raised:
        yield f"ended by {rank.raised}{last}"
    elif waits and rank.file.path.name in manifest.moving:
        yield f"still making calls{last}"
    elif waits and inside:
        yield from (_waiting(call, rank, waits) for call in inside)
    elif rank.has_finalized:
        return
    elif manifest.status is None:
        yield f"has not reached MPI_Finalize{last}"
    elif entered := [call for call in inside if call.state == State.ENTERED]:
        fate = _fate(header) if header.signal else "ended"
        yield from (f"{fate} inside {_call_at(call.site)}{_handling(call)}" for call in entered)
    elif header.exit_status >= 0:
        yield f"{_fate(header)} before the end of its MPI calls{last}"
    else:
        yield f"{_fate(header) if header.signal else 'was' if waits else 'was killed'} outside MPI{last}"


def _fate(header: Header) -> str:
    if not header.signal:
        return f"exited with status {header.exit_status}"
    return f"crashed with {next((each.name for each in signal.Signals if each == header.signal), 'a signal')}"


def _handling(call: LastCall) -> str:
    return f", while Python was handling {call.exception}" if call.exception else ""


def _waiting(call: LastCall, rank: RankTrace, waits: Waits) -> str:
    events = rank.stream.events[-1:] if call.site.call == "Finalize" else call.events
    awaited = set().union(*map(waits.awaited, events))
    verb = "polling" if call.state == State.IDLE else "waiting in"
    return f"{verb} {_call_at(call.site)}{f' for {rank_list(awaited)}' if awaited else ''}{_handling(call)}"


def _call_at(site: Site) -> str:
    location = site.location
    name = PurePath(location.path).name
    return (
        f"{site.title} at {name}:{location.line}" if location.line else f"{site.title} in {location.function or name}"
    )
