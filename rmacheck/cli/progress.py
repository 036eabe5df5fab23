"""A line that shows how far long work has come, on a terminal only."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

_QUIET_SECONDS = 1.0  # work that is done by then shows nothing
_SECONDS_BETWEEN_UPDATES = 0.1
_ERASE = "\r\x1b[K"


class Progress:
    """In a `with` block, call it with the work done and the work in all. The line is erased at the block's end."""

    def __init__(self, stream: TextIO | None, doing: str, unit: str, clock: Callable[[], float] = time.monotonic):
        self._terminal = stream if stream and stream.isatty() and os.environ.get("TERM") != "dumb" else None
        self._doing = doing
        self._unit = unit
        self._clock = clock
        self._next_update = clock() + _QUIET_SECONDS
        self._is_shown = False

    def __call__(self, done: int, total: int) -> None:
        if self._terminal and self._clock() >= self._next_update:
            self._next_update = self._clock() + _SECONDS_BETWEEN_UPDATES
            self._is_shown = True
            self._write(f"{self._doing}: {done:,} of {total:,} {self._unit}")

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            self._write("")

    def _write(self, text: str) -> None:
        assert self._terminal
        with suppress(OSError):  # a terminal that has gone must not cost the report
            self._terminal.write(_ERASE + text)
            self._terminal.flush()
