"""Sorts the files of a trace into jobs, since one command may start several."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.folder import Manifest, record_files
from rmacheck.trace.format import STATIC_NOTICE, Stop
from rmacheck.trace.header import DamagedError, Header
from rmacheck.trace.records import RecordFile

_OTHER_LAUNCHER = "launcher and program belong to different MPIs; use the launcher of the program's MPI"
_WITHOUT_PMI = "srun did not connect them; give it --mpi=pmix or --mpi=pmi2, as `srun --mpi=list` offers"


def open_files(folder: Path, manifest: Manifest, notices: list[str]) -> list[RecordFile]:
    """The files that can be read. It is an error if they hold no rank of a properly started job."""
    files, static = [], []
    for path in record_files(folder):
        try:
            if (file := RecordFile(path)).header.stop == Stop.STATIC_MPI:
                static.append(f"`{''.join(file.command())}` {STATIC_NOTICE}")
            else:
                files.append(file)
        except DamagedError as error:
            notices.append(f"{path.name} {error}, and was left out")
    notices += dict.fromkeys([*static, *manifest.unrecorded])
    gaps = [_gap(file.header, manifest) for file in files]
    if all(gaps):
        reasons = [*gaps, *notices, _why_empty(manifest)]
        raise RmacheckError(f"no rank was recorded: {reasons[0]}")
    notices += [f"a job was not recorded: {gap}" for gap in dict.fromkeys(gaps) if gap]
    return [file for file, gap in zip(files, gaps, strict=True) if not gap]


def _gap(header: Header, manifest: Manifest) -> str:
    """Why a file does not hold a rank of the job that the user meant to run, if it does not."""
    if header.stop == Stop.OTHER_MPI:
        return (
            f"the program uses another MPI, or another ABI, than {manifest.compiler}, which the tracer was built with; "
            "use the launcher of the program's MPI, or name its compiler with --mpicc"
        )
    if header.stop == Stop.NO_INIT:
        return "the program made a window while MPI was not initialized"
    if header.size == 1 < header.launcher_size:
        cause = _WITHOUT_PMI if manifest.launcher == "srun" else _OTHER_LAUNCHER
        return f"the launcher started {header.launcher_size} ranks, but each ran alone: {cause}"
    return ""


def _why_empty(manifest: Manifest) -> str:
    if manifest.timeout:
        return "the timeout came before MPI_Init returned"
    if manifest.status:
        return f"the command failed with status {manifest.status} before MPI_Init returned; see its messages"
    return (
        "check that the program calls MPI_Init, links MPI dynamically, gets LD_PRELOAD from the launcher, "
        "and that every node can write to the --trace-dir and read the tracer in $XDG_CACHE_HOME or ~/.cache"
    )


def group_into_jobs(files: list[RecordFile], notices: list[str]) -> list[dict[int, RecordFile]]:
    """Where the launcher names no job, the n-th process of each rank belongs to the n-th job of that size."""
    alike: dict[tuple[int, int], dict[int, list[RecordFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        alike[file.header.size, file.header.job][file.header.rank].append(file)
    jobs = []
    for (size, _), by_rank in alike.items():
        successions = (pair for each in by_rank.values() for pair in pairwise(each))
        if size > 1 and any(later.header.started < earlier.header.ended for earlier, later in successions):
            notices.append(
                f"jobs of {size} ranks ran at the same time and cannot be told apart: each rank is judged alone"
            )
            jobs += [{rank: file} for rank, each in by_rank.items() for file in each]
            continue
        for index in range(max(map(len, by_rank.values()))):
            jobs.append({rank: each[index] for rank, each in by_rank.items() if index < len(each)})
    return jobs
