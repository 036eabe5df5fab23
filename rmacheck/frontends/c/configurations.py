"""Finds macros under which `#if` leaves the RMA calls of a file in."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from rmacheck.api.dialects.known import DIALECTS
from rmacheck.frontends.c.includes import Inclusion, is_own
from rmacheck.frontends.c.syntax.nodes import Position
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.cpp.conditions import ALWAYS, Condition
from rmacheck.frontends.cpp.configurations import Defines, is_impossible, passes, solutions
from rmacheck.model.findings import Skipped

if TYPE_CHECKING:
    from rmacheck.frontends.c.syntax.tree import Tree

MAX_CONFIGURATIONS = 16

_TOO_MANY = (
    f"`#if` leaves this call out, and the file needs over {MAX_CONFIGURATIONS} sets of macros; choose one with -D"
)
_SWITCHED_OFF = (
    "`#if` leaves this call out under the file's macros and all that were tried; switch it on with -D, or where "
    "the sources define what it tests"
)
_BUILT_IN = {name: value for dialect in DIALECTS for own in dialect.versions[:1] for name, value in own.items()}
_OLDER_VERSIONS = [version for dialect in DIALECTS for version in dialect.versions[1:]]


def configure(
    plain: Tree,
    parse: Callable[[Mapping[str, str]], Tree],
    inclusion: Inclusion,
    given: Mapping[str, str],
    parts: Collection[str],
) -> tuple[list[tuple[dict[str, str], Tree]], list[Skipped]]:
    """After the file as it stands, parse it with further macros for each RMA call that was left out so far.

    The calls that are still left out are listed as skipped.
    """
    tried: list[dict[str, str]] = [{}]
    found = [(tried[0], plain)]
    hidden = [*_hidden_includes(plain, parts), *_hidden_sites(plain, parts), *_hidden_in_macros(plain)]
    while hidden and len(tried) < MAX_CONFIGURATIONS:
        source, site = hidden.pop(0)
        guard = inclusion.conditions.at(source, site)
        # A configuration must also steer clear of `#error`, as in "define one of these".
        refusals = (inclusion.conditions.at(source, each.start) for each in source.directives if each.word == "error")
        accepted = reduce(Condition.and_also, map(Condition.negated, refusals), guard)
        defines = _satisfy(accepted, given) or _satisfy(guard, given)
        for choice in _choices(inclusion, guard, defines, given):
            if choice and choice not in tried:
                tried.append(choice)
                if _is_compiled(tree := parse(choice), source, site):
                    found.append((choice, tree))
                    hidden = [each for each in hidden if not _is_compiled(tree, *each)]
                    break
    untried = set(hidden)
    left_out = [
        Skipped(source.location(site), _TOO_MANY if (source, site) in untried else _SWITCHED_OFF)
        for source, site in _hidden_sites(plain, parts)
        if source is plain.main and not any(_is_active(tree, source, site) for _, tree in found)
        if not is_impossible(inclusion.conditions.at(source, site))
    ]
    if len(found) > 1 and not any(_is_active(plain, *site) for site in _sites(plain)):
        del found[0]  # it has no RMA call at all
    return [each for each in found if not _is_refused(each[1])] or found, left_out


def macros_to_include(inclusion: Inclusion, path: str, given: Mapping[str, str]) -> Defines:
    """Those without which `#if` leaves out the inclusion of a file, or that of MPI's header.

    Without MPI's header, a project may put stubs for one process in place of its collectives.
    """
    places = [(inclusion.files[path], 0)] if path in inclusion.files else []
    guards = [inclusion.conditions.at(*each) for each in (*places, *(() if inclusion.dialects else inclusion.of_mpi()))]

    def passing(defines: Defines) -> set[Condition]:
        return {guard for guard in guards if passes(guard, {**_BUILT_IN, **given, **defines})}

    needed: Defines = {}
    for guard in guards:
        if guard not in (before := passing(needed)):
            more = needed | (_satisfy(guard, {**given, **needed}) or {})
            needed = more if passing(more) > before else needed
    return needed


def _choices(
    inclusion: Inclusion, guard: Condition, defines: Defines | None, given: Mapping[str, str]
) -> Iterator[Defines | None]:
    """If the guard's own macros fail, the files may derive them from others, which then have to be chosen."""
    yield defines
    wanted, derived = defines or {}, set()
    needed = ALWAYS
    for source in inclusion.files.values():
        for line in source.directives if not source.macros.isdisjoint(guard.names) else ():
            if line.word == "define" and (name := NAME.search(line.rest)) and name[0] in guard.names:
                derived.add(name[0])
                there = inclusion.conditions.at(source, line.start)
                needed = needed.and_also(there if name[0] in wanted else there.negated())
    if derived and (sources := _satisfy(needed, given)):
        yield {name: value for name, value in wanted.items() if name not in derived} | sources


