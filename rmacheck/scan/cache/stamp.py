"""What tells this installation of rmacheck from any other."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder

import rmacheck
from rmacheck.catalogue.pages import pages

_PARSERS = ("clang",)
_NOT_IN_A_SCAN = frozenset({"__pycache__", "cli", "repair", "report", "trace"})


def stamp() -> str:
    """The version is not enough: it stays the same from one commit to the next."""
    found = (PathFinder.find_spec(name) for name in _PARSERS)
    files = [*_files(os.path.dirname(rmacheck.__file__)), *(spec.origin for spec in found if spec and spec.origin)]
    states = [(path, state.st_size, state.st_mtime_ns) for path in sorted(files) for state in [os.stat(path)]]
    rules = [(page.rule, page.severity, page.fompi_code) for page in pages().values()]
    return repr((rmacheck.__version__, sys.version, states, rules))


def _files(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if entry.is_file():
            yield entry.path
        elif entry.is_dir() and entry.name not in _NOT_IN_A_SCAN:
            yield from _files(entry.path)
