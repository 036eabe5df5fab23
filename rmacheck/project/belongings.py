"""Tells the files that a user cannot do without from those that output may replace."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from rmacheck.report.text import shown_path
from rmacheck.scan.languages import is_source

_KINDS_BY_NAME = {
    "rmacheck.toml": "settings",
    "pyproject.toml": "settings",
    "compile_commands.json": "compilation database",
}
_KINDS_BY_START = {b"\x7fELF": "program", b"#!": "program", b'{"format":"rmacheck-baseline"': "baseline"}
_START_BYTES = 128


def belonging_at(path: Path, inputs: Sequence[tuple[str, str | Path]], project: Path) -> str | None:
    """What a write to this path would destroy, if anything."""
    real = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/null
        return None
    kind = next((kind for kind, other in inputs if os.path.realpath(other) == real), None)
    if not kind and os.path.isfile(real):
        kind = _kind_by_name(str(path)) or _kind_by_name(real) or _kind_by_start(real)
        if not kind and os.stat(real).st_nlink > 1:
            return f"{shown_path(real)}, which is a hard link to another file, perhaps a source"
    return kind and f"the {kind} {shown_path(real)}"


def _kind_by_name(path: str) -> str | None:
    return "source" if is_source(path) else _KINDS_BY_NAME.get(os.path.basename(path))


def _kind_by_start(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            start = b"".join(file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf").split())
    except OSError:
        return None
    return next((kind for mark, kind in _KINDS_BY_START.items() if start.startswith(mark)), None)
