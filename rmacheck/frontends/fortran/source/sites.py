"""Finds the RMA calls in a file's text, without parsing it."""

from __future__ import annotations

import re
from typing import NamedTuple

from rmacheck.api.spellings import RMA_CALL_NAME
from rmacheck.model.location import Location

_STRING_OR_COMMENT = r"""'[^'\n]*'|"[^"\n]*"|!.*|/\*.*?\*/"""
_FREE_NOISE = re.compile(_STRING_OR_COMMENT)
_FIXED_NOISE = re.compile(rf"^[cCdD*].*|^ {{5}}[^\s0]|{_STRING_OR_COMMENT}", re.MULTILINE)
_CALLED = re.compile(r"(?:\bcall[\s&]+|#\s*define\s+\w+\s+)\Z", re.IGNORECASE)
_DEFINED = re.compile(r"\b(?:subroutine|function|define)[\s&]+\Z|%\s*\Z", re.IGNORECASE)
_ARGUMENTS = re.compile(r"[ \t]*\(")
_MPI_NAME = re.compile(r"mpi_\w+")
_LOOK_BACK = 200


class CallSite(NamedTuple):
    name: str  # in lower case
    location: Location


def without_comments(text: str, is_fixed: bool) -> str:
    """The text with blanks in place of comments and strings."""
    return (_FIXED_NOISE if is_fixed else _FREE_NOISE).sub(lambda match: " " * len(match[0]), text)


def find_call_sites(path: str, text: str, is_fixed: bool) -> list[CallSite]:
    if not any(RMA_CALL_NAME.fullmatch(name) for name in set(_MPI_NAME.findall(text.lower()))):
        return []
    code = without_comments(text, is_fixed)
    sites = []
    line, counted = 1, 0
    for match in RMA_CALL_NAME.finditer(code):
        start = match.start()
        before = code[max(0, start - _LOOK_BACK) : start]
        if _CALLED.search(before) or (_ARGUMENTS.match(code, match.end()) and not _DEFINED.search(before)):
            line, counted = line + code.count("\n", counted, start), start
            sites.append(CallSite(match[0].lower(), Location(path, line, start - code.rfind("\n", 0, start))))
    return sites