def switched_sites(tree: Tree, others: Sequence[Tree]) -> list[Position]:
    """The RMA calls that are in or out here, and not so in the one of the other configurations that is most alike."""
    differences = (
        [Position(*each) for each in _sites(tree) if _is_compiled(tree, *each) != _is_compiled(other, *each)]
        for other in others
    )
    return min(differences, key=len)


def _sites(tree: Tree) -> Iterator[tuple[SourceText, int]]:
    return ((source, site) for source in tree.files.values() if not is_own(source) for site in source.call_sites)


def _hidden_sites(tree: Tree, parts: Collection[str]) -> Iterator[tuple[SourceText, int]]:
    """A header has a turn of its own, so it counts here only if it is switched off as a whole."""
    for source in tree.files.values():
        sites = [] if is_own(source) else [site for site in source.call_sites if not _is_active(tree, source, site)]
        if sites and (source is tree.main or source.path in parts or len(sites) == len(source.call_sites)):
            yield from ((source, site) for site in sites)


def _hidden_in_macros(tree: Tree) -> Iterator[tuple[SourceText, int]]:
    """A header's own turn expands no macro, so those that the file names count as its own code."""
    for source, site in _sites(tree):
        if source is not tree.main and not _is_compiled(tree, source, site):
            line = next((each for each in source.directives if each.start <= site < each.end), None)
            if line and line.word == "define" and (name := NAME.search(line.rest)) and name[0] in tree.main.words:
                yield source, site


def _hidden_includes(tree: Tree, parts: Collection[str]) -> Iterator[tuple[SourceText, int]]:
    """Where `#if` leaves out the inclusion of a file that has no turn of its own."""
    names = {os.path.basename(part) for part in parts}
    for source in tree.files.values() if parts else ():
        for line in source.directives if source.has_conditions and not is_own(source) else ():
            is_part = line.word == "include" and any(name in source.text[line.start : line.end] for name in names)
            if is_part and not _is_active(tree, source, line.start):
                yield source, line.start


def _is_active(tree: Tree, source: SourceText, offset: int) -> bool:
    return not any(offset in stretch for stretch in tree.inactive(source))


def _is_compiled(tree: Tree, source: SourceText, offset: int) -> bool:
    return tree.has_read(source) and _is_active(tree, source, offset)


def _is_refused(tree: Tree) -> bool:
    return any(each.word == "error" and _is_active(tree, tree.main, each.start) for each in tree.main.directives)


def _satisfy(guard: Condition, given: Mapping[str, str]) -> Defines | None:
    """The fewest macros that let a guard pass, with an older library if nothing else does. The file had none so far."""
    older = (each for each in _OLDER_VERSIONS if each.keys() <= {*guard.names} and each.keys().isdisjoint(given))
    for version in ({}, *map(dict, older)):
        choices = (version | more for more in solutions(guard, {**_BUILT_IN, **version, **given}))
        if defines := next(filter(None, choices), None):
            return defines
    return None
