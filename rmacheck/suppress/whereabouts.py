"""Where the files that a baseline names are now."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path


class Whereabouts:
    """A *name* is a path from the baseline's folder, with links resolved."""

    def __init__(self, baseline: Path, project: Path) -> None:
        self._folder = os.path.realpath(baseline.parent)
        self._project = Path(os.path.realpath(project))
        self.name = cache(self._name)
        self.is_missing = cache(self._is_missing)
        self.is_displaced = cache(self._is_displaced)

    def _name(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(path), self._folder)

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(os.path.join(self._folder, name)))

    def _is_missing(self, name: str) -> bool:
        return not os.path.lexists(self.path(name))

    def _is_displaced(self, name: str) -> bool:
        """Whether it may be the name of a file of this project from before a move, or in another copy."""
        return self.is_missing(name) or not self.path(name).is_relative_to(self._project)

    def was_deleted(self, name: str, scanned: list[Path]) -> bool:
        """Not merely out of sight, as in another copy, behind a broken link or in a submodule that is not there."""
        path = self.path(name)
        if not self.is_missing(name) or not path.is_relative_to(self._project):
            return False
        nearest = next(folder for folder in path.parents if os.path.lexists(folder))
        try:
            if not os.listdir(nearest) and os.path.exists(self._project / ".gitmodules"):
                return False
        except OSError:
            return False
        return nearest == path.parent or any(map(path.is_relative_to, scanned))
