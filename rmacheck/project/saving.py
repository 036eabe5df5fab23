"""Writes files. `destinations.py` says where that may be done."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from rmacheck.model.errors import RmacheckError


def save_output(path: Path, content: str, text: str) -> None:
    """In place, since it may be a device."""
    try:
        with open(path, "a" if _is_our_output(path) else "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise RmacheckError(f"cannot write the {content} to {path}: {error.strerror}") from error


def _is_our_output(path: Path) -> bool:
    """Opening /dev/stdout anew would empty the log that it leads to."""
    with contextlib.suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def save_atomically(path: Path, content: bytes) -> None:
    """Whole or not at all. A link stays a link, and a file keeps its mode and, where that is allowed, its owner."""
    import shutil  # slow to import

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
