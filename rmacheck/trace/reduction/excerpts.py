"""Runs the passes over one job."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, pairwise

import numpy as np

from rmacheck.trace.format import Layout
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.arrays import Ints, first_occurrences
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.cuts import Cuts, find_cuts, needed_pieces
from rmacheck.trace.reduction.overlaps import Clusters
from rmacheck.trace.reduction.reach import Zones
from rmacheck.trace.reduction.sieve import Sifted, sift
from rmacheck.trace.reduction.spans import Divider, Span
from rmacheck.trace.reduction.survey import Meetings, Survey, survey
from rmacheck.trace.reduction.table import IrreducibleError
from rmacheck.trace.reduction.traits import Trait, Verdict, is_troubled
from rmacheck.trace.slots import POSITIONS_PER_SLOT, Batch

# Rules that look at records which others do not need, or across cuts.
RULES_THAT_NEED_ALL = frozenset({"separate-model"})

_MOST_SURVEY_TASKS = 64
_MOST_LAYERS = 16


@dataclass(frozen=True, slots=True)
class Reduction:
    least_slots: int = 10_000  # a smaller job is read whole, which is quicker
    least_slots_per_rank: int = 150
    task_records: int = 1 << 16

    def excerpts(self, job: dict[int, RecordFile], calls: Sequence[Layout], crew: Crew) -> dict[int, RecordFile]:
        """For each rank, records that give the rules the same findings as all would."""
        files = [job[rank] for rank in sorted(job)]
        slots = sum(file.slots.end for file in files) // POSITIONS_PER_SLOT
        if len(files) < files[0].header.size or slots < self.least_slots + self.least_slots_per_rank * len(files):
            return job
        try:
            cuts = find_cuts(_surveys(files, calls, self.task_records, crew), [file.slots.end for file in files])
        except IrreducibleError:
            return job
        spans = list(Divider([file.slots for file in files], cuts, self.task_records).spans())
        return dict(enumerate(_excerpts(files, cuts, _sifted(spans, crew)))) if spans else job


def _surveys(
    files: list[RecordFile], calls: Sequence[Layout], distance: int, crew: Crew
) -> Iterator[tuple[Survey, Meetings]]:
    step = -(-len(files) // _MOST_SURVEY_TASKS)
    tasks = [files[first : first + step] for first in range(0, len(files), step)]
    return chain.from_iterable(crew.map(partial(_survey_all, calls, distance), tasks, "surveying"))


def _sifted(spans: list[Span], crew: Crew) -> list[Sifted]:
    """The fragments of a piece that turns out to be troubled are sifted again, knowing where."""
    results: dict[int, Sifted] = {}
    again: dict[int, Span] = {}
    numbered = enumerate(crew.map(sift, spans, "sifting"))
    for _, group in groupby(numbered, lambda pair: spans[pair[0]].first_piece):
        first, traits = len(results), Trait.NONE
        clusters: list[Clusters] = []
        for number, sifted in group:
            results[number], traits = replace(sifted, clusters=None), traits | sifted.traits
            clusters = _gathered([*clusters, sifted.clusters]) if sifted.clusters else []
        if clusters and (verdict := _verdict(traits, clusters)):
            again |= {number: replace(spans[number], verdict=verdict) for number in range(first, len(results))}
    results.update(zip(again, crew.map(sift, list(again.values()), "sifting again"), strict=True))
    return list(results.values())


def _survey_all(calls: Sequence[Layout], distance: int, files: Iterable[RecordFile]) -> list[tuple[Survey, Meetings]]:
    return [survey(file, calls, distance) for file in files]


def _gathered(several: list[Clusters]) -> list[Clusters]:
    """They are merged only now and then, since the first, which holds all earlier ones, may be large."""
    if len(several) > _MOST_LAYERS or sum(len(each.low) for each in several[1:]) > len(several[0].low):
        return [Clusters.joined(several).overlaid().coalesced()]
    return several


def _verdict(traits: Trait, several: list[Clusters]) -> Verdict | None:
    clusters = Clusters.joined(several).overlaid()
    masks = ~clusters.is_harmless(), ~clusters.is_solitary()
    harmful, sociable = (Zones(clusters.low[mask], clusters.high[mask]) for mask in masks)
    traits |= Trait.OVERLAP if harmful else Trait.NONE
    return Verdict(traits, harmful, sociable) if is_troubled(np.array([traits]))[0] else None


def _excerpts(files: list[RecordFile], cuts: Cuts, results: list[Sifted]) -> Iterator[RecordFile]:
    def gathered(column: str) -> Ints:
        return np.concatenate([getattr(sifted, column) for sifted in results])

    pieces, firsts = np.unique(gathered("pieces"), return_index=True)  # each fragment names its piece
    has_class = np.isin(pieces, gathered("class_pieces")[first_occurrences(gathered("classes"))])
    is_needed = needed_pieces(gathered("signatures")[firsts], cuts.states[pieces], cuts.states[pieces + 1], has_class)
    legends = [survey.legend for survey in cuts.surveys]
    records = Batch.joined([*(sifted.records for sifted in results), *legends])
    legend_ranks = np.repeat(np.arange(len(files)), [len(legend.starts) for legend in legends])
    ranks, rests = np.append(gathered("record_ranks"), legend_ranks), cuts.positions[:, -1]
    is_kept = np.append(np.isin(gathered("record_pieces"), pieces[is_needed]), np.ones(len(legend_ranks), bool))
    rows = np.flatnonzero(is_kept & (records.positions < rests[ranks]))
    rows = rows[np.lexsort((records.positions[rows], ranks[rows]))]
    bounds = pairwise(np.searchsorted(ranks[rows], np.arange(len(files) + 1)))
    for file, (start, stop), rest in zip(files, bounds, rests.tolist(), strict=True):
        yield file.excerpt(records.take(rows[start:stop]), rest)
