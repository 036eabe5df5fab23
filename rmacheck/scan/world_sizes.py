"""Chooses the numbers of ranks for which a program is run, and combines what they show."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import replace

from rmacheck.catalogue.pages import pages
from rmacheck.model.findings import Check, Finding, Severity
from rmacheck.model.location import Location
from rmacheck.scan.exploration import Exploration, key_of
from rmacheck.scan.verdicts import clears, confirmed, weigh

_USUAL = (2, 3)
_LARGER = 4
_EARLY_STEPS = 10_000
_LAST_RESORTS = (8, 6, 5, 9, 12, 16, 1)


def explore_sizes(explore_at: Callable[[int, bool], Exploration], is_covered: Callable[[], bool]) -> list[Exploration]:
    """The explorations at the sizes that the program accepts. `explore_at` is told if one only repeats a clean one."""
    tried: list[Exploration] = []

    def explore(size: int) -> Exploration:
        is_clean = not any(attempt.findings for each in tried for attempt in each.attempts)
        return explore_at(size, is_clean and any(map(_fits, tried)))

    tried.append(explore(_USUAL[0]))
    if tried[0].is_hopeless or not any(attempt.is_whole or attempt.has_failed for attempt in tried[0].attempts):
        return tried  # more ranks would be cut off at the same place
    if _fits(tried[0]) and is_covered() and all(attempt.has_private_windows for attempt in tried[0].attempts):
        return tried
    tried += map(explore, _USUAL[1:])
    fitting = [exploration for exploration in tried if _fits(exploration)]
    findings = (found for each in fitting for attempt in each.attempts for found in attempt.findings.values())
    # A fault between ranks may only show that the program is meant for more of them.
    is_in_doubt = any(finding.spans_ranks and finding.severity is Severity.ERROR for finding in findings)
    is_affordable = not any(exploration.is_incomplete for exploration in tried)
    if is_in_doubt or not fitting or (is_affordable and not is_covered()):
        tried.append(explore(_LARGER))
    for size in _LAST_RESORTS:
        # A program that ends well without any RMA call at three sizes has none to reach.
        if any(map(_fits, tried)) or all(map(_is_idle, tried)) or tried[-1].is_hopeless:
            break
        # A program checks its size early, so one that fails only after much work has another reason.
        if any(_gets_going(exploration) and exploration.steps > _EARLY_STEPS for exploration in tried):
            break
        # A rank that is missing at every other size is a fault, which a world of one would only hide.
        if size > 1 or not any(map(_runs, tried)):
            tried.append(explore(size))
    usual = tried[: len(_USUAL)]
    preferences = filter(_fits, tried), filter(_runs, usual), filter(_runs, tried), filter(_gets_going, tried)
    return next(filter(None, map(list, preferences)), usual)


def _runs(exploration: Exploration) -> bool:
    return any(attempt.analysed and not attempt.has_failed for attempt in exploration.attempts)


def _gets_going(exploration: Exploration) -> bool:
    return bool(exploration.analysed) and not exploration.attempts[0].names_missing_rank


def _fits(exploration: Exploration) -> bool:
    return exploration.suits_program


def _is_idle(exploration: Exploration) -> bool:
    return not any(attempt.analysed or attempt.has_failed for attempt in exploration.attempts)


def across_sizes(explorations: list[Exploration], known: Iterable[Hashable] = ()) -> Iterator[Finding]:
    """A fault that some size is free of says so. It is a warning if the program may not be meant for the others."""
    by_size: dict[Exploration, dict[Hashable, Finding]] = {}
    weighed: dict[Hashable, Finding] = {}  # a fault needs confirming at one size only
    left_out = set(known)
    for each in explorations:
        repeated = {key: weighed[key] for attempt in each.attempts for key in attempt.findings if key in weighed}
        by_size[each] = repeated | {key_of(finding): finding for finding in confirmed(each, {*weighed, *left_out})}
        left_out.update(key_of(finding) for finding in each.unconfirmed)
        weighed |= by_size[each]
    for key in {key: None for findings in by_size.values() for key in findings}:
        faulty = [each for each, findings in by_size.items() if key in findings]
        finding = by_size[faulty[0]][key]
        others = (each for each in explorations if each not in faulty)
        clean = [each for each in others if any(clears(attempt, finding) for attempt in each.attempts)]
        if any(attempt.shows(finding) for each in clean for attempt in each.attempts):
            finding = replace(finding, severity=Severity.WARNING)  # it is the path that decides, not the size
        elif clean:
            message = f"{finding.message} (with {_sizes(faulty)} ranks, not with {_sizes(clean)})"
            is_sure = all(_grows_into(each, faulty[0]) for each in clean)
            finding = replace(finding, message=message, severity=finding.severity if is_sure else Severity.WARNING)
        yield finding


def on_one_rank(explorations: list[Exploration], found: Iterable[Finding]) -> Iterator[Finding]:
    """The further faults of a program that has code of its own for one rank. The other sizes speak for the rest."""
    first, known = explorations[0], {finding.location for finding in found}
    if first.size == 1 or not any(each.inputs.tests_for_one_rank for each in first.attempts) or not first.analysed:
        return
    alone = Exploration(first.task._replace(wanted=frozenset()), 1)
    attempt = alone.attempt({})
    if attempt is None or attempt.has_failed or attempt.names_missing_rank:
        return
    for suspect in list(attempt.findings.values()):
        is_new = suspect.location not in known and pages()[suspect.rule].check in (Check.EPOCH, Check.LIFETIME)
        is_own_error = suspect.severity is Severity.ERROR and not suspect.spans_ranks
        if is_new and is_own_error and (finding := weigh(alone, attempt, suspect)):
            yield replace(finding, message=f"{finding.message} (with 1 rank)")


def on_several_nodes(explorations: list[Exploration], analysed: Collection[Location]) -> Exploration | None:
    """The runs with a node for each rank, of a program that has RMA calls of its own for several nodes."""
    first = explorations[0]
    missed = first.task.wanted.difference(analysed)
    if first.size == 1 or not missed or not any(each.inputs.has_asked_for_node for each in first.attempts):
        return None
    spread = Exploration(first.task._replace(wanted=missed, ranks_per_node=1), first.size)
    probe = spread.attempt({})
    if probe is None or missed.isdisjoint(probe.analysed):
        return None
    spread.explore(is_repeat=True)
    return spread if spread.suits_program else None


def also_with_full_nodes(spread: Exploration, findings: list[Finding]) -> list[Finding]:
    """Those that stay with two ranks on each of two nodes, since a program may count on more than one."""
    if not findings:
        return []
    full = Exploration(spread.task._replace(ranks_per_node=2), _LARGER)
    full.explore(is_repeat=True)
    return [each for each in findings if any(attempt.shows(each) for attempt in full.attempts)]


def _sizes(explorations: list[Exploration]) -> str:
    return " or ".join(str(exploration.size) for exploration in explorations)


def _grows_into(small: Exploration, large: Exploration) -> bool:
    """Whether the program is written for the larger world too: the ranks that both have take other partners in it."""
    size = small.size or 0
    kept = {partners for partners in large.attempts[0].partners if partners[0] < size}
    return size < (large.size or 0) and kept != small.attempts[0].partners
