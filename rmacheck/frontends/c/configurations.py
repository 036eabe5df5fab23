"""Finds macros under which `#if` leaves the RMA calls of a file in."""

from __future__ import annotations

import ast
import itertools
import operator
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rmacheck.api import constants
from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.text import NAME, Guard, SourceText
from rmacheck.frontends.macro_trials import DEFINED, trials
from rmacheck.model.findings import Skipped

if TYPE_CHECKING:
    from rmacheck.frontends.c.syntax.tree import Tree

MAX_CONFIGURATIONS = 16

_TOO_MANY = (
    f"`#if` leaves this call out, and the file needs over {MAX_CONFIGURATIONS} sets of macros; choose one with -D"
)
_SWITCHED_OFF = "`#if` leaves this call out under the file's macros and all that were tried; switch it on with -D"
_DEFINED_OFF = "`#if` leaves this call out, and tests `{}`, which {} defines; change that to have the call checked"
_MAX_TRIALS = 4096
_MAX_CONDITION_LENGTH = 4000
_BUILT_IN = {f"MPI_{name}": str(constants.INTEGERS[name]) for name in ("VERSION", "SUBVERSION")}
_OLDER_VERSIONS = ("3", "2")
_NUMBER = re.compile(r"\b(\d+)[uUlL]*\b")
_OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}


def configure(
    parse: Callable[[Mapping[str, str]], Tree], given: Mapping[str, str], parts: Collection[str]
) -> tuple[list[tuple[dict[str, str], Tree]], list[Skipped]]:
    """Parse as the file stands, and then with further macros for each RMA call that was left out so far.

    The calls that are still left out are listed as skipped.
    """
    plain = parse({})
    tried: list[dict[str, str]] = [{}]
    found = [(tried[0], plain)]
    hidden = [*_hidden_includes(plain, parts), *_hidden_sites(plain, parts)]
    while hidden and len(tried) < MAX_CONFIGURATIONS:
        source, site = hidden.pop(0)
        conditions = [guard.condition for guard in source.guards if guard.start <= site < guard.end]
        # A configuration must also steer clear of `#error`, as in "define one of these".
        defines = _satisfy([*conditions, *_refusals(source)], given) or _satisfy(conditions, given)
        if not defines or defines in tried:
            continue
        tried.append(defines)
        tree = parse(defines)
        if _is_active(tree, source, site):
            found.append((defines, tree))
            hidden = [each for each in hidden if not _is_active(tree, *each)]
    untried = set(hidden)
    left_out = [
        Skipped(source.location(site), _TOO_MANY if (source, site) in untried else _why_off(plain, site))
        for source, site in _hidden_sites(plain, parts)
        if source is plain.main and not any(_is_active(tree, source, site) for _, tree in found)
    ]
    if len(found) > 1 and not any(_is_active(plain, *site) for site in _sites(plain)):
        del found[0]  # it has no RMA call at all
    return [each for each in found if not _is_refused(each[1])] or found, left_out


def _why_off(tree: Tree, site: int) -> str:
    """-D cannot undo what the sources themselves define."""
    main = tree.main
    stretch = next(each for each in tree.inactive(main) if site in each)
    outermost = (guard for guard in main.guards if stretch.start <= guard.start <= site < guard.end)
    tested = NAME.findall(min(outermost, key=lambda guard: guard.start, default=Guard("", 0, 0)).condition)
    for source in (each for each in tree.files.values() if not is_own(each) and not each.macros.isdisjoint(tested)):
        for line in (each for each in source.directives if each.word == "define"):
            if (name := NAME.search(line.rest)) and name[0] in tested and _is_active(tree, source, line.start):
                return _DEFINED_OFF.format(name[0], os.path.basename(source.path))
    return _SWITCHED_OFF


def _sites(tree: Tree) -> Iterator[tuple[SourceText, int]]:
    return ((source, site) for source in tree.files.values() if not is_own(source) for site in source.call_sites)


