"""Must and may: weighs each finding against the guesses behind it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.inputs import ALL_ARGUMENTS, Input
from rmacheck.interpreter.world import Guess, OnRank
from rmacheck.model.findings import ASSUMING, CALLED_FROM_HERE, Check, Finding, Note, Severity
from rmacheck.model.location import Location
from rmacheck.scan.acceptance import Trial, is_one_of_many, try_values
from rmacheck.scan.exploration import Attempt, Exploration, flip, key_of

_MOST_WITNESSES = 3
_MOST_SINGLES = 8  # guesses that are flipped one at a time for a fault; those further from it are halved until it goes
_OMISSIONS = frozenset({"buffer-expired", "request-leak", "window-leak"})
_SEVERAL = "several unknown branches go a certain way"
_BLIND = "a branch goes a certain way, on a value that the scan has lost track of"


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
        verdicts = (weigh(exploration, attempt, attempt.findings[key]) for attempt in simplest[:_MOST_WITNESSES])
        if (finding := next(filter(None, verdicts), None)) is not None:
            yield finding
        else:
            suspect = simplest[0].findings[key]
            is_blind = any(guess.is_blind for guess in _before(simplest[0], suspect))
            exploration.unconfirmed[suspect] = _BLIND if is_blind else _SEVERAL


def clears(attempt: Attempt, finding: Finding, must_be_whole: bool = True) -> bool:
    """Whether a run went through the finding's places without the fault."""
    # An epoch that is not opened says nothing of whether it is closed.
    places = _own_places(finding) if finding.rule == "epoch-not-closed" else finding.identity[1]
    has_passed = places <= attempt.reached and not attempt.has_failed
    return has_passed and (attempt.is_whole or not must_be_whole) and not attempt.shows(finding)


def weigh(exploration: Exploration, witness: Attempt, finding: Finding) -> Finding | None:
    """The finding as it is to be reported, or None if it may rest on what cannot happen."""
    if finding.is_as_written:
        return finding
    guesses = [guess for guess in _before(witness, finding) if not _loops_by_default(guess, witness)]

    def is_cleared_by(attempt: Attempt) -> bool:
        return clears(attempt, finding, must_be_whole=witness.is_whole)

    callers = _of_made_up_caller(exploration, witness, finding, guesses)
    if not _holds_for_any_caller(exploration, witness, finding, callers):
        return None
    if exploration.task.is_client and all(x in callers or (x.ends_loop and not x.is_blind) for x in guesses):
        return finding
    if _counts_past_the_ranks(exploration, witness, finding, guesses):
        return None
    is_unconditional = not finding.spans_ranks and not any(map(is_cleared_by, exploration.attempts))
    if is_unconditional and not any(guess.is_blind for guess in guesses):
        # Only a side that no run has taken on its way to the fault can still speak for the code.
        leading = _needed(exploration, witness, finding, _never_otherwise(exploration, finding, guesses))
        if not any(map(is_cleared_by, exploration.attempts)):
            wanted = _choices_of_input(exploration, witness, leading)
            trial = _repeated(exploration, witness, finding, wanted)
            return replace(finding, given=trial.given(list(wanted))) if trial else finding
    # One run with values settles all guesses about inputs at once.
    wanted = _choices_of_input(exploration, witness, guesses)
    if trial := _repeated(exploration, witness, finding, wanted):
        verdict = weigh(trial.exploration, trial.attempt, trial.attempt.findings[key_of(finding)])
        relevant = [each for guess in _never_otherwise(exploration, finding, guesses) for each in guess.inputs]
        return replace(verdict, given=trial.given(relevant)) if verdict else None
    needed = _needed(exploration, witness, finding, guesses)
    if any(guess.is_blind and not _holds_all(guess, other, witness, finding) for guess, other in needed.items()):
        return None
    # Ranks that guess alike about their own data may all win the one election, which no real run shows.
    # They do have to agree on a branch that decides whether they meet in a fence.
    free = [
        guess for guess, other in needed.items() if not (other and other.is_whole and witness.fences - other.fences)
    ]
    is_election = finding.spans_ranks and len({rank for guess in free for rank in guess.private_to}) > 1
    private = {guess: needed[guess] for guess in free if guess.private_to}
    if is_election and not _one_rank_is_enough(exploration, witness, finding, private):
        return None
    if not any(map(is_cleared_by, exploration.attempts)):
        return finding
    blamed = [guess for guess, other in needed.items() if other is None or is_cleared_by(other)]
    if witness.path and witness.path.solve(_choices_of_input(exploration, witness, blamed)) is None:
        return None  # no input that is meant leads there
    if len(blamed) != 1 or needed[culprit := blamed[0]] is None:
        return None
    # A test never blocks, so a cycle through one that was guessed to succeed only shows that it cannot.
    if finding.rule == "deadlock" and culprit.location in _places(finding):
        return None
    # Another needed guess may contradict the culprit, unless it merely leads there.
    if any(other and culprit.key in other.guesses for guess, other in needed.items() if guess is not culprit):
        return None
    assumption = Note(culprit.location, ASSUMING + culprit.assumption)
    return replace(finding, severity=Severity.WARNING, related=(*finding.related, assumption))


