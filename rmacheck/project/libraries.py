"""Shows a finding inside a library at the user's call into it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from rmacheck.model.findings import CALLED_FROM_HERE, Finding, Note, Report, Route
from rmacheck.model.location import Location
from rmacheck.project.patterns import PathPatterns, is_ignored
from rmacheck.project.settings import Settings


class Libraries:
    def __init__(self, settings: Settings, binaries: Mapping[str, str]) -> None:
        self._names, self._binaries = settings.libraries, binaries
        self._patterns = [PathPatterns(settings.locate(""), settings.libraries)]
        self._places = [settings.locate(name) for name in settings.libraries]

    def hold(self, place: Location) -> bool:
        paths = place.path, self._binaries.get(place.path, place.path)
        return any(self._holds(path) for path in paths) or self._is_named(paths[1])

    def _holds(self, path: str) -> bool:
        is_inside = any(Path(path).is_relative_to(place) for place in self._places)
        return is_inside or is_ignored(path, self._patterns, is_folder=False)

    def _is_named(self, binary: str) -> bool:
        """`libhalo.so` also stands for `libhalo.so.2`, wherever that lies."""
        names = (name for name in self._names if ".so" in name)
        return any(fnmatchcase(os.path.basename(binary), each) for name in names for each in (name, f"{name}.*"))


def at_users_calls(report: Report, settings: Settings) -> Report:
    if not settings.libraries:
        return report
    libraries = Libraries(settings, report.binaries)
    findings = [moved for finding in report.findings for moved in _moved(finding, libraries)]
    return replace(report, findings=sorted(findings, key=lambda finding: finding.location))


def _moved(finding: Finding, libraries: Libraries) -> Iterator[Finding]:
    """One for each call into the library. It stays where it is if the library makes the fault on its own."""
    if any(libraries.hold(edit.location) for edit in finding.edits):
        finding = replace(finding, edits=())
    by_call: dict[Location, list[Route]] = defaultdict(list)
    for route in finding.routes:
        stack = finding.location, *route.callers
        depth = next((depth for depth, place in enumerate(stack) if not libraries.hold(place)), 0)
        by_call[stack[depth]].append(replace(route, callers=route.callers[depth:]))
    for call, routes in by_call.items():
        if call == finding.location:
            yield finding.through(routes)
            continue
        notes = [note for note in finding.related if note.message != CALLED_FROM_HERE]
        remark = f"in the library: {finding.label or 'the fault is here'}"
        inner = Note(finding.location, remark, (call, *routes[0].callers))
        message, advice = (_with_file(text, finding.location) for text in (finding.message, finding.help))
        moved = replace(finding, location=call, message=message, help=advice, label="", related=(*notes, inner))
        yield moved.through(routes)


def _with_file(text: str, place: Location) -> str:
    """A bare line number means the file of the finding's first place."""
    return re.sub(r"\bline (\d+)", lambda line: f"{os.path.basename(place.path)}:{line[1]}", text)
