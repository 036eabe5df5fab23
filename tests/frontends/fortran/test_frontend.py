import random
from pathlib import Path

import pytest

from rmacheck.frontends.fortran.frontend import FortranFrontend
from rmacheck.frontends.fortran.source.template_values import TemplateError, evaluate
from rmacheck.frontends.sources import Sources
from rmacheck.ir.validator import validate
from rmacheck.scan.driver import ScanOptions, scan
from tests.support.cases import read_cases

FAULTY = """\
subroutine s(win)
  use mpi_f08 ! caf\xe9
  type(MPI_Win) :: win
  call MPI_Win_unlock_all(win)
  call MPI_Win_sync( &
    & win)
end subroutine
"""


def scan_bytes(folder, data, name="a b.F90"):
    (folder / name).write_bytes(data)
    return scan([str(folder / name)], ScanOptions(rules=frozenset({"lock-not-held"})))


@pytest.mark.parametrize(
    "data",
    [
        FAULTY.encode(),
        FAULTY.encode("latin-1"),
        FAULTY.encode("utf-8-sig"),
        FAULTY.replace("\n", "\r\n").encode(),
        FAULTY.replace("  ", "\t").encode(),
        FAULTY.upper().rstrip().encode(),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, data):
    report = scan_bytes(tmp_path, data)
    assert [finding.location.line for finding in report.findings] == [5]
    assert (report.calls_seen, report.calls_analysed) == (2, 2)


@pytest.mark.parametrize(
    ("head", "reason"),
    [
        ('#include "a b.F90"\n', "includes nest"),
        ("#define A0 x x\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "A40\n", "without end"),
        ("#:def f()\n$:f()\n#:enddef\n$:f()\n", "the template"),
        ("\0", "binary"),
    ],
)
def test_input_past_a_limit_is_skipped_with_its_cause(tmp_path, head, reason):
    report = scan_bytes(tmp_path, (head + FAULTY).encode())
    assert not report.findings
    assert any(reason in item.reason for item in report.skipped)


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "open('x')", "''.__class__", "(lambda: 1)()", "'x' * 999999 * 999999", "9 ** 9 ** 9"],
)
def test_a_template_cannot_run_code(expression):
    with pytest.raises(TemplateError):
        evaluate(expression, {})


def test_a_large_procedure_forgets_only_what_it_assigns(tmp_path):
    source = f"""\
module m
  integer :: changed, kept
contains
  subroutine large()
{f"    changed = 1{chr(10)}" * 2100}
    print *, kept
  end subroutine
end module
subroutine s(win)
  use m
  use mpi_f08
  type(MPI_Win) :: win
  changed = 0
  kept = 0
  call MPI_Win_unlock_all(win)
  call MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win)
  call large()
  call MPI_Win_flush(changed, win)
  call MPI_Win_flush(kept, win)
end subroutine
"""
    report = scan_bytes(tmp_path, source.encode())
    assert [source.splitlines()[finding.location.line - 1] for finding in report.findings] == [
        "  call MPI_Win_flush(kept, win)"
    ]


SOURCES = [
    (title, text)
    for path in sorted(Path(__file__).parent.glob("*.cases"))
    for case in read_cases(path)
    for title, text in case.sections.items()
    if not title.startswith("ir ")
]
FRAGMENTS = [*"()[]&;:,='\"%*/#!\n\t", "end", "::", "=>", "#if", "#endif", "!$omp ", "${", "10 ", " else ", "block\n"]


def damaged(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        lines = text.splitlines(keepends=True)
        inserted = chance.choice(["", chance.choice(FRAGMENTS), chance.choice(lines or [""])])
        text = text[:start] + inserted + text[start + chance.choice([0, 1, 3, 30]) :]
    return text


@pytest.mark.parametrize("seed", range(4))
def test_damaged_source_still_lowers_to_valid_ir(tmp_path, seed):
    chance, lowered = random.Random(seed), 0
    for title, text in chance.choices(SOURCES, k=60):
        path = tmp_path / Path(title).name
        path.write_text(damaged(text, chance))
        for unit, _ in FortranFrontend(Sources([str(path)])).load(str(path)):
            for function in [*unit.programs, *unit.entries]:
                validate(function)
                lowered += 1
    assert lowered > 30
