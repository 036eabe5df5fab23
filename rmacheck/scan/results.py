"""What the analysis of one file gives. It may concern other files too, where their functions were called."""

from __future__ import annotations

from dataclasses import dataclass, field

from rmacheck.model.brackets import Bracket
from rmacheck.model.coverage import Coverage
from rmacheck.model.findings import Finding, Skipped
from rmacheck.model.location import Location

OWN_FAULT = "rmacheck failed here, which is worth reporting"  # how the reason for such a skip begins
CRASHED = "the process that analysed this file crashed, or ran out of memory or time"


@dataclass(slots=True)
class FileResult:
    findings: list[Finding] = field(default_factory=list)
    analysed: set[Location] = field(default_factory=set)  # RMA calls whose events reached the rules
    omitted: set[Location] = field(default_factory=set)  # RMA calls in iterations that were not run
    skipped: set[Skipped] = field(default_factory=set)
    coverage: Coverage = field(default_factory=Coverage)
    brackets: set[Bracket] = field(default_factory=set)
    called: set[Location] = field(default_factory=set)  # places that a caller has led to, on its way to make a window
    sources: set[str] = field(default_factory=set)  # the files that it rests on, where the front end can tell
    programs: set[str] = field(default_factory=set)  # the analysed files that hold a main program
    steps: int = 0  # what its runs cost, in a measure that is the same on every machine

    def add(self, other: FileResult) -> None:
        self.findings += other.findings
        self.analysed |= other.analysed
        self.omitted |= other.omitted
        self.skipped |= other.skipped
        self.coverage.add(other.coverage)
        self.brackets |= other.brackets
        self.called |= other.called
        self.sources |= other.sources
        self.programs |= other.programs
        self.steps += other.steps


@dataclass(slots=True)
class StartResult:
    """Of one program, or of one function on its own."""

    result: FileResult = field(default_factory=FileResult)
    entered: set[Location] = field(default_factory=set)  # the functions that a program has called
    is_hopeless: bool = False  # it has not got as far as the RMA calls of other files
