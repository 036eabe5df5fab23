"""Reads a trace folder."""

from __future__ import annotations

import math
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from rmacheck.api.dialects.known import BY_NAME, WITH_OWN_NAMES
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.model.run import Need, Run, Stream
from rmacheck.trace.build import is_mpi_launcher
from rmacheck.trace.folder import Manifest, newest_trace
from rmacheck.trace.format import SERIES_LENGTH, Pause
from rmacheck.trace.reader.communicators import World
from rmacheck.trace.reader.jobs import group_into_jobs, open_files
from rmacheck.trace.reader.notices import (
    TOO_LARGE,
    change_notices,
    command_notices,
    coverage_notices,
    job_notices,
    pause_reasons,
    section_notices,
)
from rmacheck.trace.reader.rank import RankTrace, read_rank
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.excerpts import Reduction
from rmacheck.trace.sections import Section, sections_of
from rmacheck.trace.symbols.resolver import Place, Use
from rmacheck.trace.symbols.store import load_places, store_places, uses_in

_RECORDS_OF_BEGINNING = 10_000  # of all ranks together, which is about what is read whole in any case
_BYTES_OF_JUDGED_RECORD = 3_000
_BYTES_OF_SURVEYED_SLOT = 64

_Job = dict[int, RecordFile]


class Trace:
    """`notices`, `skipped`, `rma_sites`, `changed_paths` and the flags are complete once `runs` has been exhausted."""

    def __init__(self, folder: Path, manifest: Manifest, is_live: bool = False) -> None:
        """With `is_live`, the job is known to be well and still running."""
        self._folder, self._manifest, self._is_live = newest_trace(folder), manifest, is_live
        problems: list[str] = []
        self._files = open_files(self._folder, manifest, problems)
        self._jobs = group_into_jobs(self._files, problems)
        self.notices = [*command_notices(manifest), *problems]
        self.rma_sites: set[Location] = set()
        self.is_whole = not (problems or manifest.status is None or manifest.timeout or manifest.interrupted)
        self.has_broken_off = False  # a job died or hung, and its records go as far as it got
        self.binaries: dict[str, str] = {}  # the one that each source is built into
        self.skipped: list[Skipped] = []
        self.changed_paths: frozenset[str] = frozenset()  # sources that were edited after the run

    def store_symbols(self) -> None:
        store_places(self._folder, uses_in(self._files, self._manifest.calls), self._files)

    def runs(
        self, reduction: Reduction | None = None, crew: Crew | None = None, memory: float = math.inf
    ) -> Iterator[Run]:
        """One for each section of each job. With a reduction, each has only what the rules need.

        A section that would take more bytes of memory is cut short.
        """
        calls, crew = self._manifest.calls, crew or Crew()
        if reduction and any(BY_NAME[layout.library] in WITH_OWN_NAMES for layout in calls):
            reduction = replace(reduction, need=Need.EVERYTHING)  # the sieve does not know symmetric memory
        prepared = []
        for job in self._jobs:
            sections = list(sections_of(job, calls))
            self._note(section_notices(sections))
            self.is_whole &= all(section.pause != Pause.SIZE_LIMIT for section in sections)
            prepared += [(section, *self._prepared(section.files, reduction, crew, memory)) for section in sections]
        files = [file for _, _, excerpts in prepared for file in excerpts.values()]
        places, versions = load_places(self._folder, uses_in(files, calls), files)
        changes = versions.changes()
        self.changed_paths, self.binaries = frozenset(changes), versions.built_into
        self.notices += change_notices(versions.doubts | changes)
        for section, whole, excerpts in prepared:
            run = Run([rank.stream for rank in self._read(section, excerpts, places, crew)], is_traced=True)
            if 0 in excerpts and (self._jobs[1:] or self._is_behind_script(excerpts[0])):
                run.command = shlex.join(excerpts[0].command())
            if excerpts is not whole:
                run.is_thinned, run.beginning = True, partial(self._beginning, whole, places)
            yield run
        self.notices += coverage_notices(site for site in self.rma_sites if site.path not in changes)

    def _prepared(self, job: _Job, reduction: Reduction | None, crew: Crew, memory: float) -> tuple[_Job, _Job]:
        """The files without their repeats, and what the rules are to see of those."""
        whole = reduction.without_repeats(job, self._manifest.calls, crew) if reduction else dict(job)
        for rank, file in whole.items():
            most = max(memory / _BYTES_OF_SURVEYED_SLOT, 2 * file.header.slots)
            if file.slots.score.length > most:
                whole[rank] = file.playing(file.slots.beginning(int(most)), is_last=False)
                self._note_too_large()
        excerpts = reduction.excerpts(whole, self._manifest.calls, crew) if reduction else whole
        share = memory / _BYTES_OF_JUDGED_RECORD / max(sum(file.count() for file in excerpts.values()), 1)
        if share < SERIES_LENGTH:
            heads = {rank: file.beginning(int(share * file.count()) + 1) for rank, file in excerpts.items()}
            if any(heads[rank] is not file for rank, file in excerpts.items()):
                self._note_too_large()
                return whole, heads
        return whole, excerpts

    def _read(self, section: Section, job: _Job, places: Mapping[Use, Place], crew: Crew) -> list[RankTrace]:
        manifest, world = self._manifest, World(next(iter(job.values())).header.size)
        ranks = [RankTrace(Stream(rank)) for rank in range(world.size)]
        with crew.meter("reading", "ranks") as progress:
            for done, (rank, file) in enumerate(job.items(), 1):
                is_stalled = bool(manifest.timeout) and file.path.name not in manifest.moving
                ranks[rank] = read_rank(file, world, manifest.calls, places, is_stalled)
                self.rma_sites |= ranks[rank].rma_sites
                progress(done, len(job))
        if self._is_live and all(rank.is_whole for rank in ranks):
            return ranks
        has_ended_well = all(rank.has_ended_well for rank in ranks)
        self.is_whole &= has_ended_well
        self.has_broken_off |= not has_ended_well and all(rank.is_whole and not rank.is_paused for rank in ranks)
        self.skipped += [each for each in pause_reasons(section, ranks) if each not in self.skipped]
        self._note(job_notices(ranks, manifest))
        return ranks

    def _is_behind_script(self, file: RecordFile) -> bool:
        """Whether the traced command leaves open which program ran."""
        launcher, program = self._manifest.launcher, os.path.basename(next(iter(file.command()), ""))
        return launcher not in ("", "srun", program) and not is_mpi_launcher(launcher)

    def _note_too_large(self) -> None:
        self.is_whole = False
        self._note([TOO_LARGE])

    def _note(self, notices: Iterable[str]) -> None:
        self.notices += [notice for notice in notices if notice not in self.notices]

    def _beginning(self, job: _Job, places: Mapping[Use, Place]) -> Run:
        world, count = World(len(job)), _RECORDS_OF_BEGINNING // len(job)
        files = (job[rank].beginning(count) for rank in sorted(job))
        return Run(
            [read_rank(file, world, self._manifest.calls, places, False).stream for file in files], is_traced=True
        )