def _hidden_sites(tree: Tree, parts: Collection[str]) -> Iterator[tuple[SourceText, int]]:
    """A header has a turn of its own, so it counts here only if it is switched off as a whole."""
    for source in tree.files.values():
        sites = [] if is_own(source) else [site for site in source.call_sites if not _is_active(tree, source, site)]
        if sites and (source is tree.main or source.path in parts or len(sites) == len(source.call_sites)):
            yield from ((source, site) for site in sites)


def _hidden_includes(tree: Tree, parts: Collection[str]) -> Iterator[tuple[SourceText, int]]:
    """Where `#if` leaves out the inclusion of a file that has no turn of its own."""
    names = {os.path.basename(part) for part in parts}
    for source in tree.files.values() if parts else ():
        for line in source.directives if source.guards and not is_own(source) else ():
            is_part = line.word == "include" and any(name in source.text[line.start : line.end] for name in names)
            if is_part and not _is_active(tree, source, line.start):
                yield source, line.start


def _is_active(tree: Tree, source: SourceText, offset: int) -> bool:
    return not any(offset in stretch for stretch in tree.inactive(source))


def _is_refused(tree: Tree) -> bool:
    return any(each.word == "error" and _is_active(tree, tree.main, each.start) for each in tree.main.directives)


def _refusals(source: SourceText) -> Iterator[str]:
    for directive in source.directives:
        if directive.word == "error":
            around = [guard.condition for guard in source.guards if guard.start <= directive.start < guard.end]
            yield f"!({' && '.join(around) or 0})"


def _satisfy(conditions: Sequence[str], given: Mapping[str, str]) -> dict[str, str] | None:
    """The fewest macros that make all conditions hold, with an older MPI if nothing else does."""
    for version in ({}, *({"MPI_VERSION": number} for number in _OLDER_VERSIONS if "MPI_VERSION" not in given)):
        if (defines := _search(conditions, {**version, **given})) is not None:
            return version | defines
        if not any("MPI_VERSION" in condition for condition in conditions):
            break
    return None


def _search(conditions: Sequence[str], given: Mapping[str, str]) -> dict[str, str] | None:
    text = " && ".join(conditions)
    if (condition := _parse_condition(text)) is None:
        return None
    fixed = {name: int(value) if value.isdecimal() else 1 for name, value in {**_BUILT_IN, **given}.items()}
    names = [name for name in dict.fromkeys(NAME.findall(_NUMBER.sub("", text))) if name not in {"defined", *fixed}]
    values = dict.fromkeys([1, *(int(number) + step for number in _NUMBER.findall(text) for step in (0, 1))])
    fewest = 0 if "MPI_VERSION" in given else 1  # the file has been parsed with none
    for trial in itertools.islice(trials(names, values, fewest), _MAX_TRIALS):
        if _evaluate(condition, trial | fixed):
            return {name: str(value) for name, value in trial.items()}
    return None


def _parse_condition(text: str) -> ast.expr | None:
    """Read a condition as Python, in which `~` stands for `!` because it binds as tightly."""
    text = DEFINED.sub(lambda match: f"'{match[1] or match[2]}'", _NUMBER.sub(lambda match: str(int(match[1])), text))
    text = re.sub(r"!(?!=)", "~", text).replace("&&", " and ").replace("||", " or ")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body if len(text) <= _MAX_CONDITION_LENGTH else None
    except (SyntaxError, MemoryError, RecursionError):
        return None


def _evaluate(node: ast.expr, macros: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(value=str(name)):
            return name in macros
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=name):
            return macros.get(name, 0)
        case ast.UnaryOp(op=ast.Invert(), operand=operand):
            return not _evaluate(operand, macros)
        case ast.BoolOp(op=op, values=values):
            return (all if isinstance(op, ast.And) else any)(_evaluate(value, macros) for value in values)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_evaluate(left, macros), _evaluate(right, macros))
    return 1  # such as a macro with arguments: the parse will show
