"""The corpus under `scan`, as it is written and in foMPI's spelling."""

import re

import pytest

from rmacheck.api.calls import CALLS
from rmacheck.api.dialects.fompi import FOMPI
from rmacheck.catalogue.pages import pages
from tests.corpus.programs import CORPUS, PAIRS, SYMMETRIC_PAIRS, assert_as_marked, scanned

_RESPELLED = [
    *(name for name, spec in CALLS.items() if spec.is_rma),
    *["Init", "Finalize", "Wait", "Test", "Win", "Request"],
    *(
        name
        for name in FOMPI.constants
        if name.startswith(("LOCK_", "MODE_", "WIN_")) or name in ("SUM", "REPLACE", "NO_OP")
    ),
]


def has_fompi_form(pair):
    """foMPI has no Python binding, no `mpi_f08` and no shared windows."""
    source = pair.faulty.read_text(encoding="utf-8")
    return not re.search(r"mpi4py|mpi_f08|Win_allocate_shared|foMPI_", source)


def respelled(path, folder):
    source = re.sub(rf"(?i)\bMPI_(?=({'|'.join(_RESPELLED)})\b)", "foMPI_", path.read_text(encoding="utf-8"))
    source = re.sub(r"#include <mpi.h>", r'\g<0>\n#include "fompi.h"', source)
    source = re.sub(r"(?m)^( *)use mpi$", r"\g<0>\n\1use fompi", source)
    source = re.sub(r"(?i)( *include )'mpif.h'", r"\g<0>\n\1'fompif.h'", source)
    (folder / path.name).write_text(source, encoding="utf-8")
    return folder / path.name


def test_the_corpus_covers_every_rule_and_language():
    assert {pair.rule for pair in (*PAIRS, *SYMMETRIC_PAIRS)} == set(pages())
    assert {pair.faulty.suffix for pair in PAIRS} == {".c", ".cpp", ".f", ".f90", ".py"}
    assert {pair.repaired for pair in PAIRS} == set(CORPUS.glob("*.ok.*"))


@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_a_scan_gives_the_marked_findings(pair):
    for path in (pair.faulty, pair.repaired):
        assert_as_marked(scanned(path, pair.rule), path)


@pytest.mark.parametrize("pair", [pair for pair in PAIRS if has_fompi_form(pair)], ids=str)
def test_fompi_names_give_the_same_findings(pair, tmp_path):
    for original in (pair.faulty, pair.repaired):
        path = respelled(original, tmp_path)
        # foMPI has only the unified memory model.
        if pair.rule == "separate-model":
            assert scanned(path) == []
        else:
            assert_as_marked(scanned(path, pair.rule), path)
