"""The source lines that a report's places stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from rmacheck.frontends.sources import UnreadableError, plain_name, read_source
from rmacheck.frontends.spans import Structure
from rmacheck.model.findings import Report
from rmacheck.model.location import Location
from rmacheck.report.medium import SourceLines
from rmacheck.scan.languages import language_of, structure_in


def lines_for(report: Report) -> SourceLines:
    """A file that has changed since a traced run has none: its lines are no longer those that the places mean."""

    @lru_cache
    def lines(path: str) -> Sequence[str]:
        try:
            # Not `splitlines`, which also breaks at form feeds, where compilers do not.
            return () if path in report.changed_paths else read_source(path).removesuffix("\n").split("\n")
        except (UnreadableError, ValueError):  # a stored path may hold a NUL
            return ()

    return lines


def functions_for(lines: SourceLines) -> Callable[[Location], str]:
    """Gives the name of the function that holds a place, if that is known."""

    @lru_cache
    def structure(path: str) -> Structure | None:
        language = language_of(plain_name(path))
        return structure_in(language)(path, "\n".join(lines(path))) if language else None

    @cache
    def function_at(location: Location) -> str:
        with suppress(RecursionError):
            if location.line and (known := structure(location.path)):
                return known.function_at(location.line)
        return location.function

    return function_at
