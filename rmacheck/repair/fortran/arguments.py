"""Chooses a repair for each narrow argument of a file."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from rmacheck.frontends.fortran.frontend import FortranFrontend
from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.source.files import File
from rmacheck.model.location import Location
from rmacheck.repair.fortran.conversions import conversion
from rmacheck.repair.fortran.layout import Addition, Edit, Layout
from rmacheck.repair.fortran.uses import CALL, Use, find_uses
from rmacheck.repair.fortran.widening import is_widened_by, redeclarations, takes_any_kind, variable_of
from rmacheck.repair.text import Repair, StoredText


def repair_narrow_arguments(frontend: FortranFrontend, text: StoredText, spared: Collection[Location]) -> Repair | None:
    programs = [program for _, program in frontend.load(text.path) if isinstance(program, FortranProgram)]
    file = programs[0].resolver.files.get(text.path)
    if file.expanded is not None:
        return None
    uses = _distinct([use for program in programs for use in find_uses(program, text.path)])
    layout = Layout(text, file.is_fixed)
    left = {use for use in uses if use.is_narrow and use.statement.location in spared}
    while True:
        changes, repaired = _choose(uses, left, layout)
        if not (clashing := _clashing(uses, repaired, file)):
            break
        left |= clashing
    lines = layout.apply(changes)
    unrepaired = {use.statement.location for use in uses if use.is_narrow and use not in repaired}
    return text.repair(lines, frozenset({use.statement.location for use in repaired} - unrepaired)) if lines else None


def _distinct(uses: Sequence[Use]) -> list[Use]:
    """One for each argument, though several sets of macros may reach it. A narrow one speaks for the others."""
    ranked = sorted(uses, key=lambda use: not use.is_narrow)
    chosen: dict[tuple[Location, str, int], Use] = {}
    for use in ranked:
        chosen.setdefault((use.statement.location, use.statement.text, use.start), use)
    return list(chosen.values())


def _choose(uses: Sequence[Use], left: set[Use], layout: Layout) -> tuple[list[Edit | Addition], set[Use]]:
    """The changes, and the arguments that they repair. A conversion comes first, since it affects nothing else."""
    wanted = [use for use in uses if use.is_narrow and use not in left]
    converted = {use: edits for use in wanted if (edits := conversion(use)) and layout.allows(edits)}
    unconvertible = (use for use in wanted if use.parameter.by_address)
    owners = {symbol: use.program for use in unconvertible if (symbol := variable_of(use))}
    symbols = [each for each in owners if (changes := redeclarations([each])) and layout.allows(changes)]

    def is_safe(symbol: Symbol) -> bool:
        is_held = any(is_widened_by(use, [symbol]) for use in left)
        return not is_held and takes_any_kind(owners[symbol], symbol, uses, symbols)

    while (safe := list(filter(is_safe, symbols))) != symbols:
        symbols = safe
    widened = {use for use in wanted if is_widened_by(use, symbols)}
    edits = [edit for use, own in converted.items() if use not in widened for edit in own]
    return [*edits, *(redeclarations(symbols) or ())], widened | converted.keys()


def _clashing(uses: Sequence[Use], repaired: set[Use], file: File) -> set[Use]:
    """Repairs that would leave a file's calls of one routine with unlike kinds, which gfortran refuses to compile."""
    written = Counter(CALL.findall(file.code))
    groups: dict[tuple[str, str], list[Use]] = defaultdict(list)
    for use in uses:
        groups[use.routine, use.parameter.role].append(use)
    return {
        use
        for (routine, _), group in groups.items()
        if not any(use.is_wide for use in group) and (len(group) < written[routine] or not repaired.issuperset(group))
        for use in repaired.intersection(group)
    }
