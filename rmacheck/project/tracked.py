"""Asks git which files it tracks."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from rmacheck.frontends.sources import UnreadableError

_PATIENCE = 60  # seconds


def tracked_paths(top: Path) -> set[str]:
    """The files and submodules in a work tree's index, and their folders. Raises `UnreadableError`."""
    marker = top / ".git"
    if not (os.path.isfile(marker / "index") or (os.path.isfile(marker) and os.path.getsize(marker))):
        return set()
    import subprocess

    # A hook inherits variables that name its own repository, which need not be this one.
    inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name[4:10] == "CONFIG"}
    # Reading an index runs the repository's file monitor, and in a partial clone may fetch by its commands.
    environment = inherited | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    command = ["git", "-C", str(top), "-c", "core.fsmonitor=", "ls-files", "-z"]
    try:
        listing = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, check=True
        )
    except subprocess.CalledProcessError as error:
        raise UnreadableError(os.fsdecode(error.stderr).partition("\n")[0].removeprefix("fatal: ")) from error
    except subprocess.TimeoutExpired as error:
        raise UnreadableError("it did not answer") from error
    except OSError as error:
        raise UnreadableError("it is not installed") from error
    names = set(os.fsdecode(listing.stdout).split("\0")[:-1])
    folders = {str(each) for folder in set(map(os.path.dirname, names)) for each in PurePath(folder, "_").parents}
    return {os.path.join(top, name) for name in names | folders}
