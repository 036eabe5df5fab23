"""A trace is lost only to a newer one, and nothing else in its folder is ever touched."""

import contextlib
import errno
import fcntl
import os
import shutil
import signal
import subprocess
import sys

import pytest

from rmacheck.cli.main import main
from rmacheck.model.errors import RmacheckError
from rmacheck.trace.folder import is_part_of_trace, write_document
from rmacheck.trace.format import LOCK, NEXT
from rmacheck.trace.lock import FolderLock
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI, rmacheck
from tests.support.traces import PROGRAMS, SAMPLE


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "trace")


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return MPICH.build(PROGRAMS / "ring.c", tmp_path_factory.mktemp("ring"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["trace.json", "symbols.json", "rank-0.0.records", NEXT])
def test_a_file_that_is_not_ours_is_never_replaced(name, capsys, folder):
    (folder / name).write_text("results")
    before = contents(folder)
    assert main(["trace", "--trace-dir", str(folder), "true"]) == 2
    assert "is not part of a trace" in capsys.readouterr().err
    assert contents(folder) == before


def test_an_earlier_trace_is_replaced_and_other_files_stay(ring, folder):
    (folder / "notes.txt").write_text("mine")
    MPICH.trace(ring, folder.parent, ranks=1, options=["--trace-dir", "trace"])
    assert sorted(os.listdir(folder)) == ["notes.txt", "rank-0.0.records", "symbols.json", "trace.json"]


@pytest.mark.parametrize("mistake", ["launcher", "program", "compiler", "no MPI", "other MPI"])
def test_a_job_that_records_nothing_leaves_the_earlier_trace(mistake, ring, folder):
    command = {
        "launcher": ["no-such-launcher"],
        "program": MPICH.launch(["./no-such-program"], 2),
        "compiler": ["--mpicc", "false", "true"],
        "no MPI": MPICH.launch(["true"], 2),
        "other MPI": ["--mpicc", OPEN_MPI.tool("mpicc"), *MPICH.launch(ring, 2)],
    }[mistake]
    assert rmacheck(["trace", "--trace-dir", "trace", *command], folder.parent, MPICH.environment).status == 2
    assert contents(folder) == contents(SAMPLE)


def test_a_folder_is_in_use_until_its_tracer_dies(ring, folder, tmp_path):
    dying = [*MPICH.build(PROGRAMS / "dying.c", tmp_path), "sleep"]
    command = [sys.executable, "-m", "rmacheck.trace", "--trace-dir", "trace", *MPICH.launch(dying, 2)]
    with subprocess.Popen(command, cwd=tmp_path, env=MPICH.environment, stdout=subprocess.PIPE) as tracer:
        try:
            assert tracer.stdout.readline() == b"asleep\n"
            second = MPICH.trace(ring, tmp_path, options=["--trace-dir", "trace"])
            assert (second.status, second.stdout, "is in use" in second.stderr) == (2, "", True)
            running = rmacheck(["report", "--select", "window-leak", "trace"], tmp_path)
            assert (running.status, "still runs" in running.stderr + str(running.document)) == (2, True)
        finally:
            tracer.send_signal(signal.SIGKILL)
    assert reported(rmacheck(["report", "trace"], tmp_path).findings) == marked(PROGRAMS / "dying.c")
    assert "no rank was recorded" in MPICH.trace(["true"], tmp_path, options=["--trace-dir", "trace"]).stderr
    assert reported(rmacheck(["report", "trace"], tmp_path).findings) == marked(PROGRAMS / "dying.c")
    assert not {LOCK, NEXT} & set(os.listdir(folder))


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_lock_that_the_kernel_does_not_know_holds_while_it_is_renewed(has_locks, monkeypatch, tmp_path):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "no locks")

    if not has_locks:
        monkeypatch.setattr(fcntl, "flock", unsupported)
    (tmp_path / LOCK).write_text("another-node" if has_locks else os.uname().nodename)
    with pytest.raises(RmacheckError, match="is in use"):
        FolderLock(tmp_path)
    os.utime(tmp_path / LOCK, (0, 0))
    with contextlib.closing(FolderLock(tmp_path)), pytest.raises(RmacheckError, match="is in use"):
        FolderLock(tmp_path)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", [LOCK, NEXT, "trace.json", "symbols.json", "rank-7.0.records"])
@pytest.mark.parametrize("target", ["file", "folder", "nothing"])
def test_no_link_directs_a_write(name, target, ring, folder, tmp_path):
    outside = shutil.copytree(SAMPLE, tmp_path / "outside")
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to({"file": outside / "trace.json", "folder": outside, "nothing": outside / "new"}[target])
    assert main(["trace", "--trace-dir", str(folder), *MPICH.launch(ring, 1)]) == 2
    assert contents(outside) == contents(SAMPLE)


def test_a_link_in_place_of_a_draft_is_not_followed(tmp_path):
    (tmp_path / f".trace.json.{os.getpid()}").symlink_to("outside")
    write_document(tmp_path / "trace.json", {})
    assert os.listdir(tmp_path) == ["trace.json"]


def test_what_is_part_of_a_trace(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder / "symbols.json")
    shutil.copy(folder / "rank-0.0.records", tmp_path / "copy")
    assert all(
        map(is_part_of_trace, [*folder.iterdir(), folder / "rank-9.0.records", tmp_path / "link", tmp_path / "copy"])
    )
    assert not any(map(is_part_of_trace, [folder / "report.json", tmp_path / "trace.json", folder]))
