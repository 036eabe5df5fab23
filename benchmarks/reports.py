"""The rows of `rmacheck report`, on generated traces of legal programs.

Each rank puts single words into its own part of the other ranks' windows. Targets and displacements are random, so no
two epochs are alike and every operation has to be looked at.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from benchmarks.rows import MIB, Bench, CommandError, Cost, Row, fastest, measure
from benchmarks.traces import RankWriter, Slots, TraceWriter
from rmacheck.api.constants import MPI
from rmacheck.trace.format import Cause, Kind

_MILLION = 1_000_000
_WORD, _WORDS_PER_RANK = 8, 4096
_WINDOW, _BASE, _DATA = 0xA0000000, 0x7F0000000000, 0x550000000000
_PASSES_AT_ONCE = 5_000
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


@dataclass(frozen=True, slots=True)
class Pattern:
    """A loop of about three calls to a pass, with random displacements. `plain` is lock, Put and unlock."""

    kind: Literal["plain", "requests", "threads", "malloc and free", "messages", "post and start", "dynamic"]
    events: int
    ranks: int = 2

    def write(self, folder: Path) -> None:
        trace = TraceWriter(folder, self.ranks)
        for rank in range(self.ranks):
            with RankWriter(trace, rank, has_threads=self.kind == "threads") as writer:
                size, world = self.ranks * _WORDS_PER_RANK * _WORD, MPI["COMM_WORLD"]
                if self.kind == "dynamic":
                    writer.call("Win_create_dynamic", 1, comm=world, win=_WINDOW)
                    writer.call("Win_attach", 2, base=_BASE, size=size, win=_WINDOW)
                    writer.call("Barrier", 3, comm=world)
                else:
                    writer.call("Win_allocate", 1, size=size, disp_unit=_WORD, comm=world, baseptr=_BASE, win=_WINDOW)
                if is_locked := self.kind not in ("plain", "dynamic", "post and start"):
                    writer.call("Win_lock_all", 4, win=_WINDOW)
                chance, done = np.random.default_rng(rank), 0
                while done < self.events // self.ranks:
                    calls = list(self._pass(writer, rank, chance.integers(_WORDS_PER_RANK // 2, size=_PASSES_AT_ONCE)))
                    shapes = (np.broadcast_to(each, (_PASSES_AT_ONCE, *each.shape[-2:])) for each in calls)
                    writer.write(np.concatenate(list(shapes), axis=1))
                    done += _PASSES_AT_ONCE * len(calls)
                writer.thread = 0
                if is_locked:
                    writer.call("Win_unlock_all", 5, win=_WINDOW)
                writer.call("Win_free", 6, win=_WINDOW)
                writer.call("Finalize", 7)
        trace.finish()

    def _pass(self, writer: RankWriter, rank: int, words: NDArray[np.int64]) -> Iterator[Slots]:
        after, before, words = (rank + 1) % self.ranks, (rank - 1) % self.ranks, rank * _WORDS_PER_RANK + words
        call, double = partial(writer.returning, win=_WINDOW, target=after, comm=MPI["COMM_WORLD"]), MPI["DOUBLE"]
        move = partial(call, origin=_DATA, origin_count=1, origin_type=double, target_count=1, target_type=double)
        match self.kind:
            case "plain" | "dynamic":
                yield call("Win_lock", 10, lock_type=MPI["LOCK_SHARED"])
                yield move("Put", 11, target_disp=words if self.kind == "plain" else _BASE + _WORD * words)
                yield call("Win_unlock", 12)
            case "requests":
                yield move("Rget", 10, target_disp=words, request=7, request_at=64)
                yield call("Wait", 11, request=7, request_at=64, statuses=[0, 0, 0])
            case "threads":
                for writer.thread in range(2):
                    yield move("Put", 10, target_disp=words + writer.thread * _WORDS_PER_RANK // 2)
                    yield call("Win_flush", 11)
            case "malloc and free":
                yield move("Put", 10, target_disp=words, origin=(block := _DATA + 64 * (words % 7)))
                yield call("Win_flush", 11)
                yield writer.notes(Kind.RELEASE, 12, block, 24 + 16 * (words % 3), Cause.FREED, 1)
            case "messages":
                yield move("Put", 10, target_disp=words)
                yield call("Win_flush", 11)
                yield call("Send", 12, sendbuf=_DATA + 64, sendcount=1, sendtype=double, dest=after)
                yield call(
                    "Recv",
                    13,
                    recvbuf=_DATA + 128,
                    recvcount=1,
                    recvtype=double,
                    source=before,
                    statuses=[before, 0, 0],
                )
            case "post and start":
                yield from (call("Win_post", 10, group=[before]), call("Win_start", 11, group=[after]))
                yield move("Put", 12, target_disp=words)
                yield from (call("Win_complete", 13), call("Win_wait", 14))


def rows(bench: Bench) -> Iterator[Row]:
    def report(loop: Loop | Pattern, repeats: int = 1, *options: str) -> Cost:
        loop.write(folder := bench.scratch / "trace")
        cost = fastest(
            lambda: measure([*bench.rmacheck, "report", "--output-format", "json", *options, folder]), repeats
        )
        shutil.rmtree(folder)
        document = json.loads(cost.output)
        if document["findings"] or document["coverage"]["calls_analysed"] < 4:
            raise CommandError(f"the report on {loop} is not that of a legal program")
        return cost

    if bench.wants("pattern"):
        plain = report(Pattern("plain", 2 * _MILLION), 2)
        strict = report(Pattern("plain", 2 * _MILLION), 2, "--strict")
        yield Row("report, pattern of locks with --strict / without", strict.seconds, "s", 3, plain.seconds)
        for kind in ("requests", "threads", "malloc and free", "messages", "post and start", "dynamic"):
            cost = report(Pattern(kind, 2 * _MILLION), 2)
            yield Row(
                f"report, pattern of {kind} / as many calls of lock, Put, unlock", cost.seconds, "s", 3, plain.seconds
            )
            peak = report(Pattern(kind, 20 * _MILLION, ranks=16)).peak_bytes / MIB
            yield Row(f"report, 20 million events in a pattern of {kind}, largest process", peak, "MiB", 1024)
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
