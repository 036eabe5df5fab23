"""What a scan costs: cold, cached, with nothing to do, as a hook, and on ten times the source."""

from __future__ import annotations

import json
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Bench, CommandError, Cost, Row, fastest, measure
from benchmarks.sources import WITHOUT_RMA, write_project, write_small_programs

_SMALL_PROGRAMS = 125
_SOLVERS = 30  # 330 files, 60,000 lines
_REPEATS_OF_A_START = 20


class Scans:
    def __init__(self, bench: Bench) -> None:
        self._cache = bench.scratch / "cache"
        self._command = Path(sysconfig.get_path("scripts"), "rmacheck")
        self._environment = bench.environment | {
            "RMACHECK_CACHE_DIR": str(self._cache),
            # An installed package comes with its bytecode. The first run makes it, so that run never counts.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(bench.scratch / "bytecode"),
        }

    def warm(self, path: Path) -> Cost:
        """A scan that analyses too little is an error, however fast it is."""
        command = [str(self._command), "scan", "--output-format=json", str(path)]
        cost = measure(command, env=self._environment, statuses=(0, 1))
        coverage = json.loads(cost.output)["coverage"]
        if coverage["calls_analysed"] < 0.9 * coverage["calls_seen"]:
            raise CommandError(f"only {coverage['calls_analysed']} of {coverage['calls_seen']} calls were analysed")
        return cost

    def cold(self, path: Path) -> Cost:
        shutil.rmtree(self._cache, ignore_errors=True)
        return self.warm(path)

    def after_edit(self, path: Path) -> Cost:
        """The hook, on a Fortran file whose lines have all moved."""
        path.write_bytes(b"! edited\n" + path.read_bytes())
        return self.warm(path)

    def small_programs(self, folder: Path, name: str) -> Iterator[Row]:
        compiler = shutil.which("mpicc.mpich") or "mpicc"
        compiled = fastest(lambda: measure([compiler, "-fsyntax-only", *sorted(folder.rglob("*.c"))]), 2)
        cold = fastest(lambda: self.cold(folder), 4)
        yield Row(f"cold scan of {name} / mpicc -fsyntax-only", cold.seconds, "s", 0.5, compiled.seconds)
        warm = fastest(lambda: self.warm(folder))
        yield Row("the same scan again, unchanged / cold", warm.seconds, "s", 0.2, cold.seconds)

    def start(self, path: Path) -> Row:
        """The two take turns, so that a slow spell of the machine meets both."""
        commands = [sys.executable, "-c", "pass"], [str(self._command), "scan", str(path)]
        turns = [
            [measure(each, env=self._environment).seconds for each in commands] for _ in range(_REPEATS_OF_A_START)
        ]
        python, scan = map(min, zip(*turns, strict=True))
        return Row("scan of a file with no RMA / python -c pass", 1000 * scan, "ms", 5, 1000 * python)


def rows(bench: Bench) -> Iterator[Row]:
    scans, scratch = Scans(bench), bench.scratch
    write_small_programs(scratch / "small", _SMALL_PROGRAMS)
    yield from scans.small_programs(scratch / "small", f"{_SMALL_PROGRAMS} small programs")

    (scratch / "hello.c").write_text(WITHOUT_RMA)
    yield scans.start(scratch / "hello.c")

    write_project(scratch / "tenth", _SOLVERS // 10)
    tenth = fastest(lambda: scans.cold(scratch / "tenth"))
    edited = write_project(scratch / "large", _SOLVERS)
    whole = fastest(lambda: scans.cold(scratch / "large"), 2)
    hook = fastest(lambda: scans.after_edit(edited))
    yield Row("hook on one changed file of a large project / its cold scan", hook.seconds, "s", 0.15, whole.seconds)
    yield Row("cold scan of ten times the source", whole.seconds, "s", 12, tenth.seconds)
