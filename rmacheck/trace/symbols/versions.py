"""Tells whether a source or a binary is still the one that ran."""

from __future__ import annotations

import hashlib
import mmap
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

UNQUOTED = "so its lines are not quoted or searched for ignore comments"
_WORD = (1 << 64) - 1


@dataclass(slots=True)
class Versions:
    """Of the files that findings may name, as they were when their lines were looked up."""

    sources: dict[str, str] = field(default_factory=dict)  # a digest by path
    binaries: dict[str, str] = field(default_factory=dict)
    built_into: dict[str, str] = field(default_factory=dict)  # the binary of each compiled source
    stale: dict[str, str] = field(default_factory=dict)  # a notice for each that was not the one that ran even then
    doubts: dict[str, str] = field(default_factory=dict)  # and for each source whose date alone says so

    def changes(self) -> dict[str, str]:
        """A notice by path. A file that is gone has not changed: the trace may have been copied."""
        return {**dict(self._changed()), **self.stale}

    def _changed(self) -> Iterator[tuple[str, str]]:
        for path, digest in self.sources.items():
            if source_digest(path) not in ("", digest):
                yield path, f"has changed since the run, {UNQUOTED}"
        for path, digest in self.binaries.items():
            if binary_digest(path) not in ("", digest):
                yield path, "has changed since the run; trace again to check the new one"


def source_digest(path: str) -> str:
    """Empty if it cannot be read. A checkout on another system may have other line ends."""
    try:
        return (
            hashlib.sha256(Path(path).read_bytes().replace(b"\r\n", b"\n")).hexdigest() if os.path.isfile(path) else ""
        )
    except OSError:
        return ""


def binary_digest(path: str) -> str:
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return ""


def is_replaced(path: str, fingerprints: Iterable[int]) -> bool:
    """Whether a rank has loaded another file under this path. docs/trace-format.md lists the kinds of fingerprints."""
    try:
        status = os.stat(path)
        others = {each & _WORD for each in fingerprints} - {0, (status.st_mtime_ns + status.st_size) & _WORD}
        if not others or not os.path.isfile(path):
            return False
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return any(
                data.find(each.to_bytes(8, "little")) < 0 if each >> 32 else each != zlib.crc32(data) for each in others
            )
    except OSError:
        return False
    except ValueError:  # it is empty now
        return True


def is_newer(source: str, binary: str) -> bool:
    try:
        return os.stat(source).st_mtime_ns > os.stat(binary).st_mtime_ns
    except OSError:
        return False
