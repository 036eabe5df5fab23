"""Gets the shim and its settings to every rank, on whichever node it runs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.build import Shim, is_mpi_launcher
from rmacheck.trace.format import FOLDER_VARIABLE, LIMIT_VARIABLE
from rmacheck.trace.python import SHIM_VARIABLE

_STARTUP = str(Path(__file__).with_name("python") / "startup")
_OPEN_MPI_LIST = "OMPI_MCA_mca_base_env_list"


def traced_launch(
    command: Sequence[str], inherited: Mapping[str, str], shim: Shim, folder: Path, limit: int, python_accesses: bool
) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run a job under the shim. MPICH's launcher forwards all by itself."""
    added = {FOLDER_VARIABLE: str(folder), LIMIT_VARIABLE: str(limit), **_preloading(shim.path, inherited)}
    if python_accesses:
        added |= {SHIM_VARIABLE: str(shim.path), "PYTHONPATH": _joined(":", _STARTUP, inherited.get("PYTHONPATH"))}
    environment = {**inherited, **added}
    words = list(command)
    if shim.is_open_mpi:
        # Open MPI forwards only what it is told to, and refuses to be told in both of its two ways.
        if is_mpi_launcher(words[0]) and {"-x", "--x"} & set(words) and _OPEN_MPI_LIST not in inherited:
            words = _with_options(words, [word for name in added for word in ("-x", name)])
        elif is_mpi_launcher(words[0]):
            delimiter = inherited.get(f"{_OPEN_MPI_LIST}_delimiter", ";")
            environment[_OPEN_MPI_LIST] = _joined(delimiter, inherited.get(_OPEN_MPI_LIST), *added)
    # `sbatch --export` sets this for the srun commands in its script.
    exported = inherited.get("SLURM_EXPORT_ENV", "ALL")
    if "ALL" not in exported.upper().split(","):
        environment["SLURM_EXPORT_ENV"] = _joined(",", None if exported.upper() == "NONE" else exported, *added)
    return words, environment


def _preloading(shim: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    if ":" in str(shim):
        raise RmacheckError(f"cannot preload {shim}: set XDG_CACHE_HOME to a folder without a colon in its path")
    # AddressSanitizer would refuse to start behind another library.
    variables = {"ASAN_OPTIONS": _joined(":", inherited.get("ASAN_OPTIONS"), "verify_asan_link_order=0")}
    name = str(shim)
    if re.search(r"\s", name):  # LD_PRELOAD is split at spaces, and the search path is not
        variables["LD_LIBRARY_PATH"] = _joined(":", inherited.get("LD_LIBRARY_PATH"), str(shim.parent))
        name = shim.name
    return variables | {"LD_PRELOAD": _joined(":", name, inherited.get("LD_PRELOAD"))}


def _with_options(command: list[str], options: list[str]) -> list[str]:
    """Add launcher options for each of the programs that colons separate."""
    words = [command[0], *options]
    for word in command[1:]:
        words += [word, *options] if word == ":" else [word]
    return words


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
