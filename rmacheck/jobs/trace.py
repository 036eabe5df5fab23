"""Runs a command under the tracer, and checks what its jobs did."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.jobs.review import Review
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.trace.folder import Manifest
from rmacheck.trace.launcher import RecordOptions, record

if TYPE_CHECKING:
    from rmacheck.trace.reduction.crew import Meter

KEPT_BY_DEFAULT = "rmacheck-trace"


class TraceRequest(NamedTuple):
    command: Sequence[str]
    recording: RecordOptions
    folder: str | None = None  # default: one that is removed after the report, or else `KEPT_BY_DEFAULT`
    wants_report: bool = True
    memory: int | None = None  # the most that the report may take, in bytes


class Traced(NamedTuple):
    folder: Path
    manifest: Manifest
    report: Report | None


def trace_command(request: TraceRequest, review: Review, meter: Meter) -> Traced:
    with ExitStack() as cleanup:
        kept = request.folder or (None if request.wants_report else _default_folder(review))
        folder = Path(kept or cleanup.enter_context(scratch_folder())).absolute()
        guard = review.guard.keeping("traced command's file", _files_in(request.command))
        review.check_output(guard._replace(trace_folder=folder))
        manifest = cleanup.enter_context(record(request.command, folder, request.recording))

        # Only now, since NumPy starts threads, which would take the signals that are meant for the job.
        from rmacheck.jobs.crews import local_crew
        from rmacheck.jobs.report import report_on
        from rmacheck.trace.reader.trace import Trace

        trace = Trace(folder, manifest)
        trace.store_symbols()
        if not request.wants_report:
            return Traced(folder, manifest, None)
        with local_crew(None, meter) as crew:
            return Traced(folder, manifest, report_on(trace, review, crew, request.memory))


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """In the working folder if possible: the nodes of a cluster share that, and not /tmp."""
    parent = os.getcwd() if os.access(".", os.W_OK) else None
    return tempfile.TemporaryDirectory(prefix=".rmacheck-trace-", dir=parent, ignore_cleanup_errors=True)


def _default_folder(review: Review) -> str:
    if way_out := review.guard._replace(project=Path.cwd()).way_out(Path(KEPT_BY_DEFAULT)):
        raise RmacheckError(f"cannot keep the trace in {KEPT_BY_DEFAULT}: {way_out}; name a --trace-dir")
    return KEPT_BY_DEFAULT


def _files_in(command: Sequence[str]) -> list[str]:
    """Its programs, scripts and input, also within a word such as `--input=mesh` or a shell's line."""
    words = {*command, *(part for word in command for part in re.split(r"[\s=;&|<>'\"]+", word))}
    return [path for word in words for path in (word, shutil.which(word)) if path and os.path.isfile(path)]