def _of_made_up_caller(
    exploration: Exploration, witness: Attempt, finding: Finding, guesses: Sequence[Guess]
) -> list[Guess]:
    """The guesses that a real caller's arguments would settle."""
    is_client = exploration.task.is_client
    if finding.rule != "out-of-bounds" or all(at != finding.location for _, at in witness.coverage.places):
        return list(guesses) if is_client else []
    # What comes after the creation does not change the window's size.
    early = (each for each in guesses if each.positions[each.rank] <= witness.last_creations.get(each.rank, 0))
    return [each for each in early if is_client or each.is_up_to_caller]


def _holds_for_any_caller(
    exploration: Exploration, witness: Attempt, finding: Finding, guesses: Sequence[Guess]
) -> bool:
    """A made-up one may break the rules for the arguments. But all ranks do have to meet in a creation."""
    if witness.inputs.has_left_out_arguments and finding.rule in ("out-of-bounds", "window-race"):
        with_all = exploration.with_inputs({ALL_ARGUMENTS: 1})
        with_all.explore(is_repeat=True)
        shown = next((each for each in with_all.attempts if key_of(finding) in each.findings), None)
        if not (shown and weigh(with_all, shown, shown.findings[key_of(finding)])):
            return False
    needed = _needed(exploration, witness, finding, guesses)
    return all(other and _is_no_choice(exploration, witness, guess, other) for guess, other in needed.items())


def _is_no_choice(exploration: Exploration, witness: Attempt, guess: Guess, other: Attempt) -> bool:
    """Whether some rank has to go this way, since the other leaves them all without a window, or without its memory."""
    return not other.coverage.places if other.creations else _must_agree(exploration, witness, guess)


def _must_agree(exploration: Exploration, witness: Attempt, guess: Guess) -> bool:
    """Whether a rank that goes the other way by itself leaves the others alone with their window."""
    mixed = exploration.with_inputs({}).attempt({**witness.choices, OnRank(guess.key, 0): not guess.choice})
    return mixed is not None and 0 not in mixed.last_window_calls


def _counts_past_the_ranks(
    exploration: Exploration, witness: Attempt, finding: Finding, guesses: Sequence[Guess]
) -> bool:
    """Whether a rank is missing only as a loop of unknown length goes on. That length is meant to suit the job."""
    if finding.rule != "invalid-argument" or not witness.names_missing_rank:
        return False
    shorter = _needed(exploration, witness, finding, [each for each in guesses if each.ends_loop]).values()
    return any(each and finding.location in each.reached and not each.names_missing_rank for each in shorter)


def _loops_by_default(guess: Guess, witness: Attempt) -> bool:
    """Whether it is about a loop that runs at least as long when the program is given no option."""
    path = witness.path
    return bool(path and guess.ends_loop and guess.inputs) and all(path and path.has_default(x) for x in guess.inputs)


