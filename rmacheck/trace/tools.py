"""Runs the compilers and binutils that build the tracer's own parts."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from rmacheck.model.errors import RmacheckError


def run_tool(command: Sequence[str], failure: str, *, folder: str | None = None, given: str = "") -> str:
    """Its output for the `given` input. `failure` ends the error's message, with `{}` for the tool's own words."""
    try:
        done = subprocess.run(command, cwd=folder, input=given, capture_output=True, errors="replace", check=False)
    except OSError as error:
        raise RmacheckError(f"cannot run `{command[0]}`: {error.strerror}") from error
    if done.returncode:
        lines = [line.strip() for line in done.stderr.splitlines() if line.strip("- ")] or [f"status {done.returncode}"]
        reason = next((line for line in lines if "error" in line), lines[0])
        raise RmacheckError(f"`{command[0]}` {failure.format(reason)}")
    return done.stdout
