"""What a scan is asked to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rmacheck.frontends.flags import Build, Kinds


@dataclass(frozen=True, slots=True)
class ScanOptions:
    rules: frozenset[str]
    ranks: int | None = None
    include_dirs: Sequence[str] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    build: Build | None = None  # each file's own flags, which the two above win over
    kinds: Mapping[str, Sequence[Kinds]] = field(default_factory=dict)  # those that a Fortran file may be built with
    context: Sequence[str] = ()  # further files of the project; only their faults that rest on the scanned ones count
    excluded: frozenset[str] = frozenset()  # of those, the ones whose own faults never count
    # The front ends that read a file, where its suffix does not tell.
    languages: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lone: frozenset[str] = frozenset()  # scanned files beside which lie sources that are not read
    has_project: bool = True  # False if files were named that no project lies around, or one too large to read
    follows_dependents: bool = True  # False for a quick look at the named files, without their callers
    jobs: int = 0  # worker processes; with none, a crash inside a parser ends the scan
    witnesses: bool = False  # whether findings get what their pictures need
    cache_folder: str | None = None  # None: read and write no cache
