"""Runs each job of the server in a process of its own, which can be ended at any moment."""

from __future__ import annotations

import asyncio
import gc
import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from rmacheck.model.errors import RmacheckError

_Result = TypeVar("_Result")

_PRELOADED = (
    "editor.processes",
    "jobs.edits",
    "advice.trials",
    "scan.cache.starts",
    "scan.files",
    "scan.survey",
    "scan.workers",
    *(
        f"frontends.{each}"
        for each in ("c.frontend", "fortran.frontend", "fortran.lowering.program", "python.frontend")
    ),
)
_CONTEXT = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
_CONTEXT.set_forkserver_preload([f"rmacheck.{name}" for name in _PRELOADED])


async def in_process(job: Callable[[], _Result]) -> _Result:
    """Cancelling this ends the process. Raises `RmacheckError`."""
    ours, theirs = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_work, args=(job, theirs))  # type: ignore[attr-defined]
    process.start()
    theirs.close()
    try:
        outcome: _Result | RmacheckError = await asyncio.to_thread(_receive, ours)
    finally:
        process.kill()
    if isinstance(outcome, RmacheckError):
        raise outcome
    return outcome


def _receive(connection: Connection) -> Any:
    with connection:
        try:
            return connection.recv()
        except (EOFError, OSError):
            return RmacheckError("the scan ended without a result; `rmacheck scan` on this file shows why")


def _work(job: Callable[[], object], connection: Connection) -> None:
    os.dup2(2, 1)  # the server's output is the protocol's alone
    gc.disable()
    try:
        connection.send(job())
    except RmacheckError as error:
        connection.send(error)