def _never_otherwise(exploration: Exploration, finding: Finding, guesses: Sequence[Guess]) -> list[Guess]:
    """The guesses whose other side is in no run that has the fault."""
    faulty = (attempt for attempt in exploration.attempts if attempt.shows(finding))
    taken = {(guess.key, guess.choice) for attempt in faulty for guess in attempt.guesses.values()}
    return [each for each in guesses if (each.key, not each.choice) not in taken]


def _choices_of_input(exploration: Exploration, witness: Attempt, guesses: Iterable[Guess]) -> dict[Input, list[int]]:
    """The values to try for the inputs that these guesses are about."""
    path = witness.path
    inputs = [each for guess in guesses if not guess.private_to for each in guess.inputs]
    if path is None or exploration.samples or any(is_one_of_many(path, each) for each in inputs):
        return {}
    return {each: list(path.small_values(each)) for each in path.inputs if each in inputs}


def _repeated(
    exploration: Exploration, witness: Attempt, finding: Finding, wanted: Mapping[Input, list[int]]
) -> Trial | None:
    """A run with the fault, whose inputs have values that lead the same way."""
    trial = try_values(exploration, witness, wanted) if wanted else None
    return trial if trial and key_of(finding) in trial.attempt.findings else None


def _one_rank_is_enough(
    exploration: Exploration, witness: Attempt, finding: Finding, guesses: Mapping[Guess, Attempt | None]
) -> bool:
    """Whether the fault stays if all other ranks go the other way, where they guess about their own data."""
    # Work is handed out in a loop, which any rank may enter. Its partner in the fault need not have.
    if all(guess.ends_loop and other and finding.identity[1] & other.reached for guess, other in guesses.items()):
        return True
    apart = exploration.with_inputs({})
    others_way = {**witness.choices, **{guess.key: not guess.choice for guess in guesses}}
    for rank in finding.ranks[:2]:
        attempt = apart.attempt({**others_way, **{OnRank(guess.key, rank): guess.choice for guess in guesses}})
        # A new fault, such as a deadlock, shows that the ranks are meant to agree.
        shown = attempt.findings.keys() if attempt and not attempt.has_failed else set()
        if key_of(finding) in shown and shown <= witness.findings.keys():
            return True
    return False


def _holds_all(guess: Guess, other: Attempt | None, witness: Attempt, finding: Finding) -> bool:
    """Whether both the fault and its cause lie behind a guess, so that it is one unless that code is dead.

    If the cause comes before, the guess may be about the program's own record of it, such as which locks it holds.
    """
    if other is None:
        return False
    if (
        other.last_window_calls.get(guess.rank, -1) < guess.positions[guess.rank]
        and finding.location not in other.reached
    ):
        return True  # the other side gives up
    places = _own_places(finding)
    lacks_a_window = any(stack[0] not in other.reached for stack in witness.creations)
    return places.isdisjoint(other.reached) and (len(places) > 1 or lacks_a_window)


def _before(witness: Attempt, finding: Finding) -> list[Guess]:
    """The guesses that a fault may rest on. The budget goes first to those nearest to it."""
    return [guess for guess in reversed(witness.guesses.values()) if not _comes_after(guess, finding, witness)]


def _comes_after(guess: Guess, finding: Finding, witness: Attempt) -> bool:
    """Whether a rank has had its fault when the guess is made. What a rank fails to do has no such place."""
    if finding.rule in _OMISSIONS or finding.spans_ranks:
        return False
    last = witness.last_events
    return any(
        all(last.get((rank, stack), position) < position for stack in finding.stacks)
        for rank, position in enumerate(guess.positions)
        if rank in finding.ranks or len(guess.positions) == 1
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


def _own_places(finding: Finding) -> set[Location]:
    return {finding.location, *(note.location for note in finding.related if note.message != CALLED_FROM_HERE)}
