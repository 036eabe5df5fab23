"""The rows of `rmacheck report`, on generated traces of legal programs.

Each rank puts single words into its own part of the other ranks' windows. Targets and displacements are random, so no
two epochs are alike and every operation has to be looked at.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.rows import MIB, Bench, CommandError, Cost, Row, fastest, measure
from benchmarks.traces import RankWriter, TraceWriter
from rmacheck.api.constants import MPI

_MILLION = 1_000_000
_WORD, _WORDS_PER_RANK = 8, 4096
_WINDOW, _BASE, _DATA = 0xA0000000, 0x7F0000000000, 0x550000000000
_CALLS_AT_ONCE = 200_000  # a measured command inherits this process's peak memory


@dataclass(frozen=True, slots=True)
class Loop:
    sync: Literal["lock", "fence"]
    operations: int  # to an epoch
    events: int  # at least
    ranks: int = 16

    @property
    def epochs(self) -> int:
        """Of each rank."""
        return -(-self.events // (self.ranks * (self.operations + (2 if self.sync == "lock" else 1))))

    def write(self, folder: Path) -> None:
        trace = TraceWriter(folder, self.ranks)
        for rank in range(self.ranks):
            with RankWriter(trace, rank) as writer:
                size, world = self.ranks * _WORDS_PER_RANK * _WORD, MPI["COMM_WORLD"]
                writer.call("Init", 1)
                writer.call("Win_allocate", 2, size=size, disp_unit=_WORD, comm=world, baseptr=_BASE, win=_WINDOW)
                if self.sync == "fence":
                    writer.call("Win_fence", 3, win=_WINDOW)
                chance, step = np.random.default_rng(rank), _CALLS_AT_ONCE // (self.operations + 2)
                for first in range(0, self.epochs, step):
                    self._write_epochs(writer, rank, min(step, self.epochs - first), chance)
                writer.call("Win_free", 7, win=_WINDOW)
                writer.call("Finalize", 8)
        trace.finish()

    def _write_epochs(self, writer: RankWriter, rank: int, count: int, chance: np.random.Generator) -> None:
        targets = (rank + chance.integers(1, self.ranks, count)) % self.ranks
        words = (chance.integers(_WORDS_PER_RANK, size=(count, 1)) + np.arange(self.operations)) % _WORDS_PER_RANK
        sides = {"origin_count": 1, "origin_type": MPI["DOUBLE"], "target_count": 1, "target_type": MPI["DOUBLE"]}
        places = {"origin": _DATA + _WORD * words, "target_disp": rank * _WORDS_PER_RANK + words}
        puts = writer.series("Put", 5, target=targets[:, None], win=_WINDOW, **sides, **places)
        if self.sync == "lock":
            lock = writer.calls("Win_lock", 4, lock_type=MPI["LOCK_SHARED"], target=targets, win=_WINDOW)
            epochs = [lock, puts, writer.calls("Win_unlock", 6, target=targets, win=_WINDOW)]
        else:
            epochs = [puts, writer.calls("Win_fence", 6, win=np.full(count, _WINDOW))]
        writer.write(np.concatenate(epochs, axis=1))


def rows(bench: Bench) -> Iterator[Row]:
    def report(loop: Loop, repeats: int = 1) -> Cost:
        loop.write(folder := bench.scratch / "trace")
        cost = fastest(lambda: measure([*bench.rmacheck, "report", "--output-format", "json", folder]), repeats)
        shutil.rmtree(folder)
        document = json.loads(cost.output)
        if document["findings"] or document["coverage"]["calls_analysed"] < 5:
            raise CommandError(f"the report on {loop} is not that of a legal program")
        return cost

    for sync in ("lock", "fence"):
        if not bench.wants(sync):
            continue
        small, large = (report(Loop(sync, 100, events), 2) for events in (2 * _MILLION, 20 * _MILLION))
        rate = 20 * _MILLION / large.seconds
        yield Row(f"report, 100 operations to a {sync} epoch", rate, "events/s", _MILLION, at_least=True)
        yield Row(f"report, 20 million events / 2 million, {sync}s", large.seconds, "s", 12, small.seconds)
        single = report(Loop(sync, 1, 20 * _MILLION))
        rate = 20 * _MILLION / single.seconds
        yield Row(f"report, one operation to a {sync} epoch", rate, "events/s", 200_000, at_least=True)
        peak = max(large.peak_bytes, single.peak_bytes) / MIB
        yield Row(f"report, 20 million events with {sync}s, largest process", peak, "MiB", 1024)
        wide = report(Loop(sync, 100, 20 * _MILLION, ranks=1024))
        yield Row(f"report, 20 million events on 1,024 ranks / on 16, {sync}s", wide.seconds, "s", 3, large.seconds)
