"""Prints a stage of a scan, for developers: `python -m rmacheck.scan.dump STAGE [--ranks N] FILE...`."""

from __future__ import annotations

import argparse
import dataclasses
import os
from collections.abc import Iterator
from enum import Enum

from rmacheck.analysis.effects import Scope
from rmacheck.analysis.families.flow import Families
from rmacheck.analysis.families.names import Names
from rmacheck.analysis.knowledge import Knowledge
from rmacheck.analysis.paths import Path
from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind
from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.library.registry import behaviour_of
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.printer import format_function
from rmacheck.ir.program import Function, Unit
from rmacheck.model.datatypes import Datatype
from rmacheck.model.events import Event
from rmacheck.model.location import Location, Site
from rmacheck.scan.budget import Budget
from rmacheck.scan.drivers import load_with_drivers
from rmacheck.scan.exploration import Exploration, Task
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.listings import Listings
from rmacheck.scan.options import ScanOptions


def _brief(value: object) -> str:
    if isinstance(value, Site):
        return f"line {value.location.line}"
    if isinstance(value, Enum):
        return str(value.name)
    if isinstance(value, Datatype):
        return value.name or f"<{value.size} bytes>"
    if isinstance(value, tuple) and not isinstance(value, Location):
        return f"({', '.join(map(_brief, value))})"
    if not dataclasses.is_dataclass(value) or "terms" in value.__dataclass_fields__:
        return repr(value)
    fields = (field for field in dataclasses.fields(value) if field.name not in ("rank", "site", "made_at"))
    given = ((field.name, held) for field in fields if (held := getattr(value, field.name)) != field.default)
    return f"{type(value).__name__}({', '.join(f'{name}={_brief(held)}' for name, held in given)})"


def format_event(event: Event) -> str:
    return f"{event.site.location.line:>5}  {_brief(event)}"


def _events(exploration: Exploration) -> Iterator[str]:
    for attempt, run in exploration.runs():
        yield f"run of {exploration.entry.name}{', which fails' if attempt.has_failed else ''}"
        yield from (f"  line {guess.location.line}: {guess.assumption}" for guess in attempt.guesses.values())
        for stream in run.streams:
            yield f"rank {stream.rank}, {stream.ending.name.lower()}"
            yield from map(format_event, stream.events)
        yield from (
            f"  {found.rule} on line {found.location.line}: {found.message}" for found in attempt.findings.values()
        )
        yield from (f"  skipped on line {item.location.line}: {item.reason}" for item in sorted(attempt.skipped))


def _effects(knowledge: Knowledge, unit: Unit) -> Iterator[str]:
    """What stands for each callee that need not be run."""
    callees = (each for function in (*unit.programs, *unit.entries) for each in knowledge.calls.named_by(function))
    for function in dict.fromkeys(callees):
        effects = knowledge.effects.of(function)
        if effects and effects.is_quiet:
            written = sorted({_path(function, write.at) for write in effects.writes})
            yield f"{function.name} writes {'any global' if effects.is_vague else ', '.join(written) or 'nothing'}"
        else:
            yield f"{function.name} is run"


def _path(function: Function, path: Path) -> str:
    text = function.locals[path.root].name if isinstance(path.root, int) else str(path.root)
    for offset, name in (*path.links, (path.offset, None)):
        text += "[?]" if offset is None else f"+{offset}" if offset else ""
        text += "" if name is None else f".{name}" if name else "->"
    return text


def _families(unit: Unit, listings: Listings) -> Iterator[str]:
    families = Families(Names(listings))
    calls = (step for step in unit.instructions() if isinstance(step, MpiCall))
    for step in (each for each in calls if CALLS[each.name].kind is Kind.WINDOW_CREATE):
        listing = listings.of(step.written_at.path)
        for own in families.handles_at(listing, step.written_at.line, CALLS[step.name].base) if listing else ():
            for handle in families.in_callers(own, is_made=True) or [own]:
                made = f"line {(handle.callers or [step.location])[-1].line}"
                if (family := families.of(handle.variable)) is None:
                    yield f"{made}: {handle.variable.name}: open"
                    continue
                names = sorted({"." * each.is_field + each.name for each in family.variables if each.name})
                yield f"{made}: {', '.join(names)}: {', '.join(sorted({call.spec.base for call in family.calls}))}"


def _slice(knowledge: Knowledge, function: Function) -> Iterator[str]:
    """The lines that are run, and the parts between them that are not."""
    yield function.name
    for index, part in knowledge.slices.outline(function):
        block = function.blocks[index]
        yield from (f"  line {x.location.line}: {x.name}" for x in block.instructions if isinstance(x, MpiCall))
        if part:
            lines = [step.location.line for each in part.blocks for step in function.blocks[each].instructions]
            written = ", ".join(sorted({_path(function, write.at) for write in part.effects.writes})) or "nothing"
            yield from [f"  lines {min(lines)} to {max(lines)}: left out, writes {written}"] if lines else ()


def dump(stage: str, paths: list[str], ranks: int) -> Iterator[str]:
    """The first file is printed, and the others are its context."""
    for frontend, (path,) in open_frontends(paths[:1], ScanOptions(frozenset(), context=paths[1:])):
        for unit, program in load_with_drivers(frontend, path):
            knowledge = Knowledge(program, behaviour_of, Scope.PROGRAM if unit.programs else Scope.FUNCTION)
            if stage == "ir":
                yield from map(format_function, dict.fromkeys([*unit.programs, *unit.entries]))
                continue
            if stage == "effects":
                yield from _effects(knowledge, unit)
                continue
            if stage == "families":
                yield from _families(unit, Listings([(frontend, paths)]))
                continue
            if stage in ("slice", "skeleton"):
                sliced = Knowledge(program, behaviour_of, Scope.SKELETON) if stage == "skeleton" else knowledge
                yield from (line for each in (*unit.programs, *unit.entries) for line in _slice(sliced, each))
                continue
            for function in unit.programs or unit.entries:
                task = Task(knowledge, function, Budget(len(frontend.call_sites(path)), 0), pages())
                yield from _events(Exploration(task, ranks if unit.programs else None))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=dump.__doc__)
    parser.add_argument("stage", choices=("ir", "effects", "families", "slice", "skeleton", "events"))
    parser.add_argument("files", nargs="+", type=os.path.abspath)
    parser.add_argument("--ranks", type=int, default=2)
    options = parser.parse_args()
    for line in dump(options.stage, options.files, options.ranks):
        print(line)
