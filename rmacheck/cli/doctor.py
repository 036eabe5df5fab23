"""The `doctor` command."""

from __future__ import annotations

import argparse
import os
import platform
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rmacheck import __version__
from rmacheck.cli import doctor_programs as programs
from rmacheck.cli.doctor_trials import Trials, output_of
from rmacheck.cli.parser import Parser, command_in
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import palette_for, write
from rmacheck.jobs.trace import scratch_folder
from rmacheck.model.errors import RmacheckError
from rmacheck.report.text import Colour, printable
from rmacheck.trace.build import find_compiler

_COLOURS = {"ok": Colour.GREEN, "absent": Colour.YELLOW, "failed": Colour.RED}
_VERDICT_WIDTH, _SUBJECT_WIDTH = 8, 12


class _Result(NamedTuple):
    verdict: str
    subject: str
    text: str


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "rmacheck doctor",
        "Say which MPI, compiler and mpi4py are here, and try scanning and tracing on tiny programs.",
        usage="rmacheck doctor [OPTIONS] [LAUNCHER...]",
        epilog="Exit status: 0 all that was tried works, 1 something failed.",
    )
    parser.add_argument("launcher", nargs=argparse.REMAINDER, help="how to start a job; default: mpiexec -n 2")
    parser.add_argument("--mpicc", metavar="PATH", help="the MPI's C compiler; default: the launcher's")
    parser.add_argument("--python", metavar="PATH", help="the Python that has mpi4py; default: the one on the path")
    options = parser.parse_args(arguments)
    launcher = command_in(options.launcher) or ["mpiexec", "-n", "2"]
    python = options.python or shutil.which("python") or shutil.which("python3") or sys.executable

    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    write(sys.stdout, f"rmacheck {__version__} on {system}\n")
    status = Status.CLEAN
    with scratch_folder() as folder:
        for result in _results(Trials(Path(folder), launcher, options.mpicc), python):
            _show(result)
            status = Status.FINDINGS if result.verdict == "failed" else status
    return status


def _results(trials: Trials, python: str) -> Iterator[_Result]:
    """A trial is left out when what it needs has failed."""
    yield _tried("scan", trials.scan)
    yield (launcher := _tried("launcher", lambda: _launcher(trials.launcher[0])))
    if launcher.verdict != "ok":
        return
    try:
        compiler = find_compiler(shutil.which(trials.launcher[0]) or "", trials.given_compiler)
    except RmacheckError as error:
        yield _Result("failed", "compiler", str(error))
        return
    compiling = _tried("compiler", lambda: f"{compiler[0]}: {_first_line(output_of([*compiler, '--version']))}")
    yield compiling
    if compiling.verdict != "ok":
        return
    if lines := shutil.which("addr2line"):
        yield _Result("ok", "addr2line", lines)
    else:
        yield _Result("absent", "addr2line", "traces of compiled programs will name no lines; install binutils")
    yield (tracing := _tried("trace", lambda: trials.trace_c(compiler)))
    if tracing.verdict == "ok":
        yield _tried("instrument", lambda: trials.trace_instrumented(compiler))
    yield (mpi4py := _mpi4py(python))
    if tracing.verdict == mpi4py.verdict == "ok":
        yield _tried("Python", lambda: trials.trace_python(python))


def _tried(subject: str, trial: Callable[[], str]) -> _Result:
    try:
        return _Result("ok", subject, trial())
    except RmacheckError as error:
        return _Result("failed", subject, str(error))


def _launcher(name: str) -> str:
    if found := shutil.which(name):
        real = os.path.realpath(found)
        return found if os.path.basename(real) == os.path.basename(found) else f"{found}, which is {real}"
    scripts = sysconfig.get_path("scripts")
    if shutil.which(name, path=scripts):
        raise RmacheckError(f"`{name}` is not on the path; run: export PATH={shlex.quote(scripts)}:$PATH")
    raise RmacheckError(
        f"`{name}` was not found; only tracing needs it.\n"
        "Load your MPI's module, install an MPI, or install rmacheck with its `mpich` extra."
    )


def _mpi4py(python: str) -> _Result:
    if not shutil.which(python):
        return _Result("failed", "mpi4py", f"`{python}` was not found or is not executable")
    try:
        version = _first_line(output_of([python, "-c", programs.MPI4PY_VERSION]))
    except RmacheckError:
        return _Result("absent", "mpi4py", f"not in {python}; only Python jobs need it. --python names another Python")
    return _Result("ok", "mpi4py", f"{version} in {python}")


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _show(result: _Result) -> None:
    verdict = palette_for(sys.stdout).paint(f"{result.verdict:{_VERDICT_WIDTH}}", _COLOURS[result.verdict])
    first, *others = map(printable, result.text.split("\n"))
    rest = "".join(f"{'':{_VERDICT_WIDTH + _SUBJECT_WIDTH}}{line}\n" for line in others)
    write(sys.stdout, f"{verdict}{result.subject:{_SUBJECT_WIDTH}}{first}\n{rest}")
