"""Traces the corpus on an MPI or launcher that the tests lack.

    python -m tests.corpus.elsewhere BIN SUFFIX LAUNCHER...

BIN holds the compilers, whose names end in SUFFIX. Programs in a language without one there are left out.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.corpus.programs import PAIRS, assert_as_marked
from tests.support.mpi import rmacheck

COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpif90", ".f90": "mpif90"}


def check(pair, source, compiler, launcher, folder):
    subprocess.run([compiler, "-g", "-w", source, "-o", folder / "job"], cwd=folder, check=True)
    outcome = rmacheck(["trace", "--timeout", "6", *launcher, "-n", str(pair.ranks), "./job"], folder)
    assert_as_marked(outcome.findings, source)
    assert source == pair.faulty or outcome.status == 0, outcome.stderr


def main(folder, suffix, *launcher):
    tried = failed = 0
    for pair in PAIRS:
        compiler = Path(folder, COMPILERS.get(pair.faulty.suffix.lower(), "none") + suffix)
        if "trace" not in pair.modes or not compiler.exists() or "fompi.h" in pair.faulty.read_text(encoding="utf-8"):
            continue
        for source in (pair.faulty, pair.repaired):
            tried += 1
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    check(pair, source, compiler, launcher, Path(scratch))
                except (AssertionError, subprocess.CalledProcessError) as error:
                    failed += 1
                    print(f"wrong: {source.name}: {str(error)[-400:]}", flush=True)
    print(f"{tried - failed} of {tried} programs are right with {' '.join(launcher)} and mpicc{suffix}")
    return int(failed > 0 or not tried)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
