"""What a format may use besides the report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rmacheck.report.text import Palette

SourceLines = Callable[[str], Sequence[str]]  # a file's lines by its path; none if it is not at hand


class Medium(NamedTuple):
    source_lines: SourceLines
    palette: Palette
    is_verbose: bool = False
