"""Gathers how the calls of one entry were paired in its runs."""

from __future__ import annotations

import re
from dataclasses import replace

from rmacheck.analysis.flow import flow_of
from rmacheck.api.calls import CALLS
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.scan.exploration import Exploration

_VARIABLE = re.compile(r"[\s&*(]*(\w+)\)?(?:\s*[(\[][^.%>]*)?")  # with subscripts, but without a field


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
    runs = [] if exploration.is_incomplete or entry.is_library else exploration.attempts
    made = [{(each.location, each.pairing) for each in attempt.brackets} for attempt in runs]
    certain = set.intersection(*made) if made else set()
    return {
        replace(each, is_lent=_variable(each.window) in lent, is_certain=(each.location, each.pairing) in certain)
        for each in brackets
    }


def _variable(handle: str) -> str | None:
    return match[1].lower() if (match := _VARIABLE.fullmatch(handle)) else None
