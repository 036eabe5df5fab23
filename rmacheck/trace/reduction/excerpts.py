"""Runs the passes over one job."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, groupby
from typing import TypeVar

import numpy as np

from rmacheck.model.run import Need
from rmacheck.trace.format import Layout
from rmacheck.trace.loops import Score
from rmacheck.trace.records import NO_RELEASES, RecordFile
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.cuts import Cuts, find_cuts, needed_pieces
from rmacheck.trace.reduction.overlaps import Clusters
from rmacheck.trace.reduction.passes import Ledger, ledger_of, shortened
from rmacheck.trace.reduction.periods import first_passes, score_of
from rmacheck.trace.reduction.reach import Zones
from rmacheck.trace.reduction.sieve import Kept, Sifted, sift
from rmacheck.trace.reduction.spans import Divider, Span
from rmacheck.trace.reduction.survey import survey
from rmacheck.trace.reduction.table import IrreducibleError
from rmacheck.trace.reduction.traits import Trait, Verdict, is_troubled, needs_talk
from rmacheck.trace.slots import POSITIONS_PER_SLOT

_MOST_SURVEY_TASKS = 64
_MOST_LAYERS = 16
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Reduction:
    need: Need = Need.FIRST_USES
    least_slots: int = 5_000  # a smaller job is read whole, which is quicker
    least_slots_per_rank: int = 150
    task_records: int = 1 << 16

    def without_repeats(self, job: dict[int, RecordFile], calls: Sequence[Layout], crew: Crew) -> dict[int, RecordFile]:
        """With a few passes of each loop that the ranks have folded."""
        files = [job[rank] for rank in sorted(job)]
        scores = [file.slots.score for file in files]
        stored = sum(len(part) for score in scores for part in score.ranges())
        if len(files) < files[0].header.size or sum(score.length for score in scores) <= stored * 5 // 4:
            return job
        try:
            scores = shortened(scores, list(_by_rank(partial(_ledger_of_file, calls), files, crew, "counting")))
        except IrreducibleError:
            return job
        return {rank: file.playing(file.slots.playing(scores[rank])) for rank, file in enumerate(files)}

    def excerpts(self, job: dict[int, RecordFile], calls: Sequence[Layout], crew: Crew) -> dict[int, RecordFile]:
        """For each rank, records that give the rules the same findings as all would."""
        files = [job[rank] for rank in sorted(job)]
        least = self.least_slots + self.least_slots_per_rank * len(files)
        if (
            len(files) < files[0].header.size
            or sum(file.count() for file in files) < least
            or self.need is Need.EVERYTHING
        ):
            return job
        surveying = partial(survey, calls=calls, need=self.need, rest_distance=self.task_records)
        try:
            ends = [file.slots.end for file in files]
            cuts = find_cuts(_by_rank(surveying, files, crew, "surveying"), ends, bool(files[0].resumed_at))
            if not (spans := list(Divider([file.slots for file in files], cuts, self.task_records).spans())):
                return job
            kept = list(_kept(cuts, _sifted(spans, crew)))
        except IrreducibleError:
            return job
        if sum(len(own.positions) for own in kept) >= least and all(each.threads is None for each in cuts.surveys):
            kept = _without_passes(files, cuts, kept, calls)
        return {
            rank: file.excerpt(_positions(cuts, rank, own), int(cuts.positions[rank, -1]), cuts.surveys[rank].releases)
            for rank, (file, own) in enumerate(zip(files, kept, strict=True))
        }


def _by_rank(work: Callable[[_Task], _Result], ranks: Sequence[_Task], crew: Crew, doing: str) -> Iterator[_Result]:
    step = -(-len(ranks) // _MOST_SURVEY_TASKS)
    tasks = [ranks[first : first + step] for first in range(0, len(ranks), step)]
    return chain.from_iterable(crew.map(partial(_for_each, work), tasks, doing))


def _for_each(work: Callable[[_Task], _Result], tasks: Iterable[_Task]) -> list[_Result]:
    return list(map(work, tasks))


def _ledger_of_file(calls: Sequence[Layout], file: RecordFile) -> Ledger:
    ranges = list(file.slots.score.ranges())
    bounds = np.array(list(accumulate(map(len, ranges), initial=0))) * POSITIONS_PER_SLOT
    return ledger_of(file.playing(file.slots.playing(Score(ranges))), calls, ranges, bounds)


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
            clusters = _gathered([*clusters, sifted.clusters]) if sifted.clusters else clusters
        if clusters and (verdict := _verdict(traits, clusters)):
            again |= {number: replace(spans[number], verdict=verdict) for number in range(first, len(results))}
    results.update(zip(again, crew.map(sift, list(again.values()), "sifting again"), strict=True))
    return list(results.values())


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
    is_news = is_troubled(column := np.array([traits])) | (needs_talk(column) & (Trait.TALK in traits))
    return Verdict(traits, harmful, sociable) if is_news[0] else None


def _kept(cuts: Cuts, results: list[Sifted]) -> Iterator[Kept]:
    """By rank. The results give up their records."""

    def gathered(column: str) -> Ints:
        return np.concatenate([getattr(sifted, column) for sifted in results])

    pieces, firsts = np.unique(gathered("pieces"), return_index=True)  # each fragment names its piece
    classes = first_occurrences(gathered("classes"))
    has_class = np.isin(pieces, gathered("class_pieces")[classes])
    is_needed = np.zeros(len(cuts.states), bool)
    is_needed[pieces] = needed_pieces(
        gathered("signatures")[firsts], cuts.states[pieces], cuts.states[pieces + 1], has_class
    )
    with_class = set(np.cumsum([len(sifted.classes) for sifted in results]).searchsorted(classes, "right").tolist())
    parts: dict[int, list[Kept]] = defaultdict(list)
    for number, sifted in enumerate(results):
        for rank, own in sifted.kept:
            is_kept = is_needed[cuts.positions[rank].searchsorted(own.positions, "right") - 1]
            parts[rank].append(_some(own, is_kept if number in with_class else is_kept & ~own.is_spare))
        sifted.kept.clear()
    for rank, each in enumerate(cuts.surveys):
        nothing = Kept(*(np.zeros(0, kind) for kind in (np.int64, np.int32, np.int32, bool)))
        own = Kept._make(map(np.concatenate, zip(nothing, *parts.pop(rank, ()), strict=True)))
        yield own if each.threads is None else _some(own, np.argsort(own.positions, kind="stable"))


def _some(kept: Kept, rows: Ints | Mask) -> Kept:
    return Kept._make(column[rows] for column in kept)


def _positions(cuts: Cuts, rank: int, kept: Kept) -> Ints:
    legend = cuts.surveys[rank].legend
    returns = (kept.positions + kept.return_distances)[kept.return_distances > 0]
    return np.sort(np.concatenate((kept.positions, returns, legend[legend < cuts.positions[rank, -1]])))


def _without_passes(files: list[RecordFile], cuts: Cuts, kept: list[Kept], calls: Sequence[Layout]) -> list[Kept]:
    """What is left of a loop may repeat itself though its operations did not."""
    scores = [score_of(own.hashes) for own in kept]
    if not any(score.depth for score in scores):
        return kept
    ledgers = []
    for rank, (file, own, score) in enumerate(zip(files, kept, scores, strict=True)):
        ranges = list(score.ranges())
        once = _some(own, Score(ranges).indices(0, len(own.positions)))
        excerpt = file.excerpt(_positions(cuts, rank, once), file.slots.end, NO_RELEASES)
        try:
            ledger = ledger_of(excerpt, calls, ranges, own.positions[[part.start for part in ranges]])
        except IrreducibleError:
            return kept
        ledgers.append(ledger._replace(has_finalized=ledger.has_finalized or cuts.positions[rank, -1] < file.slots.end))
    return [_some(own, first_passes(score)) for own, score in zip(kept, shortened(scores, ledgers), strict=True)]
