"""Tells whether a scan shows that a baseline's entry, which it did not find, is gone."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path, PurePath

from rmacheck.catalogue.pages import pages
from rmacheck.model.findings import Check, Report
from rmacheck.model.location import Location
from rmacheck.suppress.baseline_file import Entry, StoredRoute
from rmacheck.suppress.entries import Describer
from rmacheck.suppress.scope import Scope
from rmacheck.suppress.whereabouts import Whereabouts


class Ageing:
    def __init__(self, report: Report, scope: Scope, whereabouts: Whereabouts, describer: Describer) -> None:
        self._scope, self._whereabouts, self._describer = scope, whereabouts, describer
        self._named = [Path(os.path.realpath(path)) for path in scope.named]
        self._covered = set(map(whereabouts.name, scope.files))
        self._skipped = {whereabouts.name(item.location.path) for item in report.skipped}
        self._undecided: dict[tuple[str, Check], set[str]] = defaultdict(set)
        for item in report.undecided:
            self._undecided[whereabouts.name(item.location.path), item.check].add(describer.line(item.location))
        self._unchecked_names = {
            PurePath(name).name for name in (*self._skipped, *(name for name, _ in self._undecided))
        }
        self._lines_in = cache(self._read_lines)

    def is_gone(self, entry: Entry, route: StoredRoute | None) -> bool:
        """A trace shows no such thing, and no scan does of what a trace found."""
        if not self._covered or entry.source != "scan":
            return False
        names = {*entry.paths, *(route.paths if route else ())}
        if any(map(self._was_deleted, names)):
            return True
        return (
            entry.rule in self._scope.rules
            and names <= self._covered
            and not self._is_unchecked(entry.rule, names, route)
        )

    def covers(self, entry: Entry) -> bool:
        return self._covered.issuperset(entry.paths)

    def _was_deleted(self, name: str) -> bool:
        """An unchecked file of the same name may be this one, moved."""
        return self._whereabouts.was_deleted(name, self._named) and PurePath(name).name not in self._unchecked_names

    def _is_unchecked(self, rule: str, names: Collection[str], route: StoredRoute | None) -> bool:
        """A skipped place may stand for all that follows it, as where a run was cut off."""
        has_skipped = not self._skipped.isdisjoint(names)
        undecided = {line for name in names for line in self._undecided.get((name, pages()[rule].check), ())}
        if route is None:  # version 1 does not tell its lines apart
            return has_skipped or bool(undecided)
        if not has_skipped and undecided.isdisjoint(route.lines):
            return False
        files = [self._lines_in(name) for name in names]
        return not all(files) or all(any(line in file for file in files) for line in route.lines)

    def _read_lines(self, name: str) -> set[str]:
        path = str(self._whereabouts.path(name))
        count = len(self._describer.source_lines(path))
        return {self._describer.line(Location(path, number)) for number in range(1, count + 1)}
