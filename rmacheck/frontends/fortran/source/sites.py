"""Finds the RMA calls in a file's text, without parsing it."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from rmacheck.api.spellings import RMA_CALL_NAME
from rmacheck.model.location import Location

_STRING_OR_COMMENT = r"""'[^'\n]*'|"[^"\n]*"|!.*|/\*.*?\*/"""
_FREE_NOISE = re.compile(_STRING_OR_COMMENT)
_FIXED_NOISE = re.compile(rf"^[cCdD*].*|^ {{5}}[^\s0]|{_STRING_OR_COMMENT}", re.MULTILINE)
_GAP = re.compile(r"[ \t]*\n {5}[^\s0][ \t]*|[ \t]+")
_GAPPED_NAME = re.compile(rf"(?i:call|subroutine|function)[ \t]+(\w++(?:(?:{_GAP.pattern})\w++)+)(?=[ \t]*\()")
_CALLED = re.compile(r"(?:\bcall[\s&]+|#\s*define\s+\w+\s+)\Z", re.IGNORECASE)
_DEFINED = re.compile(r"\b(?:subroutine|function|define)[\s&]+\Z|%\s*\Z", re.IGNORECASE)
_ARGUMENTS = re.compile(r"[ \t]*\(")
_MPI_NAME = re.compile(r"mpi_\w+")
_LOOK_BACK = 200
_is_rma = cache(RMA_CALL_NAME.fullmatch)


class CallSite(NamedTuple):
    name: str  # in lower case
    location: Location


def without_comments(text: str, is_fixed: bool) -> str:
    """The text with blanks in place of comments and strings."""
    if is_fixed:
        return _FIXED_NOISE.sub(_blanks, _GAPPED_NAME.sub(_closed_up, text))
    return _FREE_NOISE.sub(_blanks, text)


def _blanks(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _closed_up(match: re.Match[str]) -> str:
    """The name of a procedure in one piece, and then the gaps that were in it, so that lines keep their numbers."""
    if match.string[match.string.rfind("\n", 0, match.start()) + 1] not in " \t0123456789":
        return match[0]
    return match[0].removesuffix(match[1]) + _GAP.sub("", match[1]) + "".join(_GAP.findall(match[1]))


def find_call_sites(path: str, code: str) -> list[CallSite]:
    """`code` is in lower case, and has no comments."""
    sites = []
    line, counted = 1, 0
    for name in _MPI_NAME.finditer(code):
        start = name.start() - (2 if code.endswith("fo", 0, name.start()) else code.endswith("p", 0, name.start()))
        if not _is_rma(name[0]) or not (match := RMA_CALL_NAME.match(code, start)):
            continue
        before = code[max(0, start - _LOOK_BACK) : start]
        if _CALLED.search(before) or (_ARGUMENTS.match(code, match.end()) and not _DEFINED.search(before)):
            line, counted = line + code.count("\n", counted, start), start
            sites.append(CallSite(match[0].lower(), Location(path, line, start - code.rfind("\n", 0, start))))
    return sites
