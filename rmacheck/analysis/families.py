"""Window families: the names that a handle can flow through, and whether it can go anywhere else.

Variables and fields count by name, as in a field-based analysis of Steensgaard's. The search reads the code's text,
because most files that name a handle need not be lowered for anything else; a use that it does not understand opens
the family.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rmacheck.api.mpi4py import METHODS
from rmacheck.api.spellings import find_call

_NAME = re.compile(r"[A-Za-z_]\w*")
_SUBSCRIPT = re.compile(r"(?<=\w)\s*(?:\[[^][]*\]|\([^()]*\))")
_BEFORE_BRACKET = re.compile(r"(\w+)\s*\Z")
_CONDITIONS = frozenset(
    {"if", "elif", "elseif", "while", "assert", "sizeof", "allocated", "associated", "not", "and", "or"}
)
_HARMLESS = frozenset(
    {"allocate", "deallocate", "free", "size", "printf", "fprintf"}
)  # of a handle, or an array of them
_COMPARISON = r"(?:[=!/]=|\.(?:eq|ne)\.|\bis\b)"
_COMPARED = re.compile(rf"(?:\s*(?:\[[^]]*\]|\([^)]*\)))*\s*{_COMPARISON}"), re.compile(rf"{_COMPARISON}[\s\w.%>*-]*\Z")
_ASSIGNED = re.compile(r"(?:\s*(?:\[[^]]*\]|\([^)]*\)|:[\w\s.|[\]]+))*\s*=(?![=>])")
_COPY = re.compile(r"(.*?[^=!<>/])=>?(?!=)[\s\w.%>*&()[\]-]*\Z", re.DOTALL)
_DECLARATION = re.compile(
    r"\s*(?:(?:public|private|protected)\s*:\s*)?(?!return\b|yield\b|with\b)\w+(?:\s*\([^()]*\)|<[^;]*>)?(?:[\s*&:]+|\s*,(?=.*:))(?:[\w\s,*&:()[\]=<>]*[\s,*&:])?\Z"
)
_METHOD = re.compile(r"\s*\.\s*(\w+)\s*\(")
_SELECTOR = r"""(?:[.%'"]|->)\s*"""  # a quote, as for Python's `getattr`
_LOOK_BACK = 2000


class Code(NamedTuple):
    text: str  # without comments, and with `;` after each statement
    has_implicit_owner: bool = False  # a bare name may be a field, as in a method of C++


class Family(NamedTuple):
    names: frozenset[str]  # of variables, and after a dot of fields
    is_kept: bool  # no handle of it is freed, returned, or given to anything but MPI


def name_of(expression: str) -> str:
    """The variable or field that an expression such as `&grid->windows[i]` ends in."""
    while (shorter := _SUBSCRIPT.sub("", expression)) != expression:
        expression = shorter
    return next(reversed(_NAME.findall(expression)), "")


def family_of(handle: str, codes: Callable[[str], Iterable[Code]]) -> Family:
    """For a handle as it is written. `codes` gives the files that may hold a word."""
    keys = [_key(handle)]
    for key in filter(None, keys):
        name = key.lstrip(".")
        for code, has_implicit_owner in codes(name):
            selector = _SELECTOR if key != name and not has_implicit_owner else r"(?<!\w)"
            for match in re.finditer(rf"{selector}({re.escape(name)})(?!\w)", code, re.IGNORECASE):
                copy = _use(code, match.start(1), match.end())
                if copy is None:
                    return Family(frozenset(keys), False)
                if copy and copy not in keys:
                    keys.append(copy)
    return Family(frozenset(keys), bool(keys[0]))


def is_field(expression: str) -> bool:
    return bool(name := name_of(expression)) and re.search(rf"{_SELECTOR}{name}\b", expression) is not None


def _key(expression: str) -> str:
    return "." * is_field(expression) + name_of(expression)


def _use(code: str, start: int, end: int) -> str | None:
    """The name that this mention copies the handle to. Empty if it does no harm, and None if it may."""
    before = re.split(r"[;{}]", code[max(start - _LOOK_BACK, 0) : start])[-1]
    if (method := _METHOD.match(code, end)) and method[1] in METHODS["Win"]:
        return None if method[1] == "Free" else ""
    if _COMPARED[0].match(code, end) or _COMPARED[1].search(before):
        return ""
    callee = _enclosing_call(before)
    if callee is not None:
        if found := find_call(callee, ignore_case=True):
            return None if found.spec.name == "Win_free" or not found.spec.is_rma else ""
        return "" if callee.lower() in _CONDITIONS | _HARMLESS else None
    if _ASSIGNED.match(code, end):
        return ""
    if copy := _COPY.match(before):
        return _key(copy[1]) or None
    is_tested = before.split()[:1] in (["if"], ["elif"], ["while"], ["del"])
    return "" if is_tested or (_DECLARATION.match(before) and not re.search(r"\bfunction\s+\Z", before)) else None


def _enclosing_call(before: str) -> str | None:
    """The name before the innermost bracket that is still open; empty for a list or the like."""
    depth = 0
    for at in range(len(before) - 1, -1, -1):
        depth += (before[at] in ")]") - (before[at] in "([")
        if depth < 0:
            if name := _BEFORE_BRACKET.search(before, max(at - _LOOK_BACK // 10, 0), at):
                return name[1]
            if before[at] == "[" or before[:at].rstrip().endswith("="):
                return ""
            depth = 0  # it only groups
    return None
