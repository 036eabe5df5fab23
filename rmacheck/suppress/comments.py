"""Drops the findings that a comment in the source asks to ignore."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rmacheck.catalogue.selection import rules_named, split_selectors
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Finding, Report
from rmacheck.model.location import Location
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import counted, shown_place

_DIRECTIVE = re.compile(r"rmacheck:\s*ignore\b\s*(?:\[([^\]]*)\])?", re.IGNORECASE)
# The last of each marks a comment line in fixed-form Fortran.
_COMMENT_START = re.compile(r"//|/\*|#|!|^[Cc*]\s")
_COMMENT_START_ALONE = re.compile(r"\s*(?://+|/\*+|#+|!+|^[Cc*]\s)\s*")
_STRING = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""")


class _Comment(NamedTuple):
    location: Location
    target_line: int  # its own, or the next if it stands alone
    selectors: tuple[str, ...]


def apply_ignore_comments(
    report: Report, source_lines: SourceLines, rules: Collection[str], scanned: Collection[str]
) -> Report:
    """Drop what comments ignore. A comment in a `scanned` file that ignores nothing, though its rule ran, is noted."""
    named = {place.path for finding in report.findings for place in _places(finding)}
    ignored: set[Finding] = set()
    notices = []
    for path in sorted({*named, *scanned}):
        for comment in _comments(path, source_lines(path)):
            where = shown_place(comment.location)
            if not comment.selectors:
                notices.append(f"{where}: an ignore comment must name its rules, in brackets")
            for selector in comment.selectors:
                try:
                    meant = rules_named([selector])
                except RmacheckError as error:
                    notices.append(f"{where}: {error}")
                    continue
                hits = {each for each in report.findings if each.rule in meant and _is_named_by(each, comment)}
                ignored |= hits
                if not hits and path in scanned and meant.issubset(rules):
                    notices.append(f"{where}: this scan has no `{selector}` finding here to ignore")
    if ignored:
        notices.append(f"comments ignore {counted(len(ignored), 'finding')}")
    kept = [finding for finding in report.findings if finding not in ignored]
    return replace(report, findings=kept, notices=[*report.notices, *notices])


def _places(finding: Finding) -> list[Location]:
    return [finding.location, *(note.location for note in finding.related)]


def _is_named_by(finding: Finding, comment: _Comment) -> bool:
    return any((place.path, place.line) == (comment.location.path, comment.target_line) for place in _places(finding))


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
