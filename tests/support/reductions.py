"""Judges a trace both whole and reduced."""

from typing import NamedTuple

from rmacheck.catalogue.pages import pages
from rmacheck.checks.blame import merge
from rmacheck.checks.engine import judge
from rmacheck.model.run import Need
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace
from rmacheck.trace.reduction.excerpts import Reduction


class Outcome(NamedTuple):
    faults: list  # without their messages, which may tell of another instance of the fault
    rest: tuple
    events: int

    @property
    def rules(self):
        return {fault[0] for fault in self.faults}


def outcome(folder, reduction=None, is_strict=False):
    trace = Trace(folder, read_manifest(folder))
    (run,) = trace.runs(reduction)
    judgement = judge(run, pages().keys() - (set() if is_strict else {"separate-model"}))
    faults = [
        (each.rule, each.severity, each.location, each.counterpart, each.ranks) for each in merge(judgement.findings)
    ]
    undecided = {(each.location, each.check) for each in judgement.coverage.undecided()}
    rest = trace.notices, trace.rma_sites, trace.is_whole, undecided
    return Outcome(faults, rest, sum(len(stream.events) for stream in run.streams))


def eager(task_records, need=Need.FIRST_USES):
    """A reduction that takes on traces of any size. Small tasks make a small trace act like a large one."""
    return Reduction(need, least_slots=0, least_slots_per_rank=0, task_records=task_records)


def compare(folder, task_records, is_strict=False):
    """The whole outcome and the reduced one, which must agree."""
    reduction = eager(task_records, Need.WINDOW_MEMORY if is_strict else Need.FIRST_USES)
    whole, reduced = outcome(folder, None, is_strict), outcome(folder, reduction, is_strict)
    assert reduced.faults == whole.faults, folder
    assert reduced.rest == whole.rest, folder
    return whole, reduced
