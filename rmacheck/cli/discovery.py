"""From the paths on the command line to source files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Skipped
from rmacheck.scan.languages import is_source


@dataclass(slots=True)
class Discovery:
    files: list[str] = field(default_factory=list)  # absolute
    skipped: list[Skipped] = field(default_factory=list)


def discover(paths: Sequence[str]) -> Discovery:
    found = Discovery()
    for path in paths:
        if not os.path.exists(path):
            raise RmacheckError(f"{path}: no such file or folder")
        files = Path(path).rglob("*") if os.path.isdir(path) else [Path(path)]
        found.files += sorted(os.path.abspath(file) for file in files if is_source(str(file)))
    return found
