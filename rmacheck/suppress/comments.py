"""Drops the findings that a comment in the source asks to ignore."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rmacheck.catalogue.selection import rules_named, split_selectors
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Finding, Report, Route
from rmacheck.model.location import Location
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import shown_place
from rmacheck.suppress.narrowing import narrowed
from rmacheck.suppress.scope import Scope

_DIRECTIVE = re.compile(r"rmacheck:\s*ignore\b\s*(?:\[([^\]]*)\])?", re.IGNORECASE)
# The last of each marks a comment line in fixed-form Fortran.
_COMMENT_START = re.compile(r"//|/\*|#|!|^[Cc*]\s")
_COMMENT_START_ALONE = re.compile(r"\s*(?://+|/\*+|#+|!+|^[Cc*]\s)\s*")
_STRING = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""")

_Line = tuple[str, int]


class _Comment(NamedTuple):
    location: Location
    target_line: int  # its own, or the next if it stands alone
    selectors: tuple[str, ...]


def apply_ignore_comments(report: Report, source_lines: SourceLines, scope: Scope) -> Report:
    """Drop what comments ignore. A comment in a scanned file that ignores nothing, though its rule ran, is noted."""
    named: dict[_Line, set[str]] = defaultdict(set)
    for finding in report.findings:
        for line in _own_lines(finding).union(*map(_caller_lines, finding.routes)):
            named[line].add(finding.rule)
    # A rule may have nothing to say of a line because it did not get to judge it.
    unchecked = {_line(item.location) for item in report.skipped} | {_line(item.location) for item in report.undecided}
    ignored: dict[str, set[_Line]] = defaultdict(set)
    notices = []
    for path in sorted({path for path, _ in named}.union(scope.files)):
        for comment in _comments(path, source_lines(path)):
            where, line = shown_place(comment.location), (path, comment.target_line)
            if not comment.selectors:
                notices.append(f"{where}: an ignore comment must name its rules, in brackets")
            for selector in comment.selectors:
                try:
                    meant = rules_named([selector])
                except RmacheckError as error:
                    notices.append(f"{where}: {error}")
                    continue
                for rule in meant:
                    ignored[rule].add(line)
                is_judged = path in scope.files and meant.issubset(scope.rules) and line not in unchecked
                if is_judged and meant.isdisjoint(named.get(line, ())):
                    notices.append(f"{where}: this scan has no `{selector}` finding here to ignore")
    left = [_routes_left(finding, ignored[finding.rule]) for finding in report.findings]
    return narrowed(replace(report, notices=[*report.notices, *notices]), left, "comments ignore", scope)


def _routes_left(finding: Finding, ignored: set[_Line]) -> list[Route]:
    if not ignored.isdisjoint(_own_lines(finding)):
        return []
    return [route for route in finding.routes if ignored.isdisjoint(_caller_lines(route))]


def _own_lines(finding: Finding) -> set[_Line]:
    """Those that the finding names, whichever way it was reached."""
    notes = {_line(note.location) for note in finding.related}.difference(*map(_caller_lines, finding.routes))
    return notes.union(map(_line, finding.identity[1]))


def _caller_lines(route: Route) -> set[_Line]:
    return set(map(_line, (*route.callers, *route.other_callers)))


def _line(place: Location) -> _Line:
    return place.path, place.line


def _comments(path: str, lines: Iterable[str]) -> Iterator[_Comment]:
    for number, line in enumerate(lines, 1):
        if not (directive := _DIRECTIVE.search(line)):
            continue
        before = line[: directive.start()]
        if _is_in_comment(before):
            target = number + 1 if _COMMENT_START_ALONE.fullmatch(before) else number
            yield _Comment(Location(path, number), target, tuple(split_selectors(directive[1] or "")))


def _is_in_comment(before: str) -> bool:
    """Whether a line that begins with this text has reached a comment, outside any string."""
    code, *comment = _COMMENT_START.split(_STRING.sub("", before), maxsplit=1)
    return bool(comment) and not {'"', "'"}.intersection(code)
