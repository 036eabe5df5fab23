"""Reads a trace folder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.model.run import Run, Stream
from rmacheck.trace.folder import Manifest, newest_trace
from rmacheck.trace.reader.communicators import World
from rmacheck.trace.reader.jobs import group_into_jobs, open_files
from rmacheck.trace.reader.notices import change_notices, command_notices, coverage_notices, job_notices
from rmacheck.trace.reader.rank import RankTrace, read_rank
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.excerpts import Reduction
from rmacheck.trace.symbols.resolver import Place, Use
from rmacheck.trace.symbols.store import load_places, store_places, uses_in

_RECORDS_OF_BEGINNING = 10_000  # of all ranks together, which is about what is read whole in any case


class Trace:
    """`notices`, `rma_sites`, `changed_paths` and `is_whole` are complete once `runs` has been exhausted."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = newest_trace(folder), manifest
        problems: list[str] = []
        self._files = open_files(self._folder, manifest, problems)
        self._jobs = group_into_jobs(self._files, problems)
        problems += manifest.unrecorded
        self.notices = [*command_notices(manifest), *problems]
        self.rma_sites: set[Location] = set()
        self.is_whole = not (problems or manifest.status is None or manifest.timeout or manifest.interrupted)
        self.skipped: list[Skipped] = []
        self.changed_paths: frozenset[str] = frozenset()  # sources that were edited after the run

    def store_symbols(self) -> None:
        store_places(self._folder, uses_in(self._files, self._manifest.calls), self._files)

    def runs(self, reduction: Reduction | None = None, crew: Crew | None = None) -> Iterator[Run]:
        """One for each job that the command started. With a reduction, each has only what the rules need."""
        manifest, jobs, crew = self._manifest, self._jobs, crew or Crew()
        if reduction:
            jobs = [reduction.excerpts(job, manifest.calls, crew) for job in jobs]
        files = [file for job in jobs for file in job.values()]
        places, versions = load_places(self._folder, uses_in(files, manifest.calls), files)
        changes = versions.changes()
        self.changed_paths = frozenset(changes)
        self.notices += change_notices(versions.doubts | changes)
        for job, whole in zip(jobs, self._jobs, strict=True):
            world = World(next(iter(job.values())).header.size)
            ranks = [RankTrace(Stream(rank)) for rank in range(world.size)]
            with crew.meter("reading", "ranks") as progress:
                for done, (rank, file) in enumerate(job.items(), 1):
                    is_stalled = bool(manifest.timeout) and file.path.name not in manifest.moving
                    ranks[rank] = read_rank(file, world, manifest.calls, places, is_stalled)
                    self.rma_sites |= ranks[rank].rma_sites
                    progress(done, len(job))
            self.is_whole &= all(rank.has_ended_well for rank in ranks)
            self.notices += [notice for notice in job_notices(ranks, manifest) if notice not in self.notices]
            run = Run([rank.stream for rank in ranks], is_thinned=job is not whole, is_traced=True)
            run.beginning = partial(self._beginning, whole, places) if run.is_thinned else None
            yield run
        self.notices += coverage_notices(site for site in self.rma_sites if site.path not in changes)

    def _beginning(self, job: dict[int, RecordFile], places: Mapping[Use, Place]) -> Run:
        world, streams = World(len(job)), []
        for _, file in sorted(job.items()):
            first = next(file.slots.batches())
            kept = first.take(np.arange(min(len(first.starts), _RECORDS_OF_BEGINNING // len(job))))
            streams.append(
                read_rank(file.excerpt(kept, file.slots.end), world, self._manifest.calls, places, False).stream
            )
        return Run(streams, is_traced=True)
