"""What a scan costs: cold, cached, with nothing to do, as a hook, and on ten times the source."""

from __future__ import annotations

import json
import math
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.editing import edited, seconds_to_answer
from benchmarks.projects import LANGUAGES, PLANTED, write_project
from benchmarks.rows import Bench, CommandError, Cost, Row, fastest, measure
from benchmarks.sources import WITHOUT_RMA, write_small_programs

_SMALL_PROGRAMS = 125
_PROGRAMS = 10  # of a project, which then has 30,000 to 50,000 lines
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
        path.write_text(edited(path.read_text()))
        return self.warm(path)

    def project(self, scratch: Path, name: str) -> Iterator[Row]:
        small, large = scratch / f"{name}-tenth", scratch / name
        write_project(small, LANGUAGES[name], _PROGRAMS // 10)
        tenth = fastest(lambda: self.cold(small), 2)
        busiest = write_project(large, LANGUAGES[name], _PROGRAMS)
        cold = self.cold(large)
        found = [(each["rule"], Path(each["path"]).stem) for each in json.loads(cold.output)["findings"]]
        flaw = "" if found == [("no-sync", PLANTED)] else f"the findings are not the planted fault, but {found}"
        yield Row(f"{name} project, cold / a tenth of it", cold.seconds, "s", 12, tenth.seconds, flaw=flaw)
        warm = fastest(lambda: self.warm(large))
        yield Row(f"{name} project again, unchanged / cold", warm.seconds, "s", 0.2, cold.seconds)
        hook = fastest(lambda: self.after_edit(busiest), 2)
        yield Row(f"{name} project, hook on its file with the most window calls", hook.seconds, "s", 2)
        has_server = "server" in measure([str(self._command), "--help"], env=self._environment).output
        server = [str(self._command), "server"]
        seconds = seconds_to_answer(server, self._environment, busiest) if has_server else math.nan
        yield Row(f"{name} project, the server's first answer to an edit of that file", seconds, "s", 1)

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
    if bench.wants("small"):
        write_small_programs(scratch / "small", _SMALL_PROGRAMS)
        yield from scans.small_programs(scratch / "small", f"{_SMALL_PROGRAMS} small programs")
    if bench.wants("hello.c"):
        (scratch / "hello.c").write_text(WITHOUT_RMA)
        yield scans.start(scratch / "hello.c")
    for name in filter(bench.wants, LANGUAGES):
        yield from scans.project(scratch, name)
