"""Replaces a user's file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path


def save_atomically(path: Path, content: bytes) -> None:
    """A link stays a link, and an existing file keeps its mode and, where that is allowed, its owner."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".rmacheck-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                with contextlib.suppress(OSError):
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
