"""Scans source files and folders."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.sources import is_file
from rmacheck.jobs.cores import core_count
from rmacheck.jobs.review import Choices, Review
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.project.destinations import Guard
from rmacheck.project.flags import CompilerFlags
from rmacheck.project.folders import common_folder, is_too_wide, work_tree_folders
from rmacheck.project.settings import Settings, find_settings, settings_within
from rmacheck.report.text import shown_path
from rmacheck.scan.languages import is_source
from rmacheck.scan.options import ScanOptions
from rmacheck.suppress.scope import Scope

if TYPE_CHECKING:
    from rmacheck.jobs.scan_plan import ScanPlan

Progress = Callable[[int, int], None]  # is told how many files are done, and of how many


class ScanRequest(NamedTuple):
    paths: Sequence[str]
    ranks: int | None = None
    include_dirs: Sequence[str] = ()
    defines: Sequence[tuple[str, str]] = ()
    jobs: int | None = None  # default: one for each core
    uses_cache: bool = True
    is_hook: bool = False  # the paths are a commit's files, of any kind


class Scan(NamedTuple):
    """A scan whose request has been checked, and whose files have been found."""

    plan: ScanPlan
    review: Review
    scope: Scope

    @property
    def is_empty(self) -> bool:
        return not self.plan.found.files and not self.plan.found.skipped

    def run(self, progress: Progress = lambda done, total: None) -> Report:
        return self.review.settle(self.plan.run(progress), self.scope)


def prepare_scan(request: ScanRequest, choices: Choices) -> Scan:
    if not (paths := [_existing(path) for path in request.paths]):
        raise RmacheckError("there is no path to scan")
    folder = common_folder(_deciding(paths) if request.is_hook else paths)
    settings = find_settings(folder)
    home = _home(settings, folder)
    review = Review.open(choices, settings, home)

    from rmacheck.jobs.scan_plan import plan_scan

    cache_folder, notices = _cache_folder(settings, folder, review.guard) if request.uses_cache else (None, [])
    given = CompilerFlags(tuple(map(os.path.abspath, request.include_dirs)), dict(request.defines))
    options = ScanOptions(
        review.rules,
        request.ranks or settings.ranks,
        jobs=request.jobs or core_count(),
        witnesses=choices.witnesses,
        cache_folder=cache_folder,
    )
    plan = plan_scan(paths, settings, given, options, takes_any=request.is_hook)
    if choices.output_file:
        review.check_output(review.guard.keeping("source", [*plan.found.files, *plan.found.context]))
    if unused := [shown_path(str(path)) for path in settings_within(folder, plan.found.files)]:
        more = f" and {len(unused) - 1} more" if unused[1:] else ""
        notices.append(f"the settings in {unused[0]}{more} were not used; they apply to a scan of their own folder")
    if plan.found.files and not request.is_hook and (left_out := plan.found.excluded.intersection(map(str, paths))):
        notices.append(f"the settings exclude {len(left_out)} of the named files, such as {shown_path(min(left_out))}")
    scope = Scope(review.rules, home, frozenset(plan.found.files), paths, counts_hidden=not request.is_hook)
    return Scan(plan._replace(notices=[*plan.notices, *notices]), review, scope)


def _existing(path: str) -> Path:
    try:
        if not is_file(os.path.abspath(path)):  # which unsaved text is, too
            os.stat(path)
        return Path(os.path.abspath(path))
    except OSError as error:
        raise RmacheckError(f"cannot scan `{path}`: {error.strerror}; name an existing file or folder") from error


def _deciding(paths: list[Path]) -> list[Path]:
    """Those of a commit's files that choose the settings: a README above a project must not take them away."""
    if sources := [path for path in paths if is_source(str(path))]:
        return sources
    folders = {common_folder([path]) for path in paths}
    return [folder for folder in folders if find_settings(folder).folder] or paths


def _project(settings: Settings, folder: Path) -> Path | None:
    return settings.folder or next(reversed(work_tree_folders(folder)), None)


def _home(settings: Settings, folder: Path) -> Path:
    """The project's folder, or what comes nearest to one."""
    here = Path.cwd()
    return _project(settings, folder) or (here if folder.is_relative_to(here) and not is_too_wide(here) else folder)


def _cache_folder(settings: Settings, scanned: Path, guard: Guard) -> tuple[str | None, list[str]]:
    """With a notice if there is none."""
    folder = (_project(settings, scanned) or Path.cwd()) / ".rmacheck_cache"
    if named := os.environ.get("RMACHECK_CACHE_DIR"):
        folder = Path(os.path.abspath(named))
    else:
        guard = guard._replace(project=folder.parent)
    if way_out := guard.way_out(folder):
        return None, [f"no cache was used: {way_out}; remove it, or name the real folder in RMACHECK_CACHE_DIR"]
    return str(folder), []
