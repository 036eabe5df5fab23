"""The files that a front end may read, with the options to read them by."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MAX_FILE_BYTES = 16 * 1024 * 1024


class UnreadableError(Exception):
    """Its message is the reason to list the file as skipped."""


@dataclass(frozen=True, slots=True)
class Sources:
    paths: Sequence[str]  # absolute; every file of the project that this front end may use
    include_dirs: Sequence[str] = ()
    defines: Mapping[str, str] = field(default_factory=dict)


def read_source(path: str) -> str:
    """A file's text with plain line ends and no BOM. Each byte that is not UTF-8 becomes one U+FFFD."""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise UnreadableError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError as error:
        raise UnreadableError(f"the file cannot be read: {error.strerror}") from error
    if "\0" in text:
        raise UnreadableError("the file is binary or UTF-16; save it as UTF-8")
    return text
