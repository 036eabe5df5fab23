"""The first slot of a rank's file."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import NamedTuple

from rmacheck.trace.format import MAGIC, SLOT_BYTES, VERSION

_LAYOUT = struct.Struct("<8sIiiiHhIQQQQ")
_MAX_RANKS = 1 << 20


class DamagedError(Exception):
    """Its message says what is wrong with a file of records."""


class Header(NamedTuple):
    rank: int
    size: int
    launcher_size: int  # how many ranks the launcher said it started; 0 if it did not say
    stop: int
    exit_status: int  # -1 unless the process exited by itself
    folded: int  # rounds of loops that were left out
    slots: int
    job: int
    started: int
    ended: int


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
    _, version, *fields = _LAYOUT.unpack(data)
    header = Header(*fields)
    if version != VERSION:
        raise DamagedError(f"has format version {version}, and this rmacheck reads version {VERSION}")
    if not 0 <= header.rank < header.size <= _MAX_RANKS:
        raise DamagedError("has a damaged header")
    return header
