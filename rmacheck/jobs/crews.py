"""The processes that share the work on a large trace: those of this machine, or the ranks of an MPI job."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import cast

from rmacheck.jobs.cores import core_count
from rmacheck.model.errors import RmacheckError
from rmacheck.scan.workers import prepare_worker
from rmacheck.trace.reduction.crew import Crew, Meter


@contextmanager
def local_crew(jobs: int | None, meter: Meter | None = None) -> Iterator[Crew]:
    """No process is started before there is work to share."""
    meter = meter or Crew().meter
    if (jobs := jobs or core_count()) == 1:
        yield Crew(meter=meter)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), prepare_worker)
    try:
        yield Crew(pool.map, meter)
    except BrokenExecutor as error:
        raise RmacheckError("a worker process was killed, perhaps for lack of memory; try a lower --jobs") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def mpi_crew(meter: Meter) -> Iterator[Crew | None]:
    """Rank 0 gets the crew. The other ranks are that crew, and get None once it is no longer needed."""
    try:
        from mpi4py import MPI
        from mpi4py.futures import MPICommExecutor
    except (ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise RmacheckError(f"--mpi needs mpi4py and an MPI library that it can load ({cause})") from error
    if MPI.COMM_WORLD.size == 1:
        raise RmacheckError(
            "--mpi needs two ranks or more, and this process is alone; "
            "start it as `mpiexec -n 8 rmacheck report --mpi DIR`, with the launcher of mpi4py's MPI"
        )
    with MPICommExecutor(MPI.COMM_WORLD) as executor:
        yield Crew(cast(Executor, executor).map, meter) if executor else None
