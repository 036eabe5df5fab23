"""Where compiled parts of the tracer are kept."""

from __future__ import annotations

import hashlib
import os
import platform
from pathlib import Path


def cache_path(pattern: str, ingredients: object) -> Path:
    """`{}` in the pattern stands for a digest of all that the result depends on."""
    digest = hashlib.sha256(repr((ingredients, platform.libc_ver())).encode()).hexdigest()[:16]
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "rmacheck", pattern.format(digest)).absolute()
