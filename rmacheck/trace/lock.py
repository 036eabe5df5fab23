"""Keeps a second tracer out of a trace folder.

The kernel's lock ends with its holder, however that dies. But a shared file system may lack such locks, or keep them
within each node. So the file also names its holder's machine, and the holder renews its date.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.format import LOCK

_RENEWAL_SECONDS = 5
_LEASE_SECONDS = 120  # NFS may show a date that is a minute old


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._path, self._renewed = folder / LOCK, time.monotonic()
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
        try:
            self._take()
        except BaseException:
            os.close(self._file)
            raise

    def renew(self) -> None:
        if time.monotonic() - self._renewed > _RENEWAL_SECONDS:
            self._renewed = time.monotonic()
            with contextlib.suppress(OSError):
                os.utime(self._file)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if os.fstat(self._file).st_nlink:  # or else another has taken it over
                self._path.unlink()
        os.close(self._file)

    def _take(self) -> None:
        busy = f"{self._path.parent} is in use by another `rmacheck trace`"
        remedy = "wait for it, or choose another --trace-dir"
        has_locks, machine = True, os.fsencode(os.uname().nodename)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RmacheckError(f"{busy}; {remedy}") from None
        except OSError:
            has_locks = False
        status, holder = os.fstat(self._file), os.read(self._file, 256)
        if status.st_nlink == 0:  # its holder has just left, and a third tracer may have made a new one
            raise RmacheckError(f"{busy}; {remedy}")
        if status.st_nlink > 1:
            raise RmacheckError(f"{self._path} is a link to another file; remove it")
        if holder and not (has_locks and holder == machine) and time.time() - status.st_mtime < _LEASE_SECONDS:
            raise RmacheckError(f"{busy} on {os.fsdecode(holder)}; {remedy}. If it was killed, remove {self._path}")
        os.ftruncate(self._file, 0)
        os.pwrite(self._file, machine, 0)
        os.fsync(self._file)
