"""Records one command into a trace folder."""

from __future__ import annotations

import contextlib
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.build import Shim, build_shim, find_compiler
from rmacheck.trace.environment import traced_launch
from rmacheck.trace.folder import Manifest, adopt_next, discard_next, prepare_folder, record_files, write_manifest
from rmacheck.trace.format import FOLDER_VARIABLE, LIMIT_VARIABLE, PERIOD_VARIABLE
from rmacheck.trace.header import DamagedError, Header, read_header
from rmacheck.trace.job import run_job
from rmacheck.trace.lookout import Lookout

if TYPE_CHECKING:
    from rmacheck.trace.lock import FolderLock

_MOVING_SECONDS = 0.7  # a rank whose last call is older than this at the timeout has stalled


@dataclass(frozen=True, slots=True)
class RecordOptions:
    timeout: float | None
    max_bytes: int  # for each rank
    compiler: str | None
    python_accesses: bool
    period: tuple[float, float | None] | None = None  # in seconds


@contextlib.contextmanager
def record(command: Sequence[str], folder: Path, options: RecordOptions) -> Iterator[Manifest]:
    """Run the command on entry. No other tracer gets the folder until the exit."""
    if sys.platform != "linux":
        raise RmacheckError("tracing works on Linux only; `rmacheck scan` and `rmacheck report` work here")
    from rmacheck.trace.lock import FolderLock  # Windows lacks its module

    launcher = shutil.which(command[0])
    if launcher is None:
        raise RmacheckError(f"`{command[0]}` was not found or is not executable; install MPI or load its module")
    compiler = find_compiler(launcher, options.compiler, command)
    with contextlib.ExitStack() as cleanup:

        def spare_folder() -> Path:
            return Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=folder)))

        with _keeping(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock = cleanup.enter_context(contextlib.closing(FolderLock(folder)))
            shim = build_shim(compiler, spare_folder)
            target = prepare_folder(folder)
        try:
            manifest = _run(command, target, options, shim, lock)
            # Only now, since NumPy starts threads, which would take the signals that are meant for the job.
            from rmacheck.trace.reader.jobs import open_files

            open_files(target, manifest, [])
        except RmacheckError:  # nothing was recorded
            if target != folder:
                with contextlib.suppress(OSError):
                    discard_next(folder)
            raise
        if target != folder:
            with _keeping(folder):
                adopt_next(folder)
        yield manifest


@contextlib.contextmanager
def _keeping(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot keep the trace in {folder}: {error.strerror}; choose another --trace-dir"
        raise RmacheckError(message) from error


def _run(command: Sequence[str], folder: Path, options: RecordOptions, shim: Shim, lock: FolderLock) -> Manifest:
    lookout = Lookout(shim.path)
    manifest = Manifest(
        shim.layouts, shim.compiler, launcher=os.path.basename(command[0]), unrecorded=lookout.unrecorded
    )
    with _keeping(folder):
        write_manifest(folder, manifest)

    def meanwhile() -> float:
        lock.renew()
        return lookout.look()

    words, environment = traced_launch(command, os.environ, shim, _settings(folder, options), options.python_accesses)
    end = run_job(words, environment, options.timeout, meanwhile)
    if end.timed_out_at:
        # Only now is it certain that other nodes have written what their ranks recorded.
        moving = (name for name, each in _headers(folder) if each.last_moved > end.timed_out_at - _MOVING_SECONDS)
        manifest.timeout, manifest.moving = options.timeout, list(moving)
    manifest.status, manifest.interrupted = end.status, end.interrupted
    with contextlib.suppress(OSError):  # on a full disk, the first manifest serves
        write_manifest(folder, manifest)
    return manifest


def _settings(folder: Path, options: RecordOptions) -> dict[str, str]:
    settings = {FOLDER_VARIABLE: str(folder), LIMIT_VARIABLE: str(options.max_bytes)}
    if options.period:
        settings[PERIOD_VARIABLE] = ":".join(str(math.ceil(1000 * (seconds or 0))) for seconds in options.period)
    return settings


def _headers(folder: Path) -> Iterator[tuple[str, Header]]:
    for path in record_files(folder):
        with contextlib.suppress(DamagedError):
            yield path.name, read_header(path)
