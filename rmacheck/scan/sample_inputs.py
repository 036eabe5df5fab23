"""Runs a program with samples for the inputs that size its windows, since unknown sizes hide which bytes meet."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from rmacheck.interpreter.inputs import Input
from rmacheck.model.findings import Finding, Note, Severity
from rmacheck.scan.exploration import Exploration, key_of
from rmacheck.scan.verdicts import clears, confirmed

_RULES = frozenset(
    {"missing-win-sync", "origin-race", "out-of-bounds", "unattached-memory", "window-race", "window-size"}
)
_MOST_INPUTS = 4
_USUAL = 480  # most numbers of ranks divide it, and its cube fits an int
_SMALL = 2  # as the width of a halo is
# A program may want an odd number, a power of two, a square, or a multiple of its block size.
_OTHERS = (12, 2**10 + 1, 2**12, 24_000, 63 * 2**10 * 125)


class Sampling:
    def __init__(self, explorations: Sequence[Exploration]) -> None:
        self._explorations = explorations
        self._first = explorations[0].attempts[0]
        self._inputs: list[Input] = self._first.sizing_inputs
        task = explorations[0].task
        self._task = task._replace(
            knowledge=task.knowledge.branched(), rules=_RULES.intersection(task.rules), wanted=frozenset()
        )

    def findings(self) -> Iterator[Finding]:
        """As warnings, the further faults that two samples show and none is free of."""
        if not 0 < len(self._inputs) <= _MOST_INPUTS or not self._first.is_whole or self._first.has_failed:
            return
        attempts = (attempt for exploration in self._explorations for attempt in exploration.attempts)
        judged = {finding.location for attempt in attempts for finding in attempt.findings.values()}
        usual = self._sample(self._explorations[0], [_USUAL] * len(self._inputs))
        probe = usual.probe(self._first.choices)
        if probe.has_failed or all(finding.location in judged for finding in probe.findings.values()):
            return
        usual.explore()
        suspects = [finding for finding in confirmed(usual) if finding.location not in judged]
        repeated: set[Hashable] = set()
        for other in self._other_samples():
            if not suspects:
                return
            attempt = other.probe(self._first.choices)
            if not (attempt.has_failed or attempt.has_overflowed):
                suspects = [finding for finding in suspects if not clears(attempt, finding, must_be_whole=False)]
                repeated.update(attempt.findings if other.samples != usual.samples else ())
        assumption = f"assuming that {_USUAL} is read here; no other number that was tried removes the fault"
        notes = dict.fromkeys(Note(readings[0].path[0], assumption) for readings in self._inputs)
        for finding in suspects:
            if key_of(finding) in repeated:
                yield replace(finding, severity=Severity.WARNING, related=(*finding.related, *notes))

    def _other_samples(self) -> Iterator[Exploration]:
        first, *larger_worlds = self._explorations
        count = len(self._inputs)
        # One input may have to be smaller than another, or to divide it.
        for index in range(count if count > 1 else 0):
            for own, rest in ((_SMALL, _USUAL), (_USUAL, _SMALL))[: count - 1]:
                yield self._sample(first, [own if at == index else rest for at in range(count)])
        for value in (first.size or _SMALL, *_OTHERS):
            yield self._sample(first, [value] * count)
        for exploration in larger_worlds:
            yield self._sample(exploration, [_USUAL] * count)

    def _sample(self, like: Exploration, values: Sequence[int]) -> Exploration:
        samples = {reading: value for each, value in zip(self._inputs, values, strict=True) for reading in each}
        return Exploration(self._task, like.size, samples)
