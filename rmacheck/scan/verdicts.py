"""Must and may: weighs each finding against the guesses behind it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from rmacheck.model.findings import Finding, Note, Severity
from rmacheck.model.location import Location
from rmacheck.scan.exploration import Attempt, Exploration, flip

_MOST_WITNESSES = 3


def confirmed(exploration: Exploration) -> Iterator[Finding]:
    """The findings that hold on every path through their site, and as warnings those that rest on one guess."""
    witnesses: dict[Hashable, list[Attempt]] = {}
    for attempt in exploration.attempts:
        for key in attempt.findings:
            witnesses.setdefault(key, []).append(attempt)
    for key, attempts in witnesses.items():
        simplest = sorted(attempts, key=lambda attempt: (len(attempt.guesses), len(attempt.choices)))
        verdicts = (_weigh(exploration, attempt, attempt.findings[key]) for attempt in simplest[:_MOST_WITNESSES])
        if (finding := next(filter(None, verdicts), None)) is not None:
            yield finding
        else:
            exploration.unconfirmed.append(simplest[0].findings[key])


def clears(attempt: Attempt, finding: Finding, must_be_whole: bool = True) -> bool:
    """Whether a run went through the finding's places without the fault."""
    has_passed = finding.identity[1] <= attempt.reached and not attempt.has_failed
    return has_passed and (attempt.is_whole or not must_be_whole) and not attempt.shows(finding)


def _weigh(exploration: Exploration, witness: Attempt, finding: Finding) -> Finding | None:
    guesses = list(reversed(witness.guesses.values()))  # the budget goes first to those nearest to the fault

    def is_cleared_by(attempt: Attempt) -> bool:
        return clears(attempt, finding, must_be_whole=witness.is_whole)

    if not finding.spans_ranks and not any(map(is_cleared_by, exploration.attempts)):
        # Only a side that no run has taken on its way to the fault can still speak for the code.
        faulty = (attempt for attempt in exploration.attempts if attempt.shows(finding))
        taken = {(guess.key, guess.choice) for attempt in faulty for guess in attempt.guesses.values()}
        for guess in (guess for guess in guesses if (guess.key, not guess.choice) not in taken):
            exploration.attempt(flip(witness.choices, guess))
        if not any(map(is_cleared_by, exploration.attempts)):
            return finding
    others = {guess: exploration.attempt(flip(witness.choices, guess)) for guess in guesses}
    # The guesses without which the fault is not seen, as far as the budget lets that be tried.
    needed = {
        guess: other
        for guess, other in others.items()
        if other is None or (not other.shows(finding) and not other.has_failed)
    }
    # Ranks that guess alike about their own data may all win the one election, which no real run shows.
    # They do have to agree on a branch that decides whether they meet in a fence.
    free = (
        guess for guess, other in needed.items() if not (other and other.is_whole and witness.fences - other.fences)
    )
    if finding.spans_ranks and len({rank for guess in free for rank in guess.private_to}) > 1:
        return None
    if not any(map(is_cleared_by, exploration.attempts)):
        return finding
    blamed = [guess for guess, other in needed.items() if other is None or is_cleared_by(other)]
    if len(blamed) != 1 or needed[culprit := blamed[0]] is None:
        return None
    # A test never blocks, so a cycle through one that was guessed to succeed only shows that it cannot.
    if finding.rule == "deadlock" and culprit.location in _places(finding):
        return None
    # Another needed guess may contradict the culprit, unless it merely leads there.
    if any(other and culprit.key in other.guesses for guess, other in needed.items() if guess is not culprit):
        return None
    assumption = Note(culprit.location, f"assuming that {culprit.assumption}")
    return replace(finding, severity=Severity.WARNING, related=(*finding.related, assumption))


def _places(finding: Finding) -> set[Location]:
    return {finding.location, *(note.location for note in finding.related)}
