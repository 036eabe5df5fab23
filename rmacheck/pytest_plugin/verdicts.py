"""From the records of all ranks to what each test is told."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rmacheck.catalogue.pages import pages
from rmacheck.frontends.python.structure import PythonStructure
from rmacheck.jobs.report import report_on
from rmacheck.jobs.review import Choices, Review
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Check, Finding, Route
from rmacheck.model.location import Location
from rmacheck.project.quoting import functions_for, lines_for
from rmacheck.report.full import block
from rmacheck.report.medium import Medium, SourceLines
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette
from rmacheck.trace.folder import read_manifest, record_files
from rmacheck.trace.format import SLOT_BYTES
from rmacheck.trace.header import DamagedError, read_header
from rmacheck.trace.reader.trace import Trace
from rmacheck.trace.reduction.crew import Crew

LABELS = os.devnull  # the file of the frames that number the tests
_OWN_FOLDER = os.path.dirname(__file__)


class Verdicts(NamedTuple):
    by_test: Mapping[int, str]  # the findings, by the number of their test
    summary: Sequence[str]
    is_failure: bool  # for a reason outside any test


def records_of(folder: Path) -> dict[str, bytes]:
    """What this process has recorded so far."""
    records = {}
    for path in record_files(folder):
        with suppress(DamagedError), path.open("rb") as file:
            records[path.name] = file.read(read_header(path).slots * SLOT_BYTES)
    return records


def judge_tests(folder: Path, records: Sequence[Mapping[str, bytes]]) -> Verdicts:
    if not any(records) and "mpi4py.MPI" not in sys.modules:
        return Verdicts({}, ["No test has used MPI."], is_failure=False)
    (gathered := folder / "gathered").mkdir()
    for name, content in (each for own in records for each in own.items()):
        (gathered / name).write_bytes(content)
    try:
        trace = Trace(gathered, replace(read_manifest(folder), status=0), is_live=True)
        report = report_on(trace, Review.open(Choices()), Crew())
    except RmacheckError as error:
        return Verdicts({}, [f"No test was checked: {str(error).replace('--mpicc', '--rmacheck-mpicc')}"], True)
    lines = lines_for(report)
    medium = Medium(lines, Palette(), function_at=functions_for(lines))
    found = [pair for finding in report.findings for pair in _by_test(finding) if not _is_expected(pair[1], lines)]
    texts: dict[int, str] = defaultdict(str)
    for number, finding in found:
        texts[number] += block(finding, medium)
    outside = texts.pop(0, "")
    summary = outside + summarize(replace(report, findings=[finding for _, finding in found]), Palette(), False)
    return Verdicts(dict(texts), summary.splitlines(), is_failure=bool(outside) or not report.is_whole)


def _by_test(finding: Finding) -> Iterator[tuple[int, Finding]]:
    """The finding as each test has it, without the labels. 0 stands for the time before the first."""

    def unlabelled(stack: tuple[Location, ...]) -> tuple[Location, ...]:
        return tuple(place for place in stack if place.path != LABELS and not place.path.startswith(_OWN_FOLDER))

    routes: dict[int, list[Route]] = defaultdict(list)
    for route in finding.routes:
        stacks = finding.location, *route.callers, *route.other_callers
        number = max((place.line for place in stacks if place.path == LABELS), default=0)
        routes[number].append(Route(unlabelled(route.callers), unlabelled(route.other_callers)))
    return ((number, finding.through(own)) for number, own in routes.items())


def _is_expected(finding: Finding, lines: SourceLines) -> bool:
    """Whether a test provokes it to see the call fail. No call fails for a race."""
    if pages()[finding.rule].check is Check.RACES:
        return False
    return any(PythonStructure(at.path, "\n".join(lines(at.path))).expects_failure(at.line) for at in finding.stack)
