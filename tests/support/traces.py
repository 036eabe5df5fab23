"""Records the programs of tests/trace, and reads traces as events."""

from pathlib import Path

from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace

PROGRAMS = Path(__file__).parent.parent / "trace" / "programs"
SAMPLE = PROGRAMS.with_name("format-1")


def read(folder):
    """The trace in a folder, and its runs."""
    trace = Trace(folder, read_manifest(folder))
    return trace, list(trace.runs())


def record(mpi, program, folder):
    """Trace a built program that ends well, and return its outcome and its run."""
    outcome = mpi.trace(program, folder, options=["--trace-dir", "trace"])
    assert outcome.status in (0, 1), outcome.stderr
    _, (run,) = read(folder / "trace")
    return outcome, run


def lines_marked(name, mark):
    lines = (PROGRAMS / name).read_text(encoding="utf-8").splitlines()
    return [number for number, line in enumerate(lines, 1) if f"mark: {mark} " in line]
