"""Runs the user's command as if rmacheck were not there, until it ends or its time is up."""

from __future__ import annotations

import contextlib
import ctypes
import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.lookout import parent_of

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_SI_KERNEL = 0x80
_GRACE_SECONDS = 5  # for the launcher to end its ranks on other nodes


@dataclass(frozen=True, slots=True)
class JobEnd:
    status: int  # as a shell gives it
    timed_out_at: float | None  # in seconds since 1970
    interrupted: bool


def run_job(
    command: Sequence[str],
    environment: Mapping[str, str],
    timeout: float | None,
    meanwhile: Callable[[], float],
) -> JobEnd:
    """`meanwhile` returns the seconds until its next call."""
    ending = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
    awaited = {*ending, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCHLD}
    libc = ctypes.CDLL(None)
    prctl = libc.prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)  # ranks that lose their launcher stay our descendants
    others = set(_descendants())
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)

    def prepare_child() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    try:
        try:
            launcher = subprocess.Popen(command, env=environment, close_fds=False, preexec_fn=prepare_child)
        except OSError as error:
            raise RmacheckError(f"cannot run `{command[0]}`: {error.strerror}") from error
        deadline = time.monotonic() + (timeout or math.inf)
        interrupted = False
        while launcher.poll() is None and time.monotonic() < deadline:
            received, origin = _wait_for_signal(libc, awaited, meanwhile())
            if received > 0 and received != signal.SIGCHLD:
                interrupted |= received in ending and signal.getsignal(received) != signal.SIG_IGN
                # Keys reach the whole process group by themselves.
                if origin != _SI_KERNEL or received == signal.SIGHUP:
                    launcher.send_signal(received)
        timed_out_at = time.time() if launcher.poll() is None else None
        if timed_out_at:
            launcher.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                launcher.wait(_GRACE_SECONDS)
            launcher.kill()
        status = launcher.wait()
        if timed_out_at or interrupted:
            _kill_all_but(others)
        while signal.sigtimedwait(awaited, 0):  # a signal that ended the job shall not end the report too
            pass
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return JobEnd(status if status >= 0 else 128 - status, timed_out_at, interrupted)


def _wait_for_signal(libc: ctypes.CDLL, awaited: Collection[int], seconds: float) -> tuple[int, int]:
    """Its number or -1, and its `si_code`. Python's own function makes one up if we are stopped past the timeout."""
    mask, info = (ctypes.c_ulong * 32)(sum(1 << number - 1 for number in awaited)), (ctypes.c_int * 32)()
    timeout = (ctypes.c_long * 2)(*divmod(int(seconds * 1e9), 10**9))
    return libc.sigtimedwait(mask, info, timeout), info[2]


def _kill_all_but(others: set[int]) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    while (remaining := set(_descendants()) - others) and time.monotonic() < deadline:
        for process in remaining:
            with contextlib.suppress(OSError):
                os.kill(process, signal.SIGKILL)
                os.waitpid(process, os.WNOHANG)
        time.sleep(0.01)


def _descendants() -> Iterator[int]:
    children: dict[str, list[str]] = {}
    for process in filter(str.isdigit, os.listdir("/proc")):
        children.setdefault(parent_of(process), []).append(process)
    waiting = children.pop(str(os.getpid()), [])
    while waiting:
        yield int(process := waiting.pop())
        waiting += children.pop(process, [])
