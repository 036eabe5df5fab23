"""Finds the programs of the corpus and of the rules' pages, and compares findings with their marks."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from rmacheck.catalogue.pages import pages
from rmacheck.scan.driver import ScanOptions, scan
from tests.support.cases import marked, reported

CORPUS = Path(__file__).parents[2] / "corpus"
_SUFFIXES = {"c": ".c", "cpp": ".cpp", "fortran": ".f90", "python": ".py"}
_MAY_HANG = {"collective-mismatch", "deadlock", "pscw-mismatch", "sync-conflict"}


@dataclass(frozen=True)
class Pair:
    """A faulty program and its repair."""

    faulty: Path

    def __str__(self):
        return self.faulty.name.replace(".bad", "")

    @property
    def repaired(self):
        return self.faulty.with_name(self.faulty.name.replace(".bad.", ".ok."))

    @property
    def rule(self):
        (rule,) = {mark.split()[0] for _, _, mark in marked(self.faulty)}
        return rule

    @property
    def ranks(self):
        return int(self._header("ranks"))

    @property
    def modes(self):
        return self._header("modes").split()

    def _header(self, key):
        return re.search(rf"{key}: (.*)", self.faulty.read_text(encoding="utf-8"))[1]


PAIRS = [Pair(path) for path in sorted(CORPUS.glob("*.bad.*"))]
SYMMETRIC_PAIRS = [Pair(path) for path in sorted(CORPUS.glob("openshmem/*.bad.*"))]


def page_program(rule, section, folder):
    """Write out the program under a page's heading."""
    block = re.search(rf"^## {section}\n.*?^```(\w+)\n(.*?)^```", pages()[rule].body, re.MULTILINE | re.DOTALL)
    path = folder / f"{section.lower()}{_SUFFIXES[block[1]]}"
    path.write_text(block[2], encoding="utf-8")
    return path


def scanned(path, rule=None):
    """The findings of the default rules and of `rule`, in a scan that must leave no call out."""
    rules = frozenset(name for name, page in pages().items() if not page.is_strict or name == rule)
    report = scan([str(path)], ScanOptions(rules=rules))
    assert (report.skipped, report.calls_analysed) == ([], report.calls_seen)
    return report.findings


def assert_as_marked(findings, path):
    """A marked program has one fault. Its one finding names every marked line, and any of them may lead."""
    marks, details = marked(path), "\n".join(f"{it.location}: {it.rule}: {it.message}" for it in findings)
    assert len(findings) == bool(marks), details
    assert {mark for _, _, mark in reported(findings)} == {mark for _, _, mark in marks}, details
    named = {place.location.line for finding in findings for place in (finding, *finding.related)}
    assert {line for _, line, _ in marks} <= named, details


def traced(mpi, program, folder, rule, ranks=2):
    """The findings for a program with a fault under `rule`, which may make it hang."""
    if program[0] == sys.executable:  # an exception then ends the job, instead of leaving the other ranks waiting
        program = [sys.executable, "-m", "mpi4py", *program[1:]]
    options = ["--strict"] if rule and pages()[rule].is_strict else []
    # A busy machine may not reach the hang within the short timeout.
    for seconds in (1.5, 20) if rule in _MAY_HANG else (60,):
        outcome = mpi.trace(program, folder, ranks, options=[*options, "--timeout", str(seconds)])
        if outcome.document and rule in {finding.rule for finding in outcome.findings}:
            break
    return outcome.findings
