"""From a source file or a trace folder to its event graph, as plain data."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.selection import everything, overview
from rmacheck.graph.witness import Cutter
from rmacheck.jobs.review import Choices, Review
from rmacheck.jobs.scan import ScanRequest, prepare_scan
from rmacheck.model.errors import RmacheckError
from rmacheck.model.run import Need, Run
from rmacheck.model.witness import Witness
from rmacheck.project.destinations import Guard
from rmacheck.project.folders import common_folder
from rmacheck.project.settings import find_settings
from rmacheck.report.text import counted, shown_path, shown_place
from rmacheck.scan.options import ScanOptions

MOST_EVENTS = 200_000  # networkx takes about 2 kB for each
_MOST_NOTES = 6


class Captioned(NamedTuple):
    witness: Witness
    captions: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    path: str
    ranks: int | None = None
    function: str | None = None
    include_dirs: Sequence[str] = ()
    defines: Sequence[tuple[str, str]] = ()
    job: int | None = None
    show_ranks: Collection[int] | None = None

    def __post_init__(self) -> None:
        if not os.path.exists(self.path):
            raise RmacheckError(f"`{self.path}` does not exist; name a source file or a trace folder")
        for_sources = {"--ranks": self.ranks, "--function": self.function, "-I": self.include_dirs, "-D": self.defines}
        for option, value in (for_sources if self.is_trace else {"--job": self.job}).items():
            if value:
                raise RmacheckError(f"{option} does not apply to a {'trace' if self.is_trace else 'source file'}")

    @property
    def is_trace(self) -> bool:
        return os.path.isdir(self.path)

    def check_output(self, path: Path) -> None:
        folder = Path.cwd() if self.is_trace else common_folder([Path(os.path.abspath(self.path))])
        Guard.of(find_settings(folder), folder).keeping("source", [self.path]).check(path, "graph")

    def run(self, is_abridged: bool) -> Captioned:
        """The events of one run: all of them, or as many as a picture can show."""
        if self.is_trace:
            return self._traced(is_abridged)
        from rmacheck.scan.workers import run_all

        plan = prepare_scan(self._request, Choices()).plan
        (result,) = run_all([partial(self._scanned, plan.options, is_abridged)], jobs=1)
        if result is None:
            raise RmacheckError(f"the process that analysed {self.path} crashed or ran out of memory")
        return result

    def finding(self, number: int, select: Sequence[str], strict: bool) -> Captioned:
        """The part that shows a finding, numbered from 1 as `scan` or `report` lists them."""
        choices = Choices(select=select, strict=strict, witnesses=True)
        if self.is_trace:
            from rmacheck.jobs.crews import local_crew
            from rmacheck.jobs.report import report_on_folder

            with local_crew(None) as crew:
                findings = report_on_folder(Path(self.path), Review.open(choices), crew).findings
        else:
            findings = prepare_scan(self._request, choices).run().findings
        if number > len(findings):
            raise RmacheckError(f"there is no finding {number}: {self.path} has {counted(len(findings), 'finding')}")
        finding = findings[number - 1]
        assert finding.witness is not None
        headline = f"{finding.severity.value}[{finding.rule}]: {finding.message}"
        return Captioned(finding.witness, [shown_place(finding.location), headline])

    @property
    def _request(self) -> ScanRequest:
        return ScanRequest([self.path], self.ranks, self.include_dirs, self.defines)

    def _scanned(self, options: ScanOptions, is_abridged: bool) -> Captioned:
        from rmacheck.scan.sample import sample_run

        path = os.path.abspath(self.path)
        try:
            sample = sample_run(path, options, self.function)
        except RmacheckError as error:
            raise RmacheckError(f"{shown_path(path)}: {error}") from error
        except RecursionError as error:
            raise RmacheckError(f"{shown_path(path)}: the code is nested too deeply") from error
        how = f"{sample.function} on its own" if sample.function else counted(len(sample.run.streams), "rank")
        notes = [f"{shown_place(note.location)}: {note.message}" for note in sample.notes]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES - 1 :] = [f"and {len(notes) - _MOST_NOTES + 1} more assumptions and skipped places"]
        return Captioned(self._cut(sample.run, is_abridged), [f"{shown_path(path)}, {how}", *notes])

    def _traced(self, is_abridged: bool) -> Captioned:
        from rmacheck.trace.folder import read_manifest
        from rmacheck.trace.reader.trace import Trace
        from rmacheck.trace.reduction.excerpts import Reduction

        folder, job = Path(self.path), self.job or 1
        trace = Trace(folder, read_manifest(folder))
        runs = trace.runs(Reduction(Need.EVERYTHING))
        if (run := next(islice(runs, job - 1, None), None)) is None:
            raise RmacheckError(f"the trace in {self.path} has no job {job}")
        witness = self._cut(run, is_abridged)
        title = f"{shown_path(self.path)}, {counted(len(run.streams), 'rank')}"
        captions = [title, *trace.notices]
        if job > 1 or next(runs, None):
            captions[0] += f", job {job} of several"
        return Captioned(witness, captions)

    def _cut(self, run: Run, is_abridged: bool) -> Witness:
        ranks = self.show_ranks
        shown = [stream for stream in run.streams if ranks is None or stream.rank in ranks]
        if not shown:
            raise RmacheckError(f"--show-ranks names none of the {counted(len(run.streams), 'rank')} of this run")
        count = sum(len(stream.events) for stream in shown)
        if not count:
            raise RmacheckError(f"{self.path} shows no MPI event" + (" on these ranks" if ranks else ""))
        if count > MOST_EVENTS and not is_abridged:
            raise RmacheckError(
                f"the graph would have {count:,} events, and the limit is {MOST_EVENTS:,}; "
                "choose fewer ranks with --show-ranks, or draw it as svg"
            )
        cutter = Cutter(EventGraph(run))
        return cutter.cut((overview if is_abridged else everything)(cutter, ranks))
