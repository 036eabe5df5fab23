"""The job runs as it would without the tracer, and a job that could not be traced is never called clean."""

import functools
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from rmacheck.cli.main import main
from rmacheck.trace.build import Shim, find_compiler
from rmacheck.trace.environment import traced_launch
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI, on_both, rmacheck
from tests.support.traces import PROGRAMS, read

RING = PROGRAMS / "ring.c"


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return functools.cache(lambda mpi: mpi.build(RING, tmp_path_factory.mktemp("ring")))


def preloadable(folder, text):
    (source := folder / "preloaded.c").write_text(text)
    return MPICH.build(source, folder, "-shared", "-fPIC", "-Wl,--as-needed")[0]


@on_both
def test_input_output_status_and_the_users_hooks_pass_through(mpi, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import builtins\nbuiltins.customized = 'yes'\n")
    script = "import ctypes, mpi4py.MPI; print(input(), customized, ctypes.CDLL(None).answer()); exit(7)"
    hooks = {"PYTHONPATH": str(tmp_path), "LD_PRELOAD": preloadable(tmp_path, "int answer(void) { return 42; }")}
    outcome = mpi.trace([sys.executable, "-c", script], tmp_path, ranks=1, environment=hooks, stdin="hello\n")
    assert outcome.stdout.startswith("hello yes 42\n")
    assert (outcome.status, outcome.findings) == (7, [])
    assert not list(tmp_path.glob(".rmacheck*"))


def test_a_kept_trace_needs_no_binary_and_paths_may_hold_spaces(tmp_path):
    (folder := tmp_path / "my project").mkdir()
    source = Path(shutil.copy(RING, folder))
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n").replace(b"Passes", b"P\xe4sses"))
    program = MPICH.build(source, folder)
    cache = {"XDG_CACHE_HOME": str(folder / "my cache")}
    recorded = MPICH.trace(program, folder, options=["--no-report", "--trace-dir", "my trace"], environment=cache)
    assert (recorded.status, recorded.stdout, recorded.document) == (0, "last round 2\n", None)
    os.remove(program[0])
    outcome = rmacheck(["report", "my trace"], folder, {"PATH": ""})
    assert (outcome.status, reported(outcome.findings)) == (1, marked(RING))
    assert "`first`" in outcome.findings[0].message


def test_jobs_that_one_script_starts_are_judged_apart(ring, tmp_path):
    script = "; ".join(shlex.join(MPICH.launch([*ring(MPICH), rounds], 2)) for rounds in ("1", "4"))
    options = ["--mpicc", MPICH.tool("mpicc"), "--trace-dir", "trace"]
    outcome = rmacheck(["trace", *options, "sh", "-c", script], tmp_path, MPICH.environment)
    assert reported(outcome.findings) == marked(RING)
    assert [len(run.streams) for run in read(tmp_path / "trace")[1]] == [2, 2]


@pytest.mark.parametrize(
    ("mpi", "options"),
    [
        (MPICH, ["-launcher", "rsh", "-launcher-exec", "./remote", "-hosts", "127.0.0.2"]),
        (OPEN_MPI, ["--mca", "plm_rsh_agent", "./remote", "--host", "127.0.0.2:2"]),
        (OPEN_MPI, ["--mca", "plm_rsh_agent", "./remote", "--host", "127.0.0.2:2", "-x", "HOME"]),
    ],
    ids=["mpich", "openmpi", "openmpi-x"],
)
def test_ranks_on_another_node_are_recorded(mpi, options, ring, tmp_path):
    """The remote shell is a script that runs its command here, with the empty environment of a new login."""
    remote = tmp_path / "remote"
    remote.write_text('#!/bin/sh\nshift\ntouch used\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n')
    remote.chmod(0o755)
    options = [str(remote) if word == "./remote" else word for word in options]
    outcome = mpi.trace([*options, *ring(mpi)], tmp_path)
    assert reported(outcome.findings) == marked(RING)
    assert (tmp_path / "used").exists()


@pytest.mark.parametrize(("exported", "expected"), [("ALL", "ALL"), ("NONE", "RMACHECK_"), ("A,B", "A,B,RMACHECK_")])
def test_srun_is_told_to_export_the_tracers_variables(exported, expected):
    shim = Shim(Path("/cache/shim.so"), [], "mpicc", is_open_mpi=True)
    command, environment = traced_launch(
        ["srun", "-x", "node1", "app"],
        {"SLURM_EXPORT_ENV": exported},
        shim,
        {"RMACHECK_TRACE_DIR": "."},
        python_accesses=True,
    )
    assert command == ["srun", "-x", "node1", "app"]
    assert environment["SLURM_EXPORT_ENV"].startswith(expected)
    assert ("LD_PRELOAD" in environment["SLURM_EXPORT_ENV"]) == (exported != "ALL")


def test_the_job_runs_on_when_the_disk_is_full(tmp_path):
    full = "int posix_fallocate(int file, long at, long size) { return at ? 28 : fallocate(file, 0, at, size); }"
    environment = {"LD_PRELOAD": preloadable(tmp_path, f"int fallocate(int, int, long, long);{full}")}
    program = MPICH.build(PROGRAMS / "long.c", tmp_path)
    outcome = MPICH.trace([*program, "fence", "2000", "2000", "3"], tmp_path, environment=environment)
    assert (outcome.stdout, [each.rule for each in outcome.findings]) == ("done\n", ["window-race"])
    assert "full disk" in outcome.stderr


REFUSING = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
void *mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    char link[64], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    if (flags & MAP_SHARED && readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".records"))
        return errno = ENODEV, MAP_FAILED;
    return ((__typeof__(mmap) *)dlsym(RTLD_NEXT, "mmap"))(at, size, protection, flags, file, offset);
}
"""


@pytest.mark.parametrize("arguments", [["long.c", "fence", "3000", "7", "2900"], ["dying.c", "segfault"]])
def test_a_file_system_that_refuses_shared_mappings_gets_plain_writes(arguments, tmp_path):
    program = [*OPEN_MPI.build(PROGRAMS / arguments[0], tmp_path), *arguments[1:]]
    mapped = OPEN_MPI.trace(program, tmp_path)
    written = OPEN_MPI.trace(program, tmp_path, environment={"LD_PRELOAD": preloadable(tmp_path, REFUSING)})
    assert reported(written.findings) == reported(mapped.findings) != set()


@pytest.mark.parametrize(
    ("mpi", "options"),
    [
        (MPICH, "-genv PYTHONPATH MINE"),
        (MPICH, "-env PYTHONPATH=MINE"),
        (MPICH, "-genvlist MPI4PY_LIBMPI,LD_LIBRARY_PATH -genv PYTHONPATH MINE"),
        (OPEN_MPI, "-x PYTHONPATH=MINE"),
        (OPEN_MPI, "--mca mca_base_env_list PYTHONPATH=MINE"),
        (OPEN_MPI, "--tune tuning"),
        (OPEN_MPI, ""),
    ],
    ids=str,
)
def test_the_users_variables_and_the_tracers_both_hold(mpi, options, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "settings.py").touch()
    (tmp_path / "tuning").write_text(f"-x PYTHONPATH={mine}\n")
    (tmp_path / "mca-params.conf").write_text(f"# ours\nmca_base_env_list = PYTHONPATH={mine}\n" * (not options))
    lines = ["import settings", "from mpi4py import MPI", "win, got = MPI.Win.Allocate(8), bytearray(8)", "win.Fence()"]
    (tmp_path / "app.py").write_text(
        "\n".join([*lines, "win.Get(got, 0)", "print(got[0])", "win.Fence()", "win.Free()"])
    )
    program = [*options.replace("MINE", str(mine)).split(), sys.executable, "app.py"]
    outcome = mpi.trace(
        program, tmp_path, environment={"OMPI_MCA_mca_base_param_files": str(tmp_path / "mca-params.conf")}
    )
    assert [finding.rule for finding in outcome.findings] == ["origin-race"], outcome.stderr


def test_the_compiler_may_have_options_and_is_plain_cc_on_a_cray(monkeypatch):
    assert find_compiler("srun", "sh -c 'a b'") == [shutil.which("sh"), "-c", "a b"]
    monkeypatch.setenv("CRAYPE_VERSION", "2.7")
    monkeypatch.delenv("MPICC", raising=False)
    assert find_compiler("srun", None) == [shutil.which("cc")]


@pytest.mark.parametrize(("launcher", "builder"), [(MPICH, OPEN_MPI), (OPEN_MPI, MPICH)], ids=str)
@pytest.mark.parametrize("names_compiler", [False, True])
def test_a_launcher_of_the_other_mpi_is_refused(launcher, builder, names_compiler, ring, tmp_path):
    options = ["--mpicc", builder.tool("mpicc")] if names_compiler else []
    outcome = launcher.trace(ring(builder), tmp_path, options=options, environment=OPEN_MPI.environment)
    assert (outcome.status, outcome.document) == (2, None)
    assert "use the launcher of the program's MPI" in outcome.stderr


def test_a_command_without_ranks_is_refused(tmp_path):
    outcome = MPICH.trace(["true"], tmp_path)
    assert (outcome.status, outcome.document) == (2, None)
    assert "no rank was recorded" in outcome.stderr


@on_both
def test_the_compiler_is_the_launchers_even_behind_links(mpi, tmp_path):
    (tmp_path / "mpiexec").symlink_to(mpi.tool("mpiexec"))
    assert find_compiler(str(tmp_path / "mpiexec"), None) == [mpi.tool("mpicc")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the command"),
        (["no-such-launcher", "app"], "`no-such-launcher` was not found"),
        (["--mpicc", "no-such-compiler", "true"], "`no-such-compiler` was not found"),
        (["--mpicc", "false", "true"], "cannot compile the tracer"),
        (["--timeout", "nan", "true"], "positive number of seconds"),
        (["--record", "9:3", "true"], "not a range of seconds"),
        (["--max-trace-size", "1", "true"], "16K or more"),
        (["--trace-dir", "/dev/null/trace", "true"], "cannot keep the trace"),
    ],
)
def test_a_bad_command_line_gets_one_line(arguments, message, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["trace", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_compiler_that_cannot_start_is_named_as_the_cause(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mpicc").write_text("#!/no/such/shell\n")
    (tmp_path / "mpicc").chmod(0o755)
    assert main(["trace", "--mpicc", "./mpicc", "true"]) == 2
    assert "cannot run `./mpicc`" in capsys.readouterr().err


def test_other_systems_are_told_that_tracing_needs_linux(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert main(["trace", "mpiexec", "app"]) == 2
    assert "Linux only" in capsys.readouterr().err
