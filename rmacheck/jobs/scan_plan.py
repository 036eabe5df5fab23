"""From the paths that a user names to a scan that is ready to run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.sources import UnreadableError
from rmacheck.model.findings import Report
from rmacheck.project.compile_commands import find_database, flags_for
from rmacheck.project.files import Discovery, discover
from rmacheck.project.flags import CompilerFlags
from rmacheck.project.folders import common_folder
from rmacheck.project.settings import Settings
from rmacheck.report.text import shown_path
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.options import ScanOptions

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend


class ScanPlan(NamedTuple):
    found: Discovery
    options: ScanOptions
    notices: list[str]

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Report:
        from rmacheck.scan.driver import scan

        report = scan(self.found.files, self.options, progress)
        skipped = sorted([*report.skipped, *self.found.skipped])
        return replace(report, skipped=skipped, notices=[*self.notices, *report.notices])

    def frontends(self, paths: Sequence[str]) -> Iterator[tuple[Frontend, list[str]]]:
        """Front ends that read these files as the scan does, each with its share of them."""
        options = self.options
        return open_frontends(paths, [*self.found.files, *options.context], options.include_dirs, options.defines)


def plan_scan(paths: Sequence[Path], settings: Settings, given: CompilerFlags, options: ScanOptions) -> ScanPlan:
    """The paths are absolute, and exist. `options` lacks only what the project says: its files and their flags."""
    found = discover(paths, settings)
    flags, notices = _compiler_flags(given, settings, common_folder(paths), found.files)
    options = replace(options, include_dirs=flags.include_dirs, defines=flags.defines, context=tuple(found.context))
    return ScanPlan(found, replace(options, has_project=found.has_project), [*found.notices, *notices])


def _compiler_flags(
    given: CompilerFlags, settings: Settings, folder: Path, files: Sequence[str]
) -> tuple[CompilerFlags, list[str]]:
    """The given flags over those of the settings over those of the build, with notices about them."""
    configured = tuple(str(settings.locate(path)) for path in settings.include_dirs)
    flags = given.over(CompilerFlags(configured, dict(settings.defines)))
    missing = (path for path in flags.include_dirs if not os.path.isdir(path))
    notices = [f"the include folder {shown_path(path)} does not exist" for path in missing]
    if database := settings.locate(settings.compile_commands) if settings.compile_commands else find_database(folder):
        try:
            flags = flags.over(flags_for(files, database))
        except UnreadableError as error:
            notices.append(f"{shown_path(str(database))} was not used: {error}")
    return flags, notices
