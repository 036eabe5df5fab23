"""What a project's build files say about the size of a default real."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rmacheck.frontends.sources import UnreadableError, files_matching, read_source

_MAX_ANCESTORS = 3
_BUILD_FILES = (
    "[Mm]akefile*",
    "*.mk",
    "make.*",
    "CMakeLists.txt",
    "*.cmake",
    "cmake/*.cmake",
    "meson.build",
    "fpm.toml",
)
_PROMOTION = re.compile(r"^[^#\n]*(?:-fdefault-real-8|(?<![\w-])-r8\b|-real-size[ :]64)", re.MULTILINE)


def promotes_reals(paths: Iterable[str]) -> bool:
    """Whether a build file beside or above these sources makes a default real eight bytes."""
    folders = {folder for path in paths for folder in Path(path).parents[:_MAX_ANCESTORS]}
    for file in (file for folder in sorted(folders) for file in files_matching(str(folder), *_BUILD_FILES)):
        with suppress(UnreadableError):
            if _PROMOTION.search(read_source(file)):
                return True
    return False
