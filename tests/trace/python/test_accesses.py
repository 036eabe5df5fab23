"""Which bytes each way of touching an array is recorded as, and the races that follow."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from rmacheck.model.events import Access, UnseenAccess, WindowCreate
from tests.support.mpi import MPICH, on_both
from tests.support.traces import read

ACCESSES = Path(__file__).with_name("programs") / "accesses.py"

PENDING = """\
import array
from mpi4py import MPI
import work
win = MPI.Win.Allocate(64, comm=MPI.COMM_WORLD)
buffer = {buffer}
win.Lock(0)
win.Get(buffer, 0)
work.use(buffer)
win.Unlock(0)
work.use(buffer)
win.Free()
"""


def bytes_marked(line, verb):
    """Such as `loads 3 8:10`."""
    match = re.search(rf"\b{verb} ([\d: ]+)", line.partition("#")[2])
    items = []
    for part in match[1].split() if match else ():
        bounds = [int(each) if each else None for each in part.split(":")]
        items += bounds if len(bounds) == 1 else range(24)[slice(*bounds)]
    return {8 * item + byte for item in items for byte in range(8)}


def test_each_line_touches_exactly_the_items_that_it_says(tmp_path):
    outcome = MPICH.trace([sys.executable, ACCESSES], tmp_path, 1, ["--trace-dir", "trace"])
    assert outcome.status == 0, outcome.stderr
    _, (run,) = read(tmp_path / "trace")
    events = run.streams[0].events
    base = next(event for event in events if isinstance(event, WindowCreate)).memory.address.offset
    touched = defaultdict(set)
    for access in (event for event in events if isinstance(event, Access)):
        ((count, stride),) = access.repeats or [(1, 0)]
        offsets = {
            access.address.offset - base + n * stride + byte for n in range(count) for byte in range(access.size)
        }
        assert access.site.location.path == str(ACCESSES)
        touched[access.site.location.line, access.is_store] |= offsets & set(range(24 * 8))
    wrong = [
        f"{number}: {line}: {verb} {sorted({byte // 8 for byte in touched[number, verb == 'stores']})}"
        for number, line in enumerate(ACCESSES.read_text(encoding="utf-8").splitlines(), 1)
        for verb in ("loads", "stores")
        if touched[number, verb == "stores"] != bytes_marked(line, verb)
    ]
    assert not wrong, "\n".join(wrong)


def write_program(folder, buffer="bytearray(8)", library="."):
    (folder / library).mkdir(exist_ok=True)
    (folder / library / "work.py").write_text("def use(buffer):\n    return buffer[1:3]\n")
    (folder / "app.py").write_text(PENDING.format(buffer=buffer))


def races(outcome):
    return [(it.rule, Path(it.location.path).name, it.location.line) for it in outcome.findings]


@on_both
@pytest.mark.parametrize(
    ("start", "buffer"),
    [("app.py", "bytearray(8)"), ("-m app", "array.array('i', [0] * 4)"), ("-m mpi4py app.py", "bytearray(8)")],
)
def test_a_pending_buffer_is_seen_in_an_imported_module(mpi, start, buffer, tmp_path):
    write_program(tmp_path, buffer)
    outcome = mpi.trace([sys.executable, *start.split()], tmp_path, 1)
    assert races(outcome) == [("origin-race", "work.py", 2)]
    assert not outcome.undecided


def test_installed_packages_without_rma_calls_are_left_alone(tmp_path):
    write_program(tmp_path, library="site-packages")
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, 1, environment={"PYTHONPATH": "site-packages"})
    assert (races(outcome), outcome.status) == ([], 0)
    assert "app.py:8 hands memory that RMA uses" in outcome.undecided


@pytest.mark.parametrize(("options", "flags"), [(["--no-python-accesses"], []), ([], ["-E"])])
def test_a_trace_without_them_says_so(options, flags, tmp_path):
    write_program(tmp_path)
    outcome = MPICH.trace([sys.executable, *flags, "app.py"], tmp_path, 1, options)
    assert races(outcome) == []
    assert "loads and stores were not recorded; to see them, drop --no-python-accesses" in outcome.undecided


def test_code_that_is_in_no_file_says_so(tmp_path):
    write_program(tmp_path)
    outcome = MPICH.trace([sys.executable, "-c", (tmp_path / "app.py").read_text()], tmp_path, 1)
    assert "the loads and stores of <string> were not recorded" in outcome.undecided


def test_exactly_the_lines_that_may_hide_an_access_say_so(tmp_path):
    program = ACCESSES.with_name("handing.py")
    outcome = MPICH.trace([sys.executable, program], tmp_path, 1, ["--trace-dir", "trace"])
    assert outcome.status == 0, outcome.stderr
    _, (run,) = read(tmp_path / "trace")
    lines = program.read_text(encoding="utf-8").splitlines()
    unseen = {lines[event.site.location.line - 1] for event in run.streams[0].events if isinstance(event, UnseenAccess)}
    assert unseen == {line for line in lines if line.endswith("# unseen")}
    assert not outcome.undecided  # nothing is in flight
