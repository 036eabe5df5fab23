"""Shows repairs as a patch."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from typing import TextIO

from rmacheck.cli.terminal import palette_for, write
from rmacheck.repair.text import Repair
from rmacheck.report.text import Colour, printable

_COLOURS = {"+": Colour.GREEN, "-": Colour.RED, "@": Colour.BLUE}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\]')


def show_patch(repairs: Sequence[Repair], stream: TextIO) -> None:
    """Byte for byte, as `git apply` and `patch -p1` need it, unless a terminal would obey those bytes."""
    lines = [line.encode("latin-1") for repair in repairs for line in _patch(repair)]
    if not stream.isatty():
        write(stream, b"".join(lines))
        return
    palette = palette_for(stream)
    for line in lines:
        text = printable(line.decode("utf-8", "surrogateescape").rstrip("\r\n").expandtabs())
        write(stream, (palette.paint(text, _COLOURS[text[0]]) if text[:1] in _COLOURS else text) + "\n")


def _patch(repair: Repair) -> Iterator[str]:
    """In Latin-1, where a character is a byte."""
    before, after = (_LINE.findall(content.decode("latin-1")) for content in (repair.before, repair.after))
    name = os.fsencode(os.path.relpath(repair.path)).decode("latin-1")
    for line in difflib.unified_diff(before, after, _quoted(f"a/{name}"), _quoted(f"b/{name}")):
        yield from [line] if line.endswith("\n") else [line + "\n", "\\ No newline at end of file\n"]


def _quoted(name: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\{ord(match[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
