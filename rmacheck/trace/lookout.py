"""Looks out for MPI programs that the command runs on this machine beyond the shim's reach.

It polls, so it is only for those that cannot report themselves: they lack the shim, or the name of the trace's folder.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from rmacheck.trace.format import BUILT_IN_TEXTS, FOLDER_VARIABLE, RANK_VARIABLES, STATIC_NOTICE, WRAPPED_TEXT

_QUICKEST_SECONDS = 0.005  # MPI takes several times as long to start
_SLOWEST_SECONDS = 0.25
_PATIENCE = 20  # a process is looked at again after this part of its age, and all looking takes this part of the time
_SAVED_SECONDS = 2  # of calm, whose share may be spent at once, since looks cost most just when a job starts
_LIBRARY = re.compile(rb"/lib(mpi|mpich|mpi_abi|mpi_cray|mpi_gnu\w*|mpi_intel)\.so")
_RANK = re.compile(f"\0({'|'.join(RANK_VARIABLES)})=".encode())

_DROPPED = "ran without the tracer's environment, and was not recorded; pass on LD_PRELOAD and RMACHECK_*"


@dataclass(slots=True)
class _Process:
    met: float
    due: float = 0


class Lookout:
    def __init__(self, shim: Path) -> None:
        self.unrecorded: list[str] = []  # as notices
        self._shim = os.fsencode(shim.resolve().name)
        self._known = set(os.listdir("/proc"))
        self._newest, self._listed = 0, 0.0
        self._rested = 0.0  # when the looks so far will have been paid for
        self._family = {str(os.getpid())}
        self._watched: dict[str, _Process] = {}
        self._has_mpi: dict[tuple[int, int, int], bool] = {}  # by program

    def look(self) -> float:
        """Returns the seconds until the next look."""
        now, spent = time.monotonic(), time.thread_time()
        newest = _newest_process()
        if not newest or newest != self._newest or now > self._listed + _SLOWEST_SECONDS:
            self._newest, self._listed = newest, now
            self._meet(now)
        for number, process in list(self._watched.items()):
            if process.due <= now:
                process.due = now + min((now - process.met) / _PATIENCE, _SLOWEST_SECONDS)
                with contextlib.suppress(OSError, ValueError):  # it has just ended, or is not ours to look at
                    if number not in self._known or self._is_settled(Path("/proc", number)):
                        del self._watched[number]
        rested = max(self._rested, now - _SAVED_SECONDS) + (time.thread_time() - spent) * _PATIENCE
        self._rested = min(rested, now + _SLOWEST_SECONDS)
        return max(_QUICKEST_SECONDS, self._rested - now)

    def _meet(self, now: float) -> None:
        present = set(os.listdir("/proc"))
        for number in sorted(filter(str.isdigit, present - self._known), key=int):
            if parent_of(number) in self._family:
                self._family.add(number)
                self._watched[number] = _Process(now)
        self._known = present
        self._family &= present

    def _is_settled(self, process: Path) -> bool:
        """Whether it has been found to be an MPI program."""
        program = (process / "exe").readlink()
        environment, maps = b"\0" + (process / "environ").read_bytes(), (process / "maps").read_bytes()
        # A program that sets its title overwrites its first environment, which then shows no variable.
        has_lost_folder = b"=" in environment and f"\0{FOLDER_VARIABLE}=".encode() not in environment
        has_escaped = self._shim not in maps or has_lost_folder
        if _LIBRARY.search(maps):
            problem = _DROPPED if has_escaped else ""
        elif has_escaped and _RANK.search(environment) and self._holds_mpi(process / "exe"):
            problem = STATIC_NOTICE
        else:
            return False
        try:
            if (process / "exe").readlink() != program:
                return False
        except OSError:  # it has ended since, and what was read holds unless that cut it short
            if b"[stack]" not in maps:
                return False
        if problem and (notice := f"`{program.name}` {problem}") not in self.unrecorded:
            self.unrecorded.append(notice)
        return True

    def _holds_mpi(self, program: Path) -> bool:
        with program.open("rb") as file:
            status = os.fstat(file.fileno())
            if (key := (status.st_dev, status.st_ino, status.st_mtime_ns)) not in self._has_mpi:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    has_mpi = any(all(data.find(text.encode()) >= 0 for text in texts) for texts in BUILT_IN_TEXTS)
                    self._has_mpi[key] = has_mpi and data.find(WRAPPED_TEXT.encode()) < 0
        return self._has_mpi[key]


def _newest_process() -> int:
    """0 if the system does not say. It is much quicker to read than the list of all."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as file:
            return int(file.read(128).split()[-1])
    except (OSError, IndexError, ValueError):
        return 0


def parent_of(process: str) -> str:
    """Empty if the process is gone."""
    try:
        return Path("/proc", process, "stat").read_bytes().rpartition(b")")[2].split()[1].decode()
    except (OSError, IndexError):
        return ""
