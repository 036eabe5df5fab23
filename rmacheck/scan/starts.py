"""Analyses one program, or one function on its own. The result rests on nothing but the `Start` and the code."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rmacheck.analysis.effects import Scope
from rmacheck.analysis.knowledge import Knowledge
from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.library.registry import behaviour_of
from rmacheck.ir.program import Function, Program
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.findings import Finding, Severity, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.scan.brackets import shown_brackets
from rmacheck.scan.budget import Budget
from rmacheck.scan.clients import Client, is_worth_a_client
from rmacheck.scan.exploration import Exploration, Task
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import StartResult
from rmacheck.scan.skeleton import skeleton_faults
from rmacheck.scan.verdicts import confirmed
from rmacheck.scan.witnesses import Witnesses
from rmacheck.scan.world_sizes import across_sizes, also_with_full_nodes, explore_sizes, on_one_rank, on_several_nodes

_EVENTS_FOR_REPAIRS = 40_000  # that are judged for the findings of one start


class Start(NamedTuple):
    function: Function
    is_program: bool
    calls: int  # the RMA calls that its budget is for
    wanted: list[Location]  # those of them that no earlier start has reached
    is_only_caller: bool  # its file has no RMA call of its own
    known: list[tuple[str, list[tuple[Location, ...]]]]  # the rules and stacks of findings that need no confirming


def analyse_start(start: Start, program: Program, options: ScanOptions) -> StartResult:
    analysis = _Analysis(start, program, options)
    if start.is_program:
        analysis.run_program()
    else:
        analysis.run_alone()
    return analysis.outcome


class _Analysis:
    def __init__(self, start: Start, program: Program, options: ScanOptions) -> None:
        self._start, self._program, self._options = start, program, options
        self.outcome = StartResult()

    def run_program(self) -> None:
        task, result, size = self._task(Scope.PROGRAM), self.outcome.result, self._options.ranks
        explore = partial(self._explore, task)
        explorations = [explore(size)] if size else explore_sizes(explore, lambda: task.wanted <= result.analysed)
        self._record(explorations, self._program_findings(explorations))
        if not any(each.is_whole and not each.has_failed for x in explorations for each in x.attempts):
            self._record(
                [], skeleton_faults(self._task(Scope.SKELETON)._replace(wanted=frozenset(), is_only_caller=False))
            )
        self.outcome.entered.update(*(attempt.entered for each in explorations for attempt in each.attempts))

    def run_alone(self) -> None:
        proviso = self._start.function.proviso
        may_have_client = self._options.ranks != 1 and not proviso.stays_alone
        if proviso.needs_all_ranks:
            self.outcome.is_hopeless = may_have_client and self._run_client(()).is_hopeless
            return
        exploration = self._explore(self._task(Scope.FUNCTION), None)
        self.outcome.is_hopeless = exploration.is_hopeless
        if not exploration.is_hopeless:
            known: set[Hashable] = {(rule, frozenset(stacks)) for rule, stacks in self._start.known}
            self._record([exploration], confirmed(exploration, known))
            if may_have_client and is_worth_a_client(exploration):
                self._run_client({x.location for attempt in exploration.attempts for x in attempt.findings.values()})

    def _run_client(self, known: Collection[Location]) -> Client:
        client, result = Client(self._task(Scope.PROGRAM), known), self.outcome.result
        self._report(list(client.findings()))
        result.coverage.add(client.coverage)
        for exploration in client.explorations:
            result.steps += exploration.steps
            self._doubt(exploration, exploration.unconfirmed)
        return client

    def _task(self, scope: Scope) -> Task:
        start, options = self._start, self._options
        budget = Budget(start.calls, sum(len(block.instructions) for block in start.function.blocks))
        knowledge, wanted = Knowledge(self._program, behaviour_of, scope), frozenset(start.wanted)
        return Task(
            knowledge,
            start.function,
            budget,
            options.rules,
            wanted,
            options.witnesses,
            is_only_caller=start.is_only_caller,
        )

    def _explore(self, task: Task, size: int | None, is_repeat: bool = False) -> Exploration:
        analysed = self.outcome.result.analysed
        exploration = Exploration(task._replace(wanted=task.wanted - analysed), size)
        exploration.explore(is_repeat=is_repeat)
        analysed |= exploration.analysed
        return exploration

    def _program_findings(self, explorations: list[Exploration]) -> list[Finding]:
        found = list(across_sizes(explorations))
        witnesses = Witnesses(explorations, found)
        found += witnesses.findings()
        self.outcome.result.coverage.add(witnesses.coverage)
        if self._options.ranks is None:
            found += on_one_rank(explorations, found)
        if spread := on_several_nodes(explorations, self.outcome.result.analysed):
            found += self._only_on_several_nodes(spread, explorations)
        settled = {finding.identity for finding in found}
        for each in explorations:
            each.unconfirmed = {x: why for x, why in each.unconfirmed.items() if x.identity not in settled}
        return found

    def _only_on_several_nodes(self, spread: Exploration, others: list[Exploration]) -> list[Finding]:
        """Code that one node runs too may be meant for one."""
        usual = {place for each in others for attempt in each.attempts for place in attempt.reached}
        result = self.outcome.result
        result.analysed |= spread.analysed
        result.steps += spread.steps
        for attempt in spread.attempts:
            for place, (sight, undecided) in attempt.coverage.places.items():
                if place[1] not in usual:
                    result.coverage.note(place, sight, undecided)
        found = confirmed(spread, {key for each in others for x in each.attempts for key in x.findings})
        own = [each for each in found if not usual.issuperset((each.location, *(x.location for x in each.related)))]
        return [replace(x, message=f"{x.message} (on several nodes)") for x in also_with_full_nodes(spread, own)]

    def _record(self, explorations: list[Exploration], findings: Iterable[Finding]) -> None:
        result = self.outcome.result
        self._report(self._counted(findings))
        for exploration in explorations:
            for attempt in exploration.attempts:
                result.omitted |= attempt.omitted
                result.skipped |= attempt.skipped
                result.coverage.add(attempt.coverage)
                result.called.update(place for stack in attempt.creations for place in stack[:-1])
            result.steps += exploration.steps
            result.brackets |= shown_brackets(exploration)
            self._doubt(exploration, self._counted(exploration.unconfirmed))
            if exploration.is_incomplete:
                result.skipped.add(Skipped(exploration.entry.location, "there are too many paths to follow them all"))

    def _report(self, findings: list[Finding]) -> None:
        if findings:
            from rmacheck.advice.trials import advised  # a clean scan starts faster without it

            findings = advised(findings, _EVENTS_FOR_REPAIRS)
        self.outcome.result.findings += [replace(each, message=each.message + _given(each)) for each in findings]

    def _doubt(self, exploration: Exploration, suspects: Iterable[Finding]) -> None:
        for finding in suspects:
            reason = f"a fault ({finding.rule}) shows only if {exploration.unconfirmed[finding]}; {TRACE_IT}"
            self.outcome.result.coverage.doubt(Undecided(finding.location, pages()[finding.rule].check, reason))

    def _counted(self, findings: Iterable[Finding]) -> list[Finding]:
        rules = self._start.function.proviso.only_errors_of
        return [each for each in findings if rules is None or (each.rule in rules and each.severity is Severity.ERROR)]


def _given(finding: Finding) -> str:
    return f" (given {', '.join(f'{name} = {value}' for name, value in finding.given)})" if finding.given else ""
