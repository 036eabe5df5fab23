"""A line of text that remembers where it was written."""

from __future__ import annotations

import os
import re
from functools import cache
from itertools import count, repeat
from typing import NamedTuple

from rmacheck.frontends.sources import plain_name

_FIXED_SUFFIXES = frozenset({".f", ".for", ".ftn", ".f77", ".fpp"})
_FREE_SUFFIXES = frozenset({".f90", ".f95", ".f03", ".f08", ".f18", ".fypp", ".cuf"})
# Code in the label field, or a declaration or call that starts in the first column.
_FREE_FORM_LINE = re.compile(r"^(?: {1,4}[a-z]|(?:module|program|subroutine|use|end)\b)", re.IGNORECASE | re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_C_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/", re.MULTILINE | re.DOTALL)


class Line(NamedTuple):
    text: str
    path: str
    number: int
    macros: tuple[tuple[str, int], ...] = ()  # the path and number of each line that defines a macro used here


def numbered(text: str, path: str) -> list[Line]:
    return list(map(Line._make, zip(text.split("\n"), repeat(path), count(1), repeat(()))))


def is_fixed_form(path: str, text: str) -> bool:
    """The suffix decides, as for a compiler, unless the text cannot be fixed form."""
    if _suffix(path) not in _FIXED_SUFFIXES:
        return False
    return not _FREE_FORM_LINE.search(_C_COMMENT.sub("", _DIRECTIVE.sub("", text)))


@cache
def is_fragment(path: str) -> bool:
    """A file such as `body.inc`, which means nothing but where it is included."""
    return _suffix(path) not in _FIXED_SUFFIXES | _FREE_SUFFIXES


def _suffix(path: str) -> str:
    return os.path.splitext(plain_name(path))[1].lower()
