"""The corpus of OpenSHMEM programs, scanned, traced and repaired."""

import re
import shutil
from pathlib import Path

import pytest

from tests.corpus.programs import SYMMETRIC_PAIRS, assert_as_marked, scanned, traced
from tests.support.command import rmacheck
from tests.support.mpi import OPEN_SHMEM

each_pair = pytest.mark.parametrize("pair", SYMMETRIC_PAIRS, ids=str)


@each_pair
def test_a_scan_gives_the_marked_finding_in_the_words_of_the_library(pair):
    assert_as_marked(findings := scanned(pair.faulty), pair.faulty)
    assert scanned(pair.repaired) == []
    words = " ".join([findings[0].message, findings[0].help, *(note.message for note in findings[0].related)])
    assert not re.search(r"MPI|\brank|window", words)


@each_pair
def test_a_trace_gives_the_same(pair, tmp_path):
    faulty, repaired = (
        OPEN_SHMEM.build(each, tmp_path, instrument="memory" in pair.modes) for each in (pair.faulty, pair.repaired)
    )
    assert_as_marked(traced(OPEN_SHMEM, faulty, tmp_path, pair.rule), pair.faulty)
    outcome = OPEN_SHMEM.trace(repaired, tmp_path)
    assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr


@pytest.mark.parametrize("pair", [pair for pair in SYMMETRIC_PAIRS if pair.rule.endswith("race")], ids=str)
def test_the_help_for_a_race_repairs_it(pair, here):
    source = Path(shutil.copy(pair.faulty, here))
    assert re.search("shmem_quiet|shmem_barrier_all", scanned(source)[0].help)
    status = rmacheck("scan", "--fix", "--unsafe-fixes").status
    if source.read_bytes() == pair.faulty.read_bytes():
        assert "visitors_book" in source.name  # no added call mends it
        return
    outcome = OPEN_SHMEM.trace(OPEN_SHMEM.build(source, here, instrument=True), here)
    assert (status, outcome.findings, outcome.status) == (0, [], 0), outcome.stderr
