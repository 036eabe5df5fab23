"""Starts this rank's pytest again, under the tracer, which must be loaded before MPI is."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import pytest

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.build import build_shim, find_compiler, is_mpi_launcher
from rmacheck.trace.environment import traced_launch
from rmacheck.trace.folder import Manifest, write_manifest
from rmacheck.trace.format import FOLDER_VARIABLE, LIMIT_VARIABLE
from rmacheck.trace.lookout import parent_of

_RESTARTED = "RMACHECK_PYTEST_PROCESS"
_MOST_BYTES = 256 << 20


def traced_folder(config: pytest.Config) -> Path:
    """Returns only in the restarted process."""
    if os.environ.pop(_RESTARTED, None) != str(os.getpid()):
        _restart(config)
    atexit.register(shutil.rmtree, os.environ[FOLDER_VARIABLE], ignore_errors=True)
    return Path(os.environ[FOLDER_VARIABLE])


def _restart(config: pytest.Config) -> NoReturn:
    if obstacle := _obstacle(config):
        raise pytest.UsageError(f"--rmacheck {obstacle}")
    folder = Path(tempfile.mkdtemp(prefix="rmacheck-pytest-"))
    try:
        compiler = find_compiler(_launcher(), config.known_args_namespace.rmacheck_mpicc)
        shim = build_shim(compiler, lambda: folder)
        write_manifest(folder, Manifest(shim.layouts, shim.compiler))
        settings = {FOLDER_VARIABLE: str(folder), LIMIT_VARIABLE: str(_MOST_BYTES), _RESTARTED: str(os.getpid())}
        command, environment = traced_launch([sys.executable, *sys.orig_argv[1:]], os.environ, shim, settings, True)
    except RmacheckError as error:
        shutil.rmtree(folder)
        raise pytest.UsageError(f"rmacheck: {str(error).replace('--mpicc', '--rmacheck-mpicc')}") from None
    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    sys.stdout.flush()
    os.execve(command[0], command, environment)


def _obstacle(config: pytest.Config) -> str:
    instead = "run `rmacheck trace mpiexec ... pytest` without it"
    if sys.platform != "linux":
        return "works on Linux only"
    if FOLDER_VARIABLE in os.environ:
        return "is not needed under `rmacheck trace`; use one of the two"
    if "mpi4py.MPI" in sys.modules:
        return f"comes too late, since a plugin has imported mpi4py.MPI; {instead}"
    if getattr(config.known_args_namespace, "numprocesses", None):
        return "cannot follow the workers of pytest-xdist; leave out -n"
    if not any(word.endswith(("pytest", "py.test", "pytest/__main__.py")) for word in sys.orig_argv[1:]):
        return f"starts its command again, which must therefore be pytest itself; {instead}"
    return ""


def _launcher() -> str:
    """The one that started this process, if it did so on this node."""
    process = str(os.getppid())
    while process not in ("", "0", "1"):
        with suppress(OSError):
            program = os.fsdecode(Path(f"/proc/{process}/cmdline").read_bytes().partition(b"\0")[0])
            if is_mpi_launcher(program):
                return shutil.which(program) or program
        process = parent_of(process)
    return sys.executable
