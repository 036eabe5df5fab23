"""Must and may: weighs each finding against the guesses behind it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.world import Guess
from rmacheck.model.findings import Check, Finding, Note, Severity
from rmacheck.model.location import Location
from rmacheck.scan.exploration import Attempt, Exploration, flip

_MOST_WITNESSES = 3
_MOST_SINGLES = 8  # guesses that are flipped one at a time for a fault; those further from it are halved until it goes
_OMISSIONS = frozenset({"buffer-expired", "request-leak", "window-leak"})


def confirmed(exploration: Exploration, known: Collection[Hashable] = ()) -> Iterator[Finding]:
    """The findings that hold on every path through their site, and as warnings those that rest on one guess.

    Those with a `known` key are left out.
    """
    witnesses: dict[Hashable, list[Attempt]] = {}
    for attempt in exploration.attempts:
        for key in (key for key in attempt.findings if key not in known):
            witnesses.setdefault(key, []).append(attempt)

    def place_of_check(key: Hashable) -> int:
        return list(Check).index(pages()[witnesses[key][0].findings[key].rule].check)

    # Races rest on the most guesses, and come last lest they spend the budget of the faults that are quick to confirm.
    for key in sorted(witnesses, key=place_of_check):
        simplest = sorted(witnesses[key], key=lambda attempt: (len(attempt.guesses), len(attempt.choices)))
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
    if finding.is_as_written:
        return finding
    # The budget goes first to those nearest to the fault.
    guesses = [guess for guess in reversed(witness.guesses.values()) if not _comes_after(guess, finding, witness)]

    def is_cleared_by(attempt: Attempt) -> bool:
        return clears(attempt, finding, must_be_whole=witness.is_whole)

    if not finding.spans_ranks and not any(map(is_cleared_by, exploration.attempts)):
        # Only a side that no run has taken on its way to the fault can still speak for the code.
        faulty = (attempt for attempt in exploration.attempts if attempt.shows(finding))
        taken = {(guess.key, guess.choice) for attempt in faulty for guess in attempt.guesses.values()}
        _needed(exploration, witness, finding, [each for each in guesses if (each.key, not each.choice) not in taken])
        if not any(map(is_cleared_by, exploration.attempts)):
            return finding
    needed = _needed(exploration, witness, finding, guesses)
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


def _comes_after(guess: Guess, finding: Finding, witness: Attempt) -> bool:
    """Whether a rank has had its fault when the guess is made. What a rank fails to do has no such place."""
    if finding.rule in _OMISSIONS or finding.spans_ranks:
        return False
    return any(
        all(witness.last_places.get((rank, place), -1) < position for place in _places(finding))
        for rank, position in enumerate(guess.positions)
        if (rank, finding.location) in witness.last_places and (rank in finding.ranks or len(guess.positions) == 1)
    )


def _needed(
    exploration: Exploration, witness: Attempt, finding: Finding, guesses: Sequence[Guess]
) -> dict[Guess, Attempt | None]:
    """The guesses without which the fault is not seen, each with its other side's run if the budget allows one."""
    singly = [guess for guess in guesses if exploration.is_decisive(guess)][:_MOST_SINGLES]
    rest = [guess for guess in guesses if guess not in singly]
    groups = [rest] if rest else []
    while groups:
        if len(group := groups.pop()) == 1:
            singly += group
            continue
        other = exploration.attempt({**witness.choices, **{guess.key: not guess.choice for guess in group}})
        if other is None:
            singly += group
        elif other.has_failed or not other.shows(finding):
            groups += group[len(group) // 2 :], group[: len(group) // 2]
    others = {guess: exploration.attempt(flip(witness.choices, guess)) for guess in singly}
    return {
        guess: other
        for guess, other in others.items()
        if other is None or not (other.shows(finding) or other.has_failed)
    }


def _places(finding: Finding) -> set[Location]:
    return {finding.location, *(note.location for note in finding.related)}
