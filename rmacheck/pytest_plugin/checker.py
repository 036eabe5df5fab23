"""Holds back the tests' reports until their trace is judged, since a race shows only among all ranks."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from rmacheck.pytest_plugin.verdicts import LABELS, Verdicts, judge_tests, records_of


class Checker:
    def __init__(self, folder: Path) -> None:
        self._folder, self._failures = folder, 0
        self._held: list[tuple[pytest.Item, list[pytest.TestReport]]] = []
        self._verdicts = Verdicts({}, [], is_failure=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        _label_sites(len(self._held) + 1)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        self._held.append((item, reports))
        self._failures += any(report.failed for report in reports)
        # A rank that stopped alone would leave the others waiting in the next test.
        if 0 < (item.config.getvalue("maxfail") or 0) <= self._failures and _size() == 1:
            item.session.shouldfail = f"stopping after {self._failures} failures"
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            outcome = yield
            self._verdicts = self._judged()
        finally:
            for number, (item, reports) in enumerate(self._held, 1):
                _publish(item, reports, self._verdicts.by_test.get(number, ""))
        session.testsfailed += self._verdicts.is_failure
        return outcome

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("rmacheck")
        for line in self._verdicts.summary or ["The run ended early, so no test was checked."]:
            terminalreporter.line(line)

    def _judged(self) -> Verdicts:
        """Rank 0 judges. No folder need be shared, since the records travel by MPI."""
        own, world = records_of(self._folder), _world()
        if world is None:
            return judge_tests(self._folder, [own])
        records = world.gather(own)
        verdicts = None
        try:
            verdicts = judge_tests(self._folder, records) if records else None
        finally:
            verdicts = world.bcast(verdicts)
        return verdicts or Verdicts({}, ["The trace could not be judged; see rank 0."], is_failure=True)


def _world() -> Any:
    """mpi4py's, if the tests have started MPI and not ended it."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi.COMM_WORLD if mpi and mpi.Is_initialized() and not mpi.Is_finalized() else None


def _size() -> int:
    return world.size if (world := _world()) else 1


def _label_sites(number: int) -> None:
    """Every call path of this test gets a last frame whose line is the test's number."""
    code = compile("frame()", LABELS, "eval").replace(co_firstlineno=number)
    with suppress(AttributeError):  # the report says that nothing was recorded
        ctypes.PyDLL(None).rmacheck_label_sites(ctypes.py_object(eval(code, {"frame": sys._getframe})))


def _publish(item: pytest.Item, reports: list[pytest.TestReport], findings: str) -> None:
    call = next((report for report in reports if report.when == "call"), reports[0])
    if findings and call.failed:
        call.sections.append(("rmacheck", findings))
    elif findings and not hasattr(call, "wasxfail"):
        call.outcome, call.longrepr = "failed", findings
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
