"""Gathers how the calls of one entry were paired in its runs."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.analysis.families import is_field, name_of
from rmacheck.analysis.flow import flow_of
from rmacheck.api.calls import CALLS
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.scan.exploration import Exploration


def shown_brackets(exploration: Exploration) -> set[Bracket]:
    """What the runs have shown, and that nothing is known of the entry's own calls that they have missed."""
    entry = exploration.entry
    brackets = {each for attempt in exploration.attempts for each in attempt.brackets}
    if exploration.size is not None:
        return brackets
    shown, doomed = {each.location for each in brackets}, flow_of(entry).doomed
    steps = (step for index, block in enumerate(entry.blocks) if index not in doomed for step in block.instructions)
    missed = (
        step for step in steps if isinstance(step, MpiCall) and CALLS[step.name].is_rma and step.location not in shown
    )
    brackets |= {Bracket(step.location, step.written_at, CALLS[step.name].base, Pairing.OTHER) for step in missed}
    # A driver of rmacheck's own stands for the function that it names.
    functions = exploration.task.knowledge.calls.named_by(entry) if entry.is_library else [entry]
    lent = {variable.name.lower() for each in functions for variable in each.locals[: each.parameter_count]}
    return {
        replace(each, is_lent=name_of(each.window).lower() in lent and not is_field(each.window)) for each in brackets
    }
