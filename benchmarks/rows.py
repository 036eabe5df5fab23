"""A row of the benchmark, and the means to measure one."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

RMACHECK = (sys.executable, "-m", "rmacheck")
MIB = 1 << 20

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, slots=True)
class Row:
    """With a baseline, the target is for `value / baseline`; without one, for the value itself."""

    name: str
    value: float
    unit: str
    target: float | None = None  # None: stated, with nothing to reach
    baseline: float | None = None  # in the same unit
    at_least: bool = False  # the target is a floor, as for a rate

    @property
    def figure(self) -> float:
        return self.value if self.baseline is None else self.value / self.baseline

    @property
    def is_reached(self) -> bool:
        if self.target is None:
            return True
        return self.figure >= self.target if self.at_least else self.figure <= self.target


@dataclass(frozen=True, slots=True)
class Cost:
    """What a command took, with the processes that it waited for."""

    seconds: float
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
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            words = " ".join(map(str, command))
            raise CommandError(f"`{words}` ended with status {process.returncode}\n{errors.read()[-2000:]}")
        return Cost(seconds, usage.ru_maxrss * _MAXRSS_UNIT, output.read())


def fastest(run: Callable[[], Cost], repeats: int = 3) -> Cost:
    """The quickest of several runs, since other work on the machine only ever adds time."""
    return min((run() for _ in range(repeats)), key=lambda cost: cost.seconds)
