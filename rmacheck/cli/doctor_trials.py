"""Scans and traces the doctor's programs with the commands that a user would run."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmacheck.cli import doctor_programs as programs
from rmacheck.cli.doctor_programs import SEEN_IN_CALLS, SEEN_IN_LOADS
from rmacheck.model.errors import RmacheckError

_RMACHECK = (sys.executable, "-P", "-m", "rmacheck")  # -P: no module of the working folder is run
_JOB_SECONDS = 120
_MOST_QUOTED_LINES = 8


@dataclass(frozen=True, slots=True)
class Trials:
    """Each trial returns what it showed, or raises an `RmacheckError`."""

    folder: Path
    launcher: Sequence[str]
    given_compiler: str | None

    def scan(self) -> str:
        self._written("rmacheck.toml", "")  # keeps the surrounding project and its settings out
        sources = {"tiny.c": programs.C, "tiny.f90": programs.FORTRAN, "tiny.py": programs.PYTHON}
        paths = [self._written(name, text) for name, text in sources.items()]
        self._check("scan", ["--no-cache", *paths], [SEEN_IN_LOADS] * len(paths))
        return "found the faults in tiny C, Fortran and Python programs"

    def trace_c(self, compiler: Sequence[str]) -> str:
        library = self._trace([self._built(compiler)], [SEEN_IN_CALLS])
        return f"found the race in a C job of `{shlex.join(self.launcher)}` on {library}"

    def trace_instrumented(self, compiler: Sequence[str]) -> str:
        self._trace([self._built([*_RMACHECK, "instrument", *compiler])], [SEEN_IN_LOADS])
        return "found a race with the program's own load"

    def trace_python(self, python: str) -> str:
        library = self._trace([python, self._written("tiny.py", programs.PYTHON)], [SEEN_IN_CALLS, SEEN_IN_LOADS])
        return f"found both races in an mpi4py job on {library}"

    def _written(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="ascii")
        return str(self.folder / name)

    def _built(self, compiler: Sequence[str]) -> str:
        program = str(self.folder / "tiny")
        output_of([*compiler, "-g", self._written("tiny.c", programs.C), "-o", program])
        return program

    def _trace(self, program: Sequence[str], rules: Collection[str]) -> str:
        """Returns the MPI library that the job names."""
        options = [f"--timeout={_JOB_SECONDS}", f"--trace-dir={self.folder / 'trace'}"]
        options += [f"--mpicc={self.given_compiler}"] if self.given_compiler else []
        output = self._check("trace", [*options, "--", *self.launcher, *program], rules)
        library = re.search(r"library: ([^,\n\0]+)", output)
        return " ".join(library[1].replace("Version:", "").split()) if library else "an unnamed MPI"

    def _check(self, command: str, arguments: Sequence[str], rules: Collection[str]) -> str:
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        options = [f"--select={','.join(rules)}", "--no-baseline", "--output-format=json", f"--output-file={report}"]
        done = _run([*_RMACHECK, command, *options, *arguments])
        if not report.exists():
            raise RmacheckError(_gist(done))
        document = json.loads(report.read_text(encoding="utf-8"))
        if missed := Counter(rules) - Counter(finding["rule"] for finding in document["findings"]):
            raise RmacheckError(f"a known fault was missed ({', '.join(missed)}):\n{_gist(done)}")
        return done.stdout


def output_of(command: Sequence[str]) -> str:
    done = _run(command)
    if done.returncode:
        raise RmacheckError(f"`{command[0]}` failed:\n{_gist(done)}")
    return done.stdout


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
    except OSError as error:
        raise RmacheckError(f"cannot run `{command[0]}`: {error.strerror}") from error


def _gist(done: subprocess.CompletedProcess[str]) -> str:
    """A launcher's complaint stands at the start, and rmacheck's own at the end."""
    lines = [line.rstrip() for line in (done.stderr or done.stdout).splitlines() if line.strip("-=* ")]
    if len(lines) > _MOST_QUOTED_LINES:
        lines[_MOST_QUOTED_LINES - 3 : -2] = ["..."]
    return "\n".join(lines) or f"it ended with status {done.returncode}"
