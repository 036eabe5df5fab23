"""The first slot of a rank's file."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import NamedTuple

from rmacheck.trace.format import MAGIC, READABLE_VERSIONS, SLOT_BYTES, TICKS_PER_SECOND, VERSION

_LAYOUT = struct.Struct("<8sIiiiB?hIQQQQ")
_MAX_RANKS = 1 << 20


class DamagedError(Exception):
    """Its message says what is wrong with a file of records."""


class Header(NamedTuple):
    version: int
    rank: int
    size: int
    launcher_size: int  # how many ranks the launcher said it started; 0 if it did not say
    stop: int
    is_abridged: bool  # it may hold repeats and pauses
    exit_status: int  # -1 unless the process exited by itself, or less for a signal
    ticks: int  # from its start until its last call that got it on
    slots: int
    job: int
    started: int
    ended: int

    @property
    def signal(self) -> int:
        """The one that it crashed with, or 0."""
        return max(-1 - self.exit_status, 0)

    @property
    def last_moved(self) -> float:
        """In seconds since 1970."""
        return self.started / 1e9 + self.ticks / TICKS_PER_SECOND


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            data = file.read(SLOT_BYTES)
    except OSError as error:
        raise DamagedError(f"cannot be read: {error.strerror}") from error
    if len(data) < SLOT_BYTES and MAGIC.startswith(data[: len(MAGIC)]):
        raise DamagedError("is cut off before its first record")
    if not data.startswith(MAGIC):
        raise DamagedError("is not a file of rmacheck's")
    header = Header(*_LAYOUT.unpack(data)[1:])
    if header.version not in READABLE_VERSIONS:
        raise DamagedError(f"has format version {header.version}, and this rmacheck reads up to version {VERSION}")
    if not 0 <= header.rank < header.size <= _MAX_RANKS:
        raise DamagedError("has a damaged header")
    return header
