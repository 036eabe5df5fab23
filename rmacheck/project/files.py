"""From the paths on the command line to source files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.project.folders import common_folder, is_too_wide, is_work_tree, work_tree_folders
from rmacheck.project.patterns import PathPatterns, gitignore_of, is_ignored
from rmacheck.project.settings import Settings
from rmacheck.report.text import counted, shown_path
from rmacheck.scan.languages import is_source

MAX_CONTEXT_FILES = 20_000
_NO_SOURCE = "the suffix is not that of a C, C++, Fortran or Python source"
_FOLDER_LINK = "a link to a folder is not followed; name it to have it scanned"
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_FOREIGN_FOLDERS = ("__pycache__", "node_modules", "site-packages")


class Discovery(NamedTuple):
    files: list[str]  # to report on; absolute
    context: list[str]  # the project's other sources
    skipped: list[Skipped]
    notices: list[str]
    root: Path | None = None  # the folder of the project that holds all the paths, if there is one
    has_project: bool = True  # False if sources may lie around the scanned ones that were not read


def discover(paths: Sequence[Path], settings: Settings) -> Discovery:
    """Find the sources in these absolute paths, which exist, and those of the project around them."""
    entries = list(dict.fromkeys(chain.from_iterable(map(_sources_in, paths))))
    unusable = [entry for entry in entries if isinstance(entry, Skipped)]
    if {Path(item.location.path) for item in unusable} == set(paths):
        raise RmacheckError(f"{shown_path(unusable[0].location.path)}: {unusable[0].reason}")

    projects = _projects(paths, settings)
    root = projects[0] if len(projects) == 1 and all(path.is_relative_to(projects[0]) for path in paths) else None
    exclusions = [PathPatterns(settings.locate(""), settings.exclude)] if settings.exclude else []
    found = _without_aliases(entry for entry in entries if isinstance(entry, str))
    files = [path for path in found if not is_ignored(path, exclusions, is_folder=False)]
    skipped = [
        item
        for item in unusable
        if not is_ignored(item.location.path, exclusions, is_folder=os.path.isdir(item.location.path))
        and not (item.reason == _FOLDER_LINK and _leads_into(item.location.path, paths))
    ]
    if not files:
        why = f"the settings exclude {counted(len(found), 'source file')}" if found else "no source file was found"
        return Discovery([], [], skipped, [f"nothing was scanned: {why}"], root)

    unscanned = (top for top in projects if top not in paths)
    surrounding = (entry for top in unscanned for entry in _sources_in(top) if isinstance(entry, str))
    context = list(islice(surrounding, MAX_CONTEXT_FILES + 1))
    if len(context) > MAX_CONTEXT_FILES:
        notice = f"the surrounding project has over {MAX_CONTEXT_FILES} source files, and was not read for context"
        return Discovery(files, [], skipped, [notice], root, has_project=False)
    scanned = set(map(os.path.realpath, files))
    others = _without_aliases(path for path in chain(found, context) if os.path.realpath(path) not in scanned)
    return Discovery(files, others, skipped, [], root, bool(projects) or all(map(os.path.isdir, paths)))


def _projects(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """The folders of the projects around the paths."""
    if settings.folder:
        roots = {settings.folder}
    else:
        folders = {common_folder([path]) for path in paths}
        roots = {top for folder in folders for top in work_tree_folders(folder)[-1:]}
    return sorted(root for root in roots if not is_too_wide(root))


def _sources_in(path: Path) -> Iterator[str | Skipped]:
    """What the user names is taken even if it is hidden or ignored."""
    if os.path.isdir(path):
        outer = [patterns for folder in work_tree_folders(path)[1:] for patterns in gitignore_of(folder)]
        yield from _walk(path, [] if is_ignored(str(path), outer, is_folder=True) else outer)
    else:
        yield _as_source(str(path)) if is_source(str(path)) else Skipped(Location(str(path), 0), _NO_SOURCE)


def _walk(top: Path, outer: list[PathPatterns]) -> Iterator[str | Skipped]:
    pending = [(top, outer)]
    while pending:
        folder, inherited = pending.pop()
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            yield Skipped(Location(str(folder), 0), f"the folder cannot be read: {error.strerror}")
            continue
        if folder != top and any(mark in names for mark in _ENVIRONMENT_MARKS):
            continue
        ignores = gitignore_of(folder) + ([] if is_work_tree(folder) else inherited)
        for name in names:
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(path)
            is_wanted = name not in _FOREIGN_FOLDERS if is_folder else is_source(path)
            if name.startswith(".") or not is_wanted or is_ignored(path, ignores, is_folder=is_folder):
                continue
            if not is_folder:
                yield _as_source(path)
            elif os.path.islink(path):
                yield Skipped(Location(path, 0), _FOLDER_LINK)
            else:
                pending.append((Path(path), ignores))


def _as_source(path: str) -> str | Skipped:
    return path if os.path.isfile(path) else Skipped(Location(path, 0), "it is a broken link or no regular file")


def _leads_into(link: str, paths: Sequence[Path]) -> bool:
    target = Path(os.path.realpath(link))
    return any(target.is_relative_to(os.path.realpath(path)) for path in paths)


def _without_aliases(paths: Iterable[str]) -> list[str]:
    """One path for each file, its own rather than a link's, so that no fault is reported twice."""
    chosen: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (os.path.islink(path), path)):
        chosen.setdefault(os.path.realpath(path), path)
    return sorted(chosen.values())
