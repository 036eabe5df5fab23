"""Tells the files that a user cannot do without from those that output may replace."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from rmacheck.project.files import discover
from rmacheck.project.settings import Settings
from rmacheck.report.text import shown_path
from rmacheck.scan.languages import is_source

_KINDS_BY_NAME = {
    "rmacheck.toml": "settings",
    "pyproject.toml": "settings",
    "compile_commands.json": "compilation database",
}
_KINDS_BY_START = {b"\x7fELF": "program", b"#!": "program", b'{"format":"rmacheck-baseline"': "baseline"}
_START_BYTES = 128
_OUTPUT_SUFFIXES = (".json", ".sarif", ".html", ".svg", ".dot", ".gv", ".graphml")  # not worth a walk of the project


def belonging_at(path: Path, inputs: Sequence[tuple[str, str | Path]], project: Path | None) -> str | None:
    """What a write to this path would destroy, if anything."""
    real = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/null
        return None
    kind = next((kind for kind, other in inputs if os.path.realpath(other) == real), None)
    if not kind and os.path.isfile(real):
        kind = _kind_by_name(str(path)) or _kind_by_name(real) or _kind_by_start(real)
        if not kind and os.stat(real).st_nlink > 1:
            return f"{shown_path(real)}, which is a hard link to another file, perhaps a source"
        kind = kind or ("source" if _is_code(real, project) else None)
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


def _is_code(path: str, project: Path | None) -> bool:
    """Whether it is included or a template. With no project, the sources beside it and in the working folder tell."""
    if path.endswith(_OUTPUT_SUFFIXES):
        return False
    nearby = (each for folder in {Path(path).parent, Path.cwd()} for each in folder.glob("*"))
    if not (
        paths := [project] if project else [each for each in nearby if is_source(str(each)) and os.path.isfile(each)]
    ):
        return False
    found = discover([*paths, Path(path)], Settings(), takes_any=True)
    return path in map(os.path.realpath, (*found.files, *found.context))
