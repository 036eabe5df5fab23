"""What a run looked at, which tells a finding that is gone from one that was not looked for."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple


class Scope(NamedTuple):
    rules: Collection[str]
    project: Path  # or, where there is none, the folder that stands for it
    files: Collection[str] = frozenset()  # those that were scanned; none for a trace, which sees only some paths
    named: Collection[Path] = ()  # what the scan was given
    is_trace: bool = False
    counts_hidden: bool = True  # whether a notice says how many findings are hidden
