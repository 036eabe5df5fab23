"""Where the windows and the blocks of a job lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.model.events import WindowCreate
from rmacheck.model.handles import Assertion, Flavor
from rmacheck.trace.reader.memory import process_space
from rmacheck.trace.reduction.arrays import Ints, scatter
from rmacheck.trace.reduction.forms import Forms, bounded
from rmacheck.trace.reduction.reach import Zones
from rmacheck.trace.reduction.sample import Sample


class Part(NamedTuple):
    """What one member exposes. No operation is within the bounds of one whose size is negative."""

    space: int = 0
    base: int = 0
    unit: int = 0
    size: int = -1
    refuses_writes: bool = False  # in some epochs


class RankMemory(NamedTuple):
    parts: dict[int, tuple[int, Part]]  # by window, with the rank's index in it
    edges: Ints
    shared: list[tuple[int, int]]
    slack: list[tuple[int, int]]  # past the end of what MPI allocated
    unstored: dict[int, tuple[int, int]]  # the memory of each window for which the rank ever asserts NOSTORE


def rank_memory(sample: Sample, forms: Forms) -> RankMemory:
    assertion = forms["assertion"]
    no_store = set(forms["window"][assertion & Assertion.NOSTORE != 0].tolist())
    no_put = set(forms["window"][assertion & (Assertion.NOPUT | Assertion.NOSUCCEED) == Assertion.NOPUT].tolist())
    parts, unstored = {}, {}
    for creation in sample.creations:
        window, address = creation.window, creation.memory and creation.memory.address
        if window.members and sample.rank in window.members:
            part = _part(creation)._replace(refuses_writes=window.id in no_put)
            parts[window.id] = window.members.index(sample.rank), part
        if window.id in no_store and address and isinstance(creation.size, int) and creation.size > 0:
            unstored[window.id] = bounded(start := sample.pointer(address)), bounded(start + creation.size)
    edges = np.array(list(set(map(bounded, sample.block_edges()))), np.int64)
    shared, slack = (
        [(bounded(low), bounded(high)) for low, high in each] for each in (sample.shared_memory(), sample.slack())
    )
    return RankMemory(parts, edges, shared, slack, unstored)


def _part(creation: WindowCreate) -> Part:
    address, unit, size = creation.memory and creation.memory.address, creation.disp_unit, creation.size
    if creation.window.flavor is Flavor.DYNAMIC:
        return Part(process_space(creation.rank), unit=1)
    if address and isinstance(address.offset, int) and isinstance(unit, int) and isinstance(size, int):
        return Part(address.space, bounded(address.offset), bounded(unit), bounded(size) if unit > 0 else -1)
    return Part()


class JobMemory:
    """An address of a process is its pointer plus the process's origin."""

    def __init__(self, ranks: Sequence[RankMemory], forms: Forms) -> None:
        """It tells the forms where their parts are."""
        windows, firsts, owners = np.unique(forms["window"], return_index=True, return_inverse=True)
        starts = np.cumsum([0, *forms["members"][firsts]])
        forms["first_part"][:] = starts[owners]
        start_of, parts = dict(zip(windows.tolist(), starts.tolist(), strict=False)), [Part()] * (starts[-1] + 1)
        for memory in ranks:
            for window, (index, part) in memory.parts.items():
                if window in start_of:
                    parts[start_of[window] + index] = part
        spaces, self.base, self.unit, self.size, refusals = np.array(parts, np.int64).T.copy()
        self.part_origin, self.refuses_writes = scatter(spaces), refusals != 0
        self.origin = scatter(np.array([process_space(rank) for rank in range(len(ranks))]))
        edges = np.concatenate([memory.edges + origin for memory, origin in zip(ranks, self.origin, strict=True)])
        self.edges = Zones(edges, edges)
        self.shared = self._zones([memory.shared for memory in ranks])
        self.slack = self._zones([memory.slack for memory in ranks])
        self.unstored = self._zones([list(memory.unstored.values()) for memory in ranks])

    def _zones(self, by_rank: Sequence[Sequence[tuple[int, int]]]) -> Zones:
        origins = self.origin.tolist()
        return Zones.of([(low + at, high + at) for at, own in zip(origins, by_rank, strict=True) for low, high in own])
