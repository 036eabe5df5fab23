"""Writing to standard output and standard error."""

from __future__ import annotations

import os
from typing import TextIO

from rmacheck.model.errors import RmacheckError
from rmacheck.report.text import Palette


def palette_for(stream: TextIO) -> Palette:
    return Palette(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def write(stream: TextIO, text: str | bytes) -> None:
    """Write text in the stream's own encoding. A reader that has left, as `head` does, is no error."""
    try:
        if isinstance(text, bytes):
            stream.buffer.write(text)
        else:
            stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
        stream.flush()
    except OSError as error:
        # Python flushes the stream again on exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise RmacheckError(f"cannot write the output: {error.strerror}") from error
