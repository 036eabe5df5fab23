"""Must and may: weighs each finding against the guesses behind it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from rmacheck.model.findings import Finding, Note, Severity
from rmacheck.scan.exploration import Attempt, Exploration, flip

_MOST_WITNESSES = 3


def confirmed(exploration: Exploration) -> Iterator[Finding]:
    """The findings that hold on every path through their site, and as warnings those that rest on one guess."""
    witnesses: dict[Hashable, list[Attempt]] = {}
    for attempt in exploration.attempts:
        for identity in attempt.findings:
            witnesses.setdefault(identity, []).append(attempt)
    for identity, attempts in witnesses.items():
        simplest = sorted(attempts, key=lambda attempt: (len(attempt.guesses), len(attempt.choices)))
        verdicts = (_weigh(exploration, attempt, attempt.findings[identity]) for attempt in simplest[:_MOST_WITNESSES])
        if (finding := next(filter(None, verdicts), None)) is not None:
            yield finding


def clears(attempt: Attempt, finding: Finding) -> bool:
    """Whether a run went through the finding's places without the fault."""
    return attempt.is_whole and finding.identity not in attempt.findings and finding.identity[1] <= attempt.reached


def _weigh(exploration: Exploration, witness: Attempt, finding: Finding) -> Finding | None:
    others = {guess: exploration.attempt(flip(witness.choices, guess)) for guess in witness.guesses.values()}
    if not any(clears(attempt, finding) for attempt in exploration.attempts):
        return finding
    flipped = {guess: attempt for guess, attempt in others.items() if attempt is not None}
    blamed = [guess for guess, attempt in flipped.items() if clears(attempt, finding)]
    # All ranks guess alike, so what they do to each other behind a guess may be no path of the program.
    if len(blamed) != 1 or len(flipped) < len(others) or finding.spans_ranks:
        return None
    (culprit,) = blamed
    # Another guess that the fault needs, and that does not merely lead to the culprit, may contradict it.
    for guess, attempt in flipped.items():
        is_needed = finding.identity not in attempt.findings and not attempt.has_failed
        if guess is not culprit and is_needed and culprit.key in attempt.guesses:
            return None
    assumption = Note(culprit.location, f"assuming that {culprit.assumption}")
    return replace(finding, severity=Severity.WARNING, related=(*finding.related, assumption))
