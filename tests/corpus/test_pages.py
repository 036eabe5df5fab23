"""The two programs on each rule's page, scanned and traced."""

import pytest

from rmacheck.catalogue.pages import pages
from tests.corpus.programs import assert_as_marked, page_program, scanned, traced
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_SHMEM

# These need declarations, or loads and stores, which a trace of MPI calls does not hold.
UNSEEN_BY_TRACE = {"address-kind", "missing-asynchronous", "missing-win-sync", "separate-model"}


def library_of(rule):
    return OPEN_SHMEM if "shmem.h" in pages()[rule].body else MPICH


@pytest.mark.parametrize("rule", pages())
def test_a_scan_gives_the_marked_finding_and_none_after_the_repair(rule, tmp_path):
    faulty, repaired = (page_program(rule, section, tmp_path) for section in ("Faulty", "Repaired"))
    assert {mark for _, _, mark in marked(faulty)} == {rule}
    findings = scanned(faulty, rule)
    assert_as_marked(findings, faulty)
    assert reported(findings) <= marked(faulty)
    assert scanned(repaired, rule) == []


@pytest.mark.parametrize("rule", sorted(pages().keys() - UNSEEN_BY_TRACE))
def test_a_trace_of_the_faulty_program_gives_the_marked_finding(rule, tmp_path):
    faulty = page_program(rule, "Faulty", tmp_path)
    library = library_of(rule)
    assert_as_marked(traced(library, library.build(faulty, tmp_path), tmp_path, rule), faulty)


@pytest.mark.parametrize("rule", pages())
def test_the_repaired_program_runs_with_no_finding(rule, tmp_path):
    library = library_of(rule)
    outcome = library.trace(library.build(page_program(rule, "Repaired", tmp_path), tmp_path), tmp_path)
    assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr
