"""A row of the benchmark, and the means to measure one."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, slots=True)
class Bench:
    """What a group of rows measures, and where."""

    checkout: Path
    scratch: Path  # an empty folder for the inputs
    only: str = ""

    @property
    def environment(self) -> dict[str, str]:
        """Under which Python imports the checkout's rmacheck."""
        return {"PYTHONPATH": str(self.checkout), "PYTHONSAFEPATH": "1"}

    @property
    def rmacheck(self) -> tuple[str, ...]:
        settings = (f"{name}={value}" for name, value in self.environment.items())
        return ("env", *settings, sys.executable, "-m", "rmacheck")

    def wants(self, name: str) -> bool:
        return self.only in name


@dataclass(frozen=True, slots=True)
class Row:
    """With a baseline, the target is for `value / baseline`; without one, for the value itself."""

    name: str
    value: float
    unit: str
    target: float | None = None  # None: stated, with nothing to reach
    baseline: float | None = None  # in the same unit
    at_least: bool = False  # the target is a floor, as for a rate
    flaw: str = ""  # what is wrong with the result, which no speed makes up for

    @property
    def figure(self) -> float:
        return self.value if self.baseline is None else self.value / self.baseline

    @property
    def is_reached(self) -> bool:
        if self.flaw or self.target is None:
            return not self.flaw
        return self.figure >= self.target if self.at_least else self.figure <= self.target


@dataclass(frozen=True, slots=True)
class Cost:
    """What a command took, with the processes that it waited for."""

    seconds: float  # of processor time, which other work on the machine disturbs least
    peak_bytes: int  # resident, in the largest process
    output: str  # standard output


class CommandError(Exception):
    """A measured command ended with an unexpected status, so its time means nothing."""


def measure(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    statuses: Collection[int] = (0,),
) -> Cost:
    """Run a command once. `env` is added to the environment."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            words = " ".join(map(str, command))
            raise CommandError(f"`{words}` ended with status {process.returncode}\n{errors.read()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_UNIT, output.read())


def fastest(run: Callable[[], Cost], repeats: int = 3) -> Cost:
    """The quickest of several runs, since other work on the machine only ever adds time."""
    return min((run() for _ in range(repeats)), key=lambda cost: cost.seconds)
