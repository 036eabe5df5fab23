"""Records one command into a trace folder."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.build import build_shim, find_compiler
from rmacheck.trace.environment import traced_launch
from rmacheck.trace.folder import Manifest, prepare_folder, record_files, write_manifest
from rmacheck.trace.header import DamagedError, Header, read_header
from rmacheck.trace.job import run_job

_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class RecordOptions:
    timeout: float | None
    max_bytes: int  # for each rank
    compiler: str | None
    python_accesses: bool


def record(command: Sequence[str], folder: Path, options: RecordOptions) -> Manifest:
    if sys.platform != "linux":
        raise RmacheckError("tracing works on Linux only; `rmacheck scan` and `rmacheck report` work here")
    launcher = shutil.which(command[0])
    if launcher is None:
        raise RmacheckError(f"`{command[0]}` was not found or is not executable; install MPI or load its module")
    compiler = find_compiler(launcher, options.compiler)
    prepare_folder(folder)
    with contextlib.ExitStack() as cleanup:

        def spare_folder() -> Path:
            return Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=folder)))

        try:
            shim = build_shim(compiler, spare_folder)
            manifest = Manifest(shim.layouts, compiler)
            write_manifest(folder, manifest)
        except OSError as error:
            raise RmacheckError(f"cannot write to {folder}: {error.strerror}; choose another --trace-dir") from error

        def note_progress() -> None:
            before = _progress(folder)
            time.sleep(_SAMPLE_SECONDS)
            manifest.timeout = options.timeout
            manifest.moving = [name for name, state in _progress(folder).items() if state != before.get(name)]

        words, environment = traced_launch(
            command, os.environ, shim, folder, options.max_bytes, options.python_accesses
        )
        end = run_job(words, environment, options.timeout, note_progress)
    manifest.status, manifest.interrupted = end.status, end.interrupted
    with contextlib.suppress(OSError):  # on a full disk, the first manifest serves
        write_manifest(folder, manifest)
    return manifest


def _progress(folder: Path) -> dict[str, Header]:
    progress = {}
    for path in record_files(folder):
        with contextlib.suppress(DamagedError):
            progress[path.name] = read_header(path)
    return progress
