"""Finds the folders of the project around a path."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path


def common_folder(paths: Sequence[Path]) -> Path:
    """The innermost folder that holds all of these absolute paths."""
    common = Path(os.path.commonpath(paths))
    return common if os.path.isdir(common) else common.parent


def enclosing_folders(start: Path) -> list[Path]:
    """`start` and its parents, innermost first, as far as they can belong to one project."""
    folders = [start]
    while not is_work_tree(folders[-1]) and not is_too_wide(folders[-1].parent):
        folders.append(folders[-1].parent)
    return folders


def work_tree_folders(start: Path) -> list[Path]:
    """`enclosing_folders` if they end at the top of a git work tree, else none."""
    folders = enclosing_folders(start)
    return folders if is_work_tree(folders[-1]) else []


def is_work_tree(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def is_too_wide(folder: Path) -> bool:
    """The home folder, the temporary folder and all above them hold much else, even when they are under git."""
    shared = (os.path.expanduser("~"), os.environ.get("TMPDIR") or "/tmp")
    return any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)) for path in shared)
