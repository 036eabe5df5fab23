"""A report says when a source or a binary is no longer the one that ran, and only then."""

import os
import shlex
import shutil
import sys

import pytest

from tests.support.mpi import MPICH, rmacheck
from tests.support.traces import PROGRAMS, read

KEEP = ["--trace-dir", "trace"]


@pytest.fixture
def source(tmp_path):
    return tmp_path / shutil.copy(PROGRAMS / "ring.c", tmp_path)


def shift(source):
    source.write_text("\n\n" + source.read_text())


def changes(folder):
    trace, _ = read(folder / "trace")
    return {os.path.basename(path) for path in trace.changed_paths}, [it for it in trace.notices if "changed" in it]


@pytest.mark.parametrize("has_symbols", [True, False])
def test_an_edit_after_the_run_is_a_change(has_symbols, source, tmp_path):
    before = MPICH.trace(MPICH.build(source, tmp_path), tmp_path, options=KEEP)
    if not has_symbols:  # as when the tracer was killed
        (tmp_path / "trace" / "symbols.json").unlink()
    shift(source)
    paths, (notice,) = changes(tmp_path)
    assert (paths, notice.startswith("ring.c has changed")) == ({"ring.c"}, True)
    (finding,) = rmacheck(["report", "trace"], tmp_path).findings
    assert finding.location.line == before.findings[0].location.line
    assert ("`first`" in finding.message) == has_symbols


def test_a_touch_other_line_ends_or_a_missing_file_is_no_change(source, tmp_path):
    (program,) = MPICH.build(source, tmp_path)
    MPICH.trace([program], tmp_path, options=KEEP)
    os.utime(program)
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert changes(tmp_path) == (set(), [])
    source.unlink()
    os.remove(program)
    assert changes(tmp_path) == (set(), [])


def test_a_rebuilt_binary_is_named(source, tmp_path):
    MPICH.trace(MPICH.build(source, tmp_path), tmp_path, options=KEEP)
    MPICH.build(source, tmp_path, "-O1")
    assert changes(tmp_path)[1] == ["ring.mpich has changed since the run; trace again to check the new one"]


def test_a_source_that_was_edited_after_the_build_is_stale(source, tmp_path):
    (program,) = MPICH.build(source, tmp_path)
    os.utime(program, (0, 0))
    MPICH.trace([program], tmp_path, options=KEEP)
    paths, (notice,) = changes(tmp_path)
    assert (paths, "may have changed" in notice) == (set(), True)
    shift(source)
    outcome = MPICH.trace([program], tmp_path, options=KEEP)
    paths, (notice,) = changes(tmp_path)
    assert (paths, "has changed since ring.mpich was built" in notice) == ({"ring.c"}, True)
    assert "`first`" not in outcome.findings[0].message


@pytest.mark.parametrize(
    ("build_id", "then", "is_changed"),
    [
        ("sha1", "touch ring.mpich", False),
        ("sha1", "mv other ring.mpich", True),
        ("none", "mv other ring.mpich", True),
        ("none", "true", False),
    ],
)
def test_a_binary_that_the_command_replaces_gives_no_wrong_lines(build_id, then, is_changed, source, tmp_path):
    os.rename(MPICH.build(source, tmp_path, "-O1")[0], tmp_path / "other")
    script = f"{shlex.join(MPICH.launch(MPICH.build(source, tmp_path, f'-Wl,--build-id={build_id}'), 2))}; {then}"
    outcome = rmacheck(["trace", *KEEP, "--mpicc", MPICH.tool("mpicc"), "sh", "-c", script], tmp_path)
    assert changes(tmp_path)[0] == ({"ring.mpich"} if is_changed else set())
    assert (not outcome.findings[0].location.line) == is_changed


@pytest.mark.parametrize(
    ("edit", "expected"), [("os.utime(__file__)", set()), ("open(__file__, 'a').write('#')", {"app.py"})]
)
def test_a_script_may_be_edited_while_it_runs(edit, expected, tmp_path):
    (tmp_path / "app.py").write_text(f"import os\n{edit}\nfrom mpi4py import MPI\nMPI.Win.Allocate(16).Free()\n")
    MPICH.trace([sys.executable, "app.py"], tmp_path, 1, KEEP)
    assert changes(tmp_path)[0] == expected
