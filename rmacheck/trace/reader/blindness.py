"""The limits that a rank met, as the reasons of undecided checks."""

from __future__ import annotations

from functools import cached_property
from pathlib import PurePath

from rmacheck.model.events import Blind
from rmacheck.model.findings import Check
from rmacheck.model.location import Location, Site
from rmacheck.model.run import Stream
from rmacheck.trace.format import Language, Sight
from rmacheck.trace.records import RecordFile

_BUILD = "build with `rmacheck instrument` to see them"
_NO_SIGHT: dict[int, str] = {
    Language.NATIVE: f"the program's own loads and stores were not recorded; {_BUILD}",
    Language.PYTHON: "the program's own loads and stores were not recorded; to see them, drop --no-python-accesses, "
    "and let Python read the tracer's PYTHONPATH (no -E, -I or -S)",
}
STRAY_ACCESSES = (
    "loads and stores are not checked in threads that were started before MPI_Init or by code that is not "
    "instrumented; start them later, from code built with `rmacheck instrument`"
)
STRAY_THREAD = (
    "how this thread synchronizes was not recorded, so it counts as ordered as it ran; "
    "`rmacheck instrument` records that in compiled code"
)
SHARED_LOCK = (
    "a POSIX lock, barrier or semaphore in a shared window is used after this, and counts as ordering any ranks; "
    "check that order by hand"
)
DEPENDENT_TASK = "sibling tasks with `depend` clauses count as ordered as they ran; check their clauses by hand"
ONE_THREAD = (
    "the sections, tasks or chunks that one thread ran count as ordered, since they use the same memory or the "
    "thread has asked for its number; check them with `rmacheck scan`"
)
SCATTERED = "this line touches too many separate ranges of bytes to follow; give the program a smaller input"
UNFOLLOWED = (
    "it is not known which ranks this call orders, so it counts as ordering any; "
    "order RMA by plain messages or collectives on an intracommunicator"
)


def handed_over(site: Site) -> str:
    """The report shows it at the operation that is in flight."""
    return (
        f"{PurePath(site.location.path).name}:{site.location.line} hands memory that RMA uses to code whose loads "
        "and stores are not recorded; complete the operations before that line, or check that code"
    )


class Blindness:
    def __init__(self, file: RecordFile, stream: Stream) -> None:
        self._file, self._stream = file, stream
        self._events: dict[tuple[Location, str], Blind] = {}

    def note(self, site: Site, reason: str) -> None:
        if (site.location, reason) not in self._events:
            event = Blind(rank=self._stream.rank, site=site, check=Check.RACES, reason=reason)
            self._events[site.location, reason] = event

    def note_call(self, number: int, site: Site, uninstrumented: str) -> None:
        """Code that makes RMA calls is the likeliest to touch their memory."""
        path = self._file.sites[number][1]
        if not path.frames:
            return
        if not self._languages:
            self._stream.unseen_accesses = self._stream.unseen_accesses or _NO_SIGHT[path.language]
        elif path.language not in self._languages:
            self.note(site, _NO_SIGHT[path.language])
        elif uninstrumented:
            self.note(site, f"the loads and stores of {PurePath(uninstrumented).name} were not recorded; {_BUILD}")
        elif path.language == Language.PYTHON and (name := self._plain_python(number)):
            remedy = "keep that code in a .py file, and import it before it runs"
            self.note(site, f"the loads and stores of {PurePath(name).name} were not recorded; {remedy}")

    def finish(self) -> None:
        """Where they stand does not matter, unlike which event is the last."""
        self._stream.events[:0] = self._events.values()

    def _plain_python(self, site: int) -> str:
        frames = [frame for frame in self._file.loads[site] if "/mpi4py/" not in frame.path]
        for index, frame in enumerate(frames):
            is_innermost = index == 0 and not frame.path.startswith("<frozen")
            if frame.sight == Sight.PLAIN and (is_innermost or frame.path in self._instrumented):
                return frame.path
        return ""

    @cached_property
    def _languages(self) -> set[int]:
        return self._file.languages_seen()

    @cached_property
    def _instrumented(self) -> set[str]:
        return {load.path for loads in self._file.loads.values() for load in loads if load.sight == Sight.INSTRUMENTED}
