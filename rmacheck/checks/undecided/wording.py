"""The reasons that several checks give."""

from __future__ import annotations

from rmacheck.checks.wording import quoted
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import NO_CALLER, TRACE_IT
from rmacheck.model.events import Escape, Event
from rmacheck.model.memory import Address
from rmacheck.model.numbers import Affine, Number
from rmacheck.model.run import Ending

_NOUNS = {
    "target": "the target",
    "target_disp": "the displacement",
    "assertion": "the assertion",
    "base": "the memory",
    "disp_unit": "the displacement unit",
    "op": "the operation",
}


def unknown(event: Event, role: str, value: Number | Address | None = None) -> str:
    """For an argument whose value is needed."""
    noun = _NOUNS.get(role, f"the {role.replace('_', ' ')}")
    return lacking(f"{noun} {quoted(event, role, '')}".rstrip(), value)


def lacking(subject: str, value: Number | Address | None = None) -> str:
    number = value.offset if isinstance(value, Address) else value
    origins = (symbol.origin for symbol, _ in number.terms if symbol.origin) if isinstance(number, Affine) else iter(())
    origin = next(origins, None)
    return f"{subject} {f'depends on {origin}' if origin else 'is not known'}; {TRACE_IT}"


def unknown_window(graph: EventGraph) -> str:
    if graph.run.is_fragment:
        return NO_CALLER
    return f"the handle could not be followed back to the call that makes the window; {TRACE_IT}"


def unknown_members(graph: EventGraph) -> str:
    if graph.run.is_fragment:
        return "the other ranks were not run, since no program was followed to here; scan it with one, or trace one"
    return f"it is not known which ranks share the window; {TRACE_IT}"


def escaped(escape: Escape) -> str:
    return f"the window's state is not known, since {escape.reason}; {TRACE_IT}"


def unfinished(graph: EventGraph, event: Event, missing: str) -> str | None:
    """For what a rank has not done by the end of its events. None if it is known never to, or is still to be seen."""
    if graph.timeline.has_finished(event.rank) or graph.timeline.streams[event.rank].ending is Ending.PAUSED:
        return None
    if graph.timeline.streams[event.rank].ending is Ending.RETURNED:
        return f"it is left to a caller to {missing}, and none was followed; scan it with a program, or trace one"
    remedy = "let the job get to its end" if graph.run.is_traced else "trace one that gets to its end"
    return f"the run ends before it can {missing}; {remedy}"


def for_a_trace(reason: str) -> str:
    """What a scan lacks, a real run has. What that lacks, only the source shows."""
    return reason.replace(TRACE_IT, "`rmacheck scan` looks for it in the source")
