"""What the tracer costs a running job, on two ranks.

Each program times its own main loop, so neither the start of the job nor the report counts.
"""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.rows import Bench, Row, fastest, measure

_PROGRAMS = Path(__file__).with_name("programs")
_REPEATS = 31
_REPEATS_WITHOUT_TARGET = 7
# By default, the chance layout of the heap decides whether NumPy's temporaries get fresh pages in each sweep.
_STEADY_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(1 << 24)}
_OPEN_SHMEM = {
    "UCX_TLS": "self,sm",
    "OMPI_MCA_memory": "^patcher",
    **dict.fromkeys(("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"), "1"),
}

Command = Sequence[str | Path]


class _Jobs:
    """Runs on Debian's MPICH if it is there, whose quick operations show the tracer's share best."""

    def __init__(self, bench: Bench) -> None:
        self._rmacheck = bench.rmacheck
        self._scratch = scratch = bench.scratch
        self._suffix = ".mpich" if shutil.which("mpiexec.mpich") else ""
        self._environment = dict(_STEADY_HEAP)
        self._compiler, self._launcher = f"mpicc{self._suffix}", f"mpiexec{self._suffix}"
        for library in Path("/usr/lib").glob("*/libmpich.so.12") if self._suffix else ():
            link = scratch / "libmpi.so.12"  # the name that mpi4py's wheel asks for
            link.symlink_to(library)
            self._environment |= {"MPI4PY_LIBMPI": str(link), "LD_LIBRARY_PATH": str(scratch)}
            break

    def turn_to_openshmem(self) -> None:
        self._compiler, self._launcher = "oshcc", "oshrun"
        self._environment = dict(_OPEN_SHMEM)

    def build(self, name: str, *prefix: str) -> Path:
        program = self._scratch / f"{name}{'-instrumented' * bool(prefix)}"
        measure([*prefix, self._compiler, "-O2", "-g", "-fopenmp", _PROGRAMS / f"{name}.c", "-o", program])
        return program

    def row(self, name: str, target: float | None, plain: Command, traced: Command, *options: str) -> Row:
        """The two take turns, and the pair with the median ratio counts.

        A job's time moves both ways with where its ranks are placed, so the quickest run would be one of luck.
        """
        tracer = [*self._rmacheck, "trace", "--no-report", *options]
        repeats = _REPEATS if target else _REPEATS_WITHOUT_TARGET
        pairs = [(self._seconds([], plain), self._seconds(tracer, traced)) for _ in range(repeats)]
        baseline, seconds = sorted(pairs, key=lambda pair: pair[1] / pair[0])[repeats // 2]
        return Row(name, seconds, "s", target, baseline)

    def traced(self, program: Command) -> tuple[float, float]:
        """The KiB of its trace, and the seconds of the report on that."""
        folder = self._scratch / "kept"
        self._seconds([*self._rmacheck, "trace", "--no-report", "--trace-dir", folder], program)
        size = sum(path.stat().st_size for path in folder.glob("*.records"))
        return size / 1024, fastest(lambda: measure([*self._rmacheck, "report", folder])).seconds

    def _seconds(self, tracer: Command, program: Command) -> float:
        command = [*tracer, self._launcher, "-n", "2", *program]
        return float(measure(command, cwd=self._scratch, env=self._environment).output)


def rows(bench: Bench) -> Iterator[Row]:
    jobs = _Jobs(bench)
    puts = jobs.build("puts")
    stencil, instrumented = jobs.build("stencil"), jobs.build("stencil", *bench.rmacheck, "instrument")
    halos: Command = [stencil, "500", "halos"]
    numpy: Command = [sys.executable, _PROGRAMS / "stencil.py", "300", "numpy"]
    loop: Command = [sys.executable, _PROGRAMS / "stencil.py", "20", "loop"]

    def stencils(*arguments: str) -> tuple[Command, Command]:
        return [stencil, *arguments], [instrumented, *arguments]

    created: Command = [puts, "2000", "create"]
    allocated: Command = [puts, "2000", "allocate"]
    timings: list[tuple[str, float | None, Command, Command, tuple[str, ...]]] = [
        ("traced halo exchange in C", 1.05, halos, halos, ()),
        ("traced halo exchange in mpi4py, calls only", 1.05, numpy, numpy, ("--no-python-accesses",)),
        ("traced one-word Puts, 100 to a lock", 1.3, created, created, ()),
        ("traced one-word Puts into memory from MPI_Win_allocate", None, allocated, allocated, ()),
        ("instrumented stencil, its halos in the window", 3, *stencils("300", "halos"), ()),
        ("instrumented stencil, its grid in the window", 8, *stencils("60", "grid"), ()),
        ("traced NumPy stencil, with loads and stores", None, numpy, numpy, ()),
        ("traced Python loop, with loads and stores", None, loop, loop, ()),
    ]
    for name, target, plain, traced, options in timings:
        if bench.wants(name):
            yield jobs.row(f"{name} / plain", target, plain, traced, *options)
    if bench.wants("periodic job"):
        few, many = (jobs.traced([instrumented, sweeps, "halos"]) for sweeps in ("50", "5000"))
        yield Row("trace of a periodic job, 100 times the steps", many[0], "KiB", 3, few[0])
        yield Row("report on a periodic job, 100 times the steps", many[1], "s", 2, few[1])
    if bench.wants("omp atomic"):
        forces = jobs.build("forces", *bench.rmacheck, "instrument")
        one, two = (jobs.traced([forces, "10", threads])[0] for threads in "12")
        yield Row("trace of a loop with omp atomic, two threads / one", two, "KiB", 3, one)
    if bench.wants("OpenSHMEM") and shutil.which("oshcc"):
        jobs.turn_to_openshmem()
        program = jobs.build("symmetric")
        varied: Command = [program, "1000", "varied"]
        yield jobs.row("traced one-word puts of OpenSHMEM / plain", None, varied, varied)
        yield Row("report on 200,000 puts of OpenSHMEM that never repeat", jobs.traced(varied)[1], "s")
        few, many = (jobs.traced([program, steps, "alike"]) for steps in ("200", "20000"))
        yield Row("report on a periodic job of OpenSHMEM, 100 times the steps", many[1], "s", 2, few[1])
