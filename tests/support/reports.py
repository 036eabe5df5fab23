"""Findings made by hand, for the tests of what shows or filters them."""

from dataclasses import replace

from rmacheck.model.findings import Finding, Note, Severity
from rmacheck.model.location import Location


def finding(path="a.c", line=1, column=0, *, related=(), **fields):
    """`related` holds `(path, line, column, message)`."""
    notes = tuple(Note(Location(str(path), line, column), message) for path, line, column, message in related)
    at = Location(str(path), line, column)
    return replace(Finding("no-sync", Severity.ERROR, "no epoch is open", at, (0,), notes, "lock first"), **fields)
