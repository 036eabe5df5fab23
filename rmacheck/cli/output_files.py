"""The files that options name for output."""

from __future__ import annotations

import os
from pathlib import Path

from rmacheck.model.errors import RmacheckError


def check_destination(path: Path, content: str) -> None:
    if os.path.isdir(path):
        raise RmacheckError(f"cannot write the {content} to {path}: it is a folder; name a file")
    if not os.path.isdir(path.parent):
        raise RmacheckError(f"cannot write the {content} to {path}: create the folder {path.parent} first")


def save(path: Path, content: str, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise RmacheckError(f"cannot write the {content} to {path}: {error.strerror}") from error
