"""Tells the files that a user cannot do without from those that output may replace."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rmacheck.frontends.sources import UnreadableError
from rmacheck.project.files import discover
from rmacheck.project.folders import work_tree_folders
from rmacheck.project.settings import Settings
from rmacheck.project.tracked import tracked_paths
from rmacheck.report.text import shown_path
from rmacheck.scan.languages import is_source

_KINDS_BY_NAME = {
    "rmacheck.toml": "settings",
    "pyproject.toml": "settings",
    "compile_commands.json": "compilation database",
    **dict.fromkeys(("Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "fpm.toml"), "build file"),
}
_KINDS_BY_SUFFIX = dict.fromkeys((".rsp", ".cmake", ".mk", ".am", ".ac"), "build file")
_KINDS_BY_START = {b"\x7fELF": "program", b"#!": "program", b'{"format":"rmacheck-baseline"': "baseline"}
_START_BYTES = 128
_OUTPUT_SUFFIXES = (".json", ".sarif", ".html", ".svg", ".dot", ".gv", ".graphml")  # not worth a walk of the project
_REPORT_SUFFIXES = (*_OUTPUT_SUFFIXES, ".txt", ".log", ".out")
_SUMMARY = re.compile(rb"(?m)^(::\w+ .*)?Found .* RMA call.*\s*\Z")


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
        kind = kind or ("source" if _is_code(real, project) else _kind_in_git(Path(real)))
    return kind and f"the {kind} {shown_path(real)}"


def _kind_by_name(path: str) -> str | None:
    return "source" if is_source(path) else _KINDS_BY_NAME.get(Path(path).name, _KINDS_BY_SUFFIX.get(Path(path).suffix))


def _kind_by_start(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            start = b"".join(file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf").split())
    except OSError:
        return None
    return next((kind for mark, kind in _KINDS_BY_START.items() if start.startswith(mark)), None)


def _kind_in_git(path: Path) -> str | None:
    """Git's own files, and those that it tracks. A tracked report may be renewed."""
    for top in work_tree_folders(path.parent)[-1:]:
        if path.is_relative_to(top / ".git"):
            return "repository's file"
        with suppress(UnreadableError, OSError):
            if path.suffix not in _REPORT_SUFFIXES and str(path) in tracked_paths(top):
                text = path.read_bytes()
                return "tracked file" if text.strip() and not _SUMMARY.search(text) else None
    return None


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
