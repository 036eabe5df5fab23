"""What a scan is asked to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class ScanOptions:
    rules: frozenset[str]
    ranks: int | None = None
    include_dirs: Sequence[str] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    context: Sequence[str] = ()  # further files of the project, which are read but not reported on
    has_project: bool = True  # False if files were named that no project lies around, or one too large to read
    jobs: int = 0  # worker processes; with none, a crash inside a parser ends the scan
    witnesses: bool = False  # whether findings get what their pictures need
    cache_folder: str | None = None  # None: read and write no cache
