"""Offers the first candidate that removes a fault and brings no other."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from rmacheck.advice import epochs, races
from rmacheck.advice.changes import Change, Draft
from rmacheck.advice.script import Script, members_of
from rmacheck.catalogue.selection import default_rules
from rmacheck.checks.engine import Evidence, faults_of, spelling_of
from rmacheck.checks.registry import Fault, shared
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Event, SyncKind
from rmacheck.model.findings import Finding
from rmacheck.model.handles import LockType
from rmacheck.model.location import Location

_MOST_CANDIDATES = 40  # of one fault
_EVENTS_PER_TRIAL = 150  # what a trial costs besides its run's events
_EPOCH_RULES = ("no-sync", "lock-not-held", "sync-conflict", "pscw-mismatch", "epoch-not-closed")
_CANDIDATES: dict[str, Callable[[Script, Fault], races.Candidates]] = {
    **dict.fromkeys(("origin-race", "buffer-expired"), races.for_buffer),
    "window-race": races.for_window,
    "uninitialized-window": races.for_first_store,
    **dict.fromkeys(_EPOCH_RULES, epochs.for_epoch),
    "missing-win-sync": races.for_visibility,
    "request-leak": races.for_request,
    "window-leak": epochs.for_leak,
    "bad-assertion": epochs.for_assertion,
}

_Faults = list[tuple[str, Fault]]


def advised(findings: Iterable[Finding], most_events: int) -> list[Finding]:
    """The findings with the repairs that were found by judging this many events, and without their evidence."""
    adviser = _Adviser(most_events)
    return [adviser.guarded(finding) for finding in findings]


class _Adviser:
    def __init__(self, most_events: int) -> None:
        self._left = most_events
        self._outcomes: dict[Hashable, _Faults | None] = {}  # one repair may serve many findings

    def guarded(self, finding: Finding) -> Finding:
        try:
            return self._advise(finding)
        except Exception:  # a fault of rmacheck's own must not cost the finding
            if os.environ.get("RMACHECK_TRACEBACK"):
                raise
            return replace(finding, evidence=None)

    def _advise(self, finding: Finding) -> Finding:
        evidence, finding = finding.evidence, replace(finding, evidence=None)
        if not isinstance(evidence, Evidence) or finding.rule not in _CANDIDATES:
            return finding
        if finding.is_conditional and finding.rule in (*_EPOCH_RULES, "window-leak"):
            return finding  # the run lacks the other path, on which the same change may be wrong
        graph, fault = evidence
        if finding.rule == "window-race" and graph.epochs.breaches:
            return finding  # it may follow from those, whose own repairs come first
        rules = default_rules() | {finding.rule}
        if self._left < 2 * _cost(graph):
            return finding
        script = _script(graph)
        for changes in islice(_CANDIDATES[finding.rule](script, fault), _MOST_CANDIDATES):
            after = self._faults(script, changes, rules)
            if after is not None and _is_better(after, self._faults(script, (), rules) or [], finding.rule, fault):
                words = ", and ".join(change.words(script, fault.at) for change in changes)
                edits = [change.edits(script) for change in changes]
                return replace(
                    finding,
                    help=spelling_of(graph, fault).phrase(words + fault.alternative),
                    edits=tuple(chain(*edits)) * all(edits),
                )
        return finding

    def _faults(self, script: Script, changes: Sequence[Change], rules: frozenset[str]) -> _Faults | None:
        """Those of the changed run. None if the changes cannot be made, or there is no time to judge them."""
        draft, cost = Draft(), _cost(script.graph)
        if changes and self._left < cost:
            return None
        self._left -= cost // 10
        if not all(change.apply(script, draft) for change in changes):
            return None
        if (key := (script, rules, draft.signature)) not in self._outcomes:
            self._left -= cost
            graph = EventGraph(draft.of(script.graph.run)) if changes else script.graph
            self._outcomes[key] = None if _waits_under_lock(graph, draft.added) else faults_of(graph, rules)
        return self._outcomes[key]


@shared
def _script(graph: EventGraph) -> Script:
    return Script(graph)


def _cost(graph: EventGraph) -> int:
    return _EVENTS_PER_TRIAL + len(graph.timeline.tick)


def _waits_under_lock(graph: EventGraph, added: Collection[Event]) -> bool:
    """A rank that waits for the others while it holds a lock may wait for one that needs the lock."""
    waits = [each for each in added if members_of(each) is not None]
    for epoch in graph.epochs.all if waits else ():
        if epoch.closer and (epoch.opener.lock_type is LockType.EXCLUSIVE or epoch.kind is SyncKind.START):
            span = range(graph.position(epoch.opener), graph.position(epoch.closer))
            if any(each.rank == epoch.opener.rank and graph.position(each) in span for each in waits):
                return True
    return False


def _is_better(after: _Faults, before: _Faults, rule: str, fault: Fault) -> bool:
    """Another fault may be shown at another of its places than before."""
    own = rule, _stacks(fault)
    known: dict[str, set[Location]] = defaultdict(set)
    for name, other in before:
        if (name, stacks := _stacks(other)) != own:
            known[name] |= {*(stack[0] for stack in stacks), *(note.location for note in other.related)}
    remaining = ((name, _stacks(other)) for name, other in after)
    return all((name, stacks) != own and {stack[0] for stack in stacks} <= known[name] for name, stacks in remaining)


def _stacks(fault: Fault) -> frozenset[tuple[Location, ...]]:
    return frozenset({fault.at.site.stack, (fault.counterpart or fault.at).site.stack})
