"""Cuts a file's text into its declarations, without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.frontends.c.text import NAME

_PUNCTUATION = re.compile(r"[{};]")
_TRANSPARENT = re.compile(r'(?:\bnamespace\b[\w\s:]*|\bextern\s*"\s*"\s*)$')
CLASS = re.compile(r"\b(?:class|struct|union)\s+(?:\w+\s+)*?(\w+)\s*(?:<[^{]*>\s*)?(?:final\s*)?(?::(?!:)[^{]*)?$")
_TEMPLATE_ARGUMENTS = r"<(?:[^(){};<>]|<(?:[^(){};<>]|<[^(){};<>]*>)*>)*>"
_FUNCTION = re.compile(rf"(?:\b(\w+)\s*(?:{_TEMPLATE_ARGUMENTS}\s*)?::\s*~?)?\b(\w+)\s*(?:(?<=operator)[^(]+)?\(")
INITIALIZER_LIST = re.compile(r"\)[\w\s]*:(?!:)")
_BRACED_MEMBER = re.compile(r"\{(?:[^{};]|\{[^{};]*\})*\}(?=\s*[,{])")
_NOT_FUNCTIONS = frozenset(NAME.findall("__attribute__ decltype for if noexcept requires sizeof template throw void"))
TYPE_WORD = re.compile(
    r"const|constexpr|volatile|struct|enum|(?:un)?signed|char|short|int|long|float|double|bool|std|\w+_t|MPI_[A-Z][a-z]+"
)


def top_level(code: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Where each declaration outside functions and classes starts, where its braced body does, and where that ends."""
    # Where both sides of an `#if` open a brace, only the layout shows the end of a function.
    trusts_layout = code.count("{", start, end) != code.count("}", start, end)
    opened = depth = resumes = 0
    for match in _PUNCTUATION.finditer(code, start, end):
        at = match.start()
        if at < resumes:
            continue
        if (
            not depth
            and match[0] == "{"
            and (member := _BRACED_MEMBER.match(code, at))
            and INITIALIZER_LIST.search(code, start, at)
        ):
            resumes = member.end()
        elif depth:
            depth += (match[0] == "{") - (match[0] == "}")
            if depth == 0 or (trusts_layout and code[at - 1 : at + 1] == "\n}"):
                yield start, opened, at
                start, depth = at + 1, 0
        elif match[0] == "{" and not _TRANSPARENT.search(code, start, at):
            opened, depth = at, 1
        else:
            if match[0] == ";":
                yield start, at, at
            start = at + 1


def heads_and_bodies(code: str) -> Iterator[tuple[str, str]]:
    return ((code[start:opened], code[opened:end]) for start, opened, end in top_level(code, 0, len(code)))


def function_names(declarator: str) -> list[tuple[str, str]]:
    """Each name that may be the function's, after that of its class."""
    pairs = (pair for pair in _FUNCTION.findall(declarator) if pair[1] not in _NOT_FUNCTIONS)
    return [pair for pair in pairs if not TYPE_WORD.fullmatch(pair[1]) or pair[1].endswith("_t")]
