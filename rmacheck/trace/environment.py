"""Gets the shim and its settings to every rank, on whichever node it runs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.build import Shim, is_mpi_launcher
from rmacheck.trace.forwarding import forwarding, with_variables
from rmacheck.trace.python import SHIM_VARIABLE

_STARTUP = str(Path(__file__).with_name("python") / "startup")


def traced_launch(
    command: Sequence[str], inherited: Mapping[str, str], shim: Shim, settings: Mapping[str, str], python_accesses: bool
) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run a job under the shim. MPICH's launcher forwards all by itself."""

    def additions(given: Mapping[str, str]) -> dict[str, str]:
        added = {**settings, **_preloading(shim.path, given)}
        if python_accesses:
            added |= {SHIM_VARIABLE: str(shim.path), "PYTHONPATH": _joined(":", _STARTUP, given.get("PYTHONPATH"))}
        return added

    added, words = additions(inherited), list(command)
    environment = {**inherited, **added}
    if is_mpi_launcher(words[0]):
        words = with_variables(words, added.keys(), lambda name, value: additions({name: value})[name])
    if shim.is_open_mpi and is_mpi_launcher(words[0]):
        words = forwarding(words, environment, list(added), lambda name, value: additions({name: value})[name])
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


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
