"""Lists the files in a folder that belong to its project."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from rmacheck.frontends.sources import UnreadableError, is_file
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.project.folders import is_work_tree, work_tree_folders
from rmacheck.project.patterns import PathPatterns, gitignore_of, is_ignored
from rmacheck.project.tracked import tracked_paths
from rmacheck.scan.languages import is_source

FOLDER_LINK = "a link to a folder is not followed; name it to have it scanned"

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_FOREIGN_FOLDERS = (".git", ".rmacheck_cache", "__pycache__", "node_modules", "site-packages")
_NO_GIT = "hidden and ignored files were left out, and git could not tell which it tracks ({}); name those to scan them"


class Walk:
    def __init__(self) -> None:
        self._tracked: dict[Path, set[str] | str] = {}  # by work tree; or why that is not known

    def files_in(self, path: Path) -> Iterator[str | Skipped]:
        """Those of any suffix. What the user names is taken even if it is hidden or ignored."""
        if not os.path.isdir(path):
            yield _as_file(str(path))
            return
        folders = work_tree_folders(path)
        outer = [patterns for folder in folders[1:] for patterns in gitignore_of(folder)]
        ignores = [] if is_ignored(str(path), outer, is_folder=True) else outer
        yield from self._walk(path, ignores, folders[-1] if folders else None)

    def _walk(self, top: Path, outer: list[PathPatterns], outer_tree: Path | None) -> Iterator[str | Skipped]:
        pending = [(top, outer, outer_tree, False)]
        while pending:
            folder, inherited, tree, is_left_out = pending.pop()
            try:
                names = sorted(os.listdir(folder))
            except OSError as error:
                yield Skipped(Location(str(folder), 0), f"the folder cannot be read: {error.strerror}")
                continue
            if folder != top and any(mark in names for mark in _ENVIRONMENT_MARKS):
                continue
            if is_work_tree(folder):
                inherited, tree, is_left_out = [], folder, False
            ignores = gitignore_of(folder) + inherited
            for name in (name for name in names if name not in _FOREIGN_FOLDERS):
                path = os.path.join(folder, name)
                is_folder = os.path.isdir(path)
                needs_git = is_left_out or name.startswith(".") or is_ignored(path, ignores, is_folder=is_folder)
                if needs_git and name.startswith(".") and not is_folder and not is_source(path):
                    continue  # such as `.gitignore`, which is not worth asking for
                tracked = self._tracked_in(tree) if needs_git and tree else set()
                if isinstance(tracked, str):
                    if is_folder or is_source(path):
                        yield Skipped(Location(f"{tree}/.git", 0), _NO_GIT.format(tracked))
                elif needs_git and path not in tracked:
                    continue
                elif not is_folder:
                    if isinstance(entry := _as_file(path), str) or is_source(path):
                        yield entry
                elif os.path.islink(path):
                    yield Skipped(Location(path, 0), FOLDER_LINK)
                else:
                    pending.append((Path(path), ignores, tree, needs_git))

    def _tracked_in(self, tree: Path) -> set[str] | str:
        if tree not in self._tracked:
            try:
                self._tracked[tree] = tracked_paths(tree)
            except UnreadableError as error:
                self._tracked[tree] = str(error)
        return self._tracked[tree]


def _as_file(path: str) -> str | Skipped:
    return path if is_file(path) else Skipped(Location(path, 0), "it is a broken link or no regular file")
