"""Where the windows and the blocks of a job lie."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.model.events import Attach, WindowCreate
from rmacheck.model.handles import Assertion, Flavor
from rmacheck.trace.reader.memory import process_space
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix, scatter
from rmacheck.trace.reduction.forms import FARTHEST, Forms, bounded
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
    freed: Ints  # a row with the bounds of each heap block that is ever released
    exposed: list[tuple[int, int]]  # by any window, ever
    attached: list[tuple[int, int, int, int, int]]  # the window, the bounds, and the positions of attach and detach
    shared: list[tuple[int, int]]
    slack: list[tuple[int, int]]  # past the end of what MPI allocated
    unstored: dict[int, tuple[int, int]]  # the memory of each window for which the rank ever asserts NOSTORE
    copied: dict[int, list[tuple[int, int]]]  # that of each window, if rules take it for one of two copies


def rank_memory(sample: Sample, forms: Forms, releases: Ints, has_copies: bool) -> RankMemory:
    assertion = forms["assertion"]
    no_store = set(forms["window"][assertion & Assertion.NOSTORE != 0].tolist())
    no_put = set(forms["window"][assertion & (Assertion.NOPUT | Assertion.NOSUCCEED) == Assertion.NOPUT].tolist())
    parts, exposed = {}, defaultdict(list)
    unstored: dict[int, tuple[int, int]] = {}
    for creation in sample.creations:
        window, address = creation.window, creation.memory and creation.memory.address
        if window.members and sample.rank in window.members:
            part = _part(creation)._replace(refuses_writes=window.id in no_put)
            parts[window.id] = window.members.index(sample.rank), part
        if address and isinstance(creation.size, int):
            span = bounded(start := sample.pointer(address)), bounded(start + max(creation.size, 1))
            exposed[window.id].append(span)
            unstored |= {window.id: span} if window.id in no_store and creation.size > 0 else {}
    attached = _attached(sample)
    for window_id, low, high, *_ in attached:
        exposed[window_id].append((low, high))
    blocks = releases[first_occurrences(mix(releases[:, 1], releases[:, 2]))]
    freed = np.column_stack((blocks[:, 1], blocks[:, 1] + blocks[:, 2])).clip(-FARTHEST, FARTHEST)
    edges = np.unique(np.append(np.array(list(map(bounded, sample.block_edges())), np.int64), freed))
    shared, slack = (
        [(bounded(low), bounded(high)) for low, high in each] for each in (sample.shared_memory(), sample.slack())
    )
    every = [*(span for spans in exposed.values() for span in spans), *shared]
    return RankMemory(
        parts, edges, freed, every, attached, shared, slack, unstored, dict(exposed) if has_copies else {}
    )


def _attached(sample: Sample) -> list[tuple[int, int, int, int, int]]:
    regions: list[tuple[int, int, int, int, int]] = []
    live: dict[tuple[int, int], tuple[int, int, int, int]] = {}
    for position, call in sample.attachments:
        address = call.memory.address
        if address and isinstance(low := address.offset, int):
            if (key := (call.window.id, low)) in live:
                regions.append((*live.pop(key), position))
            if isinstance(call, Attach) and isinstance(call.size, int):
                live[key] = call.window.id, bounded(low), bounded(low + max(call.size, 0)), position
    return regions + [(*region, FARTHEST) for region in live.values()]


def _part(creation: WindowCreate) -> Part:
    address, unit, size = creation.memory and creation.memory.address, creation.disp_unit, creation.size
    if creation.window.flavor is Flavor.DYNAMIC:
        return Part(process_space(creation.rank), unit=1)
    if address and isinstance(address.offset, int) and isinstance(unit, int) and isinstance(size, int):
        return Part(address.space, bounded(address.offset), bounded(unit), bounded(size) if unit > 0 else -1)
    return Part()


class JobMemory:
    """An address of a process is its pointer plus the process's origin."""

    def __init__(self, ranks: Sequence[RankMemory], forms: Forms, cuts: Ints) -> None:
        """It tells the forms where their parts are. `cuts` are the positions at which each rank's pieces begin."""
        windows, firsts, owners = np.unique(forms["window"], return_index=True, return_inverse=True)
        starts = np.cumsum([0, *forms["members"][firsts]])
        forms["first_part"][:] = starts[owners]
        start_of, parts = dict(zip(windows.tolist(), starts.tolist(), strict=False)), [Part()] * (starts[-1] + 1)
        for memory in ranks:
            for window, (index, part) in memory.parts.items():
                if window in start_of:
                    parts[start_of[window] + index] = part
        regions = [
            (start_of[window] + memory.parts[window][0], low, high, *own.searchsorted(span, "right") - 1)
            for memory, own in zip(ranks, cuts, strict=True)
            for window, low, high, *span in memory.attached
            if window in start_of and window in memory.parts
        ]
        self._regions = np.array(regions, np.int64).reshape(-1, 5)
        self._regions[:, 1:3] += scatter(self._regions[:, 0])[:, None]
        self._regions = self._regions[np.argsort(self._regions[:, 1], kind="stable")]
        spaces, self.base, self.unit, self.size, refusals = np.array(parts, np.int64).T.copy()
        self.part_origin, self.refuses_writes = scatter(spaces), refusals != 0
        self.origin = scatter(np.array([process_space(rank) for rank in range(len(ranks))]))
        edges = np.concatenate([memory.edges + origin for memory, origin in zip(ranks, self.origin, strict=True)])
        self.edges = Zones(edges, edges)
        freed = np.concatenate([memory.freed + origin for memory, origin in zip(ranks, self.origin, strict=True)])
        self.freed = Zones(*freed.T)
        self.exposed = self._zones([memory.exposed for memory in ranks])
        self.copied = self._zones([[span for own in memory.copied.values() for span in own] for memory in ranks])
        self.shared = self._zones([memory.shared for memory in ranks])
        self.slack = self._zones([memory.slack for memory in ranks])
        self.unstored = self._zones([list(memory.unstored.values()) for memory in ranks])

    def is_attached(self, part: Ints, low: Ints, high: Ints, piece: Ints) -> Mask:
        """Whether the bytes lie in one region that was attached before their piece, and is detached after it."""
        regions = self._regions
        regions = regions[(regions[:, 3] < piece.max(initial=0)) & (regions[:, 4] > piece.min(initial=0))]
        if not len(regions):
            return np.zeros(len(part), bool)
        low, high = low + scatter(part), high + scatter(part)
        _, start, end, first, last = regions[(regions[:, 1].searchsorted(low, "right") - 1).clip(0)].T
        return np.logical_and((start <= low) & (high <= end), (first < piece) & (piece < last))

    def _zones(self, by_rank: Sequence[Sequence[tuple[int, int]]]) -> Zones:
        origins = self.origin.tolist()
        return Zones.of([(low + at, high + at) for at, own in zip(origins, by_rank, strict=True) for low, high in own])
