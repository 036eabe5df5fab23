"""Picks one run of a file's program or function, for those who want to see its events."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.analysis.effects import Scope
from rmacheck.analysis.knowledge import Knowledge
from rmacheck.interpreter.library.registry import behaviour_of
from rmacheck.ir.program import Function, Program, Unit
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Note
from rmacheck.model.run import Run
from rmacheck.scan.budget import Budget
from rmacheck.scan.drivers import load_with_drivers
from rmacheck.scan.exploration import Attempt, Exploration, Task
from rmacheck.scan.files import RECURSION_LIMIT
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.world_sizes import explore_sizes

_MOST_NAMES = 12


@dataclass(frozen=True, slots=True)
class Sample:
    run: Run
    function: str | None  # the function that was run on its own, if it was not a program
    notes: list[Note]  # the guesses behind the run, and what it skipped


def sample_run(path: str, options: ScanOptions, function: str | None) -> Sample:
    """Of the runs that a scan makes at the first world size that fits, the one that reaches the most RMA calls."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    frontend, _ = next(open_frontends([path], options))
    loaded = load_with_drivers(frontend, path)
    if not loaded and frontend.skipped:
        raise RmacheckError(frontend.skipped[0].reason)
    unit, program, entry = _entry(loaded, function)
    knowledge, sites = (
        Knowledge(program, behaviour_of, Scope.PROGRAM if entry in unit.programs else Scope.FUNCTION),
        frozenset(frontend.call_sites(path)),
    )
    budget = Budget(len(sites), 0)
    best: dict[Exploration, tuple[Attempt, Run]] = {}

    def explore(size: int | None, is_repeat: bool = False) -> Exploration:
        exploration = Exploration(Task(knowledge, entry, budget, wanted=sites), size)
        best[exploration] = max(exploration.runs(), key=lambda pair: (not pair[0].has_failed, len(pair[0].analysed)))
        return exploration

    is_program = entry in unit.programs
    if is_program and options.ranks is None:
        explorations = explore_sizes(explore, lambda: any(sites <= each.analysed for each in best))
    else:
        explorations = [explore(options.ranks if is_program else None)]
    attempt, run = max((best[each] for each in explorations), key=lambda pair: len(pair[0].analysed))
    notes = [
        *(Note(guess.location, f"assuming that {guess.assumption}") for guess in attempt.guesses.values()),
        *(Note(item.location, f"skipped: {item.reason}") for item in sorted(attempt.skipped)),
    ]
    return Sample(run, None if is_program else _written_name(entry), list(dict.fromkeys(notes)))


def _entry(loaded: Sequence[tuple[Unit, Program]], name: str | None) -> tuple[Unit, Program, Function]:
    programs = [(unit, program, entry) for unit, program in loaded for entry in unit.programs]
    functions = [(unit, program, entry) for unit, program in loaded for entry in unit.entries]
    names = list(dict.fromkeys(_written_name(entry) for _, _, entry in (*programs, *functions)))
    if not names:
        raise RmacheckError("it has no program or function that makes RMA calls")
    if name is None and (programs or len(names) == 1):
        return (programs or functions)[0]
    # Without its module or class, and in any case, a name serves if it fits no other.
    short = [each for each in names if name and name.lower() in (each.lower(), re.split(r"[:.]", each.lower())[-1])]
    wanted = short[0] if len(short) == 1 else name
    for choice in (*programs, *functions):
        if _written_name(choice[2]) == wanted:
            return choice
    listing = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
    problem = f"it has no function `{name}` that makes RMA calls" if name else "it has no program"
    problem = f"`{name}` fits several functions" if short else problem
    raise RmacheckError(f"{problem}; choose one of these with --function: {listing}")


def _written_name(function: Function) -> str:
    """Without what a front end puts before it, as in `module:<entry>push` or `::push`."""
    return re.sub(r"^::|^[^:]*:<\w+>(?=.)", "", function.name)
