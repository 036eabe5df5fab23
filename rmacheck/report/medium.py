"""What a format may use besides the report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from rmacheck.model.findings import CALLED_FROM_HERE, Finding, Note
from rmacheck.model.location import Location
from rmacheck.report.text import Palette

SourceLines = Callable[[str], Sequence[str]]  # a file's lines by its path; none if it is not at hand


class Medium(NamedTuple):
    source_lines: SourceLines
    palette: Palette
    is_verbose: bool = False
    function_at: Callable[[Location], str] = lambda location: location.function  # empty if it is not known

    def related(self, finding: Finding) -> list[Note]:
        """Its notes, of which those on callers name the callee."""
        stacks = finding.stack, *(note.stack for note in finding.related)
        callees = {caller: callee for stack in reversed(stacks) for callee, caller in pairwise(stack)}

        def named(note: Note) -> Note:
            callee = callees.get(note.location) if note.message == CALLED_FROM_HERE else None
            name = self.function_at(callee) if callee else ""
            return replace(note, message=f"`{name}` is {note.message}") if name else note

        return list(map(named, finding.related))
