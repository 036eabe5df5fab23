"""Joins lines into statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.fortran.syntax.text import ASSIGNMENT, TYPE_SPEC, Form, split
from rmacheck.model.location import Location

OPENMP = "openmp_directive"  # takes the place of `!$omp`, so that a directive is joined like a statement

_CODE = re.compile(r"""(?:[^!'"]++|'[^']*'|"[^"]*")*+""")
_HEAD = re.compile(r"(?:(\d{1,5})\s*)?(?:([a-zA-Z]\w*)\s*:(?!:)\s*)?")
_FREE_SENTINEL = re.compile(r"\s*!\$(omp\b|(?=[\s&]))", re.IGNORECASE)
_FIXED_SENTINEL = re.compile(r"[!c*]\$(omp|(?=[ \d]{3}))", re.IGNORECASE)
_TAB_FORMAT = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_SEQUENCE_NUMBER = re.compile(r"[A-Za-z ]{0,7}\d[\d ]*")
_STATEMENT_START = re.compile(r"\s*(?:\d+\s+)?")
_LAST_COLUMN = 72

_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?<=\w)\s+(?=\w)""")
_GUARDED = Form(r"((?:if|where|forall) \(~*\))(.+)")
_KEYWORDS = (
    rf"(?:(?:{TYPE_SPEC}|recursive|pure|impure|elemental|module) )*(?:function(?= [\w\s]+\()|subroutine)|{TYPE_SPEC}|"
    r"module procedure|end (?:program|module|subroutine|function|interface|type|block data|if|do|select|where)?|do \d*|"
    r"call|else|use|implicit|program|module|block data|entry|(?:abstract )?interface|type|data|print|read|exit|cycle|"
    r"(?:error )?stop|return|pause|rewind|backspace|flush|sync|public|private|procedure|final|import"
)
_AS_WRITTEN, _RUN_TOGETHER = Form(rf"({_KEYWORDS})\b(.*)"), Form(rf"({_KEYWORDS})(.*)")


@dataclass(slots=True, eq=False)
class Statement:
    text: str
    lines: list[Line]
    label: int | None = None
    construct_name: str = ""

    @property
    def location(self) -> Location:
        first = self.lines[0]
        indent = _STATEMENT_START.match(first.text)
        return Location(first.path, first.number, indent.end() + 1 if indent else 1)


def read_statements(lines: list[Line], is_fixed: bool) -> Iterator[Statement]:
    for text, spanned in _fixed_form(lines) if is_fixed else _free_form(lines):
        for part in split(text, ";"):
            label, name = None, ""
            if (":" in part or part[:1].isdigit()) and (head := _HEAD.match(part)):
                part, label, name = part[head.end() :], int(head[1]) if head[1] else None, (head[2] or "").lower()
            if part:
                yield Statement(_without_gaps(part) if is_fixed else part, spanned, label, name)


def _uncommented(text: str, quote: str) -> tuple[str, str]:
    """With the quote of a string that goes on in the next line. `quote` is that of the line before."""
    if "!" not in text and "'" not in text and '"' not in text:
        return text, quote
    code = _CODE.match(quote + text)
    end = code.end() if code else 0
    following = (quote + text)[end : end + 1]
    return (text[: end - len(quote)], "") if following == "!" else (text, following)


def _free_form(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    pieces: list[str] = []
    spanned: list[Line] = []
    quote = ""
    for line in lines:
        text = line.text.lstrip()
        if text[:1] in "!":
            if text[1:2] != "$" or not (sentinel := _FREE_SENTINEL.match(text)):
                continue
            text = f"{OPENMP} " * bool(sentinel[1] and not pieces) + text[sentinel.end() :].lstrip()
        if pieces:
            text = text[1:] if text[:1] == "&" else f" {text}"
        text, quote = _uncommented(text, quote)
        spanned.append(line)
        if (text := text.rstrip()).endswith("&"):
            pieces.append(text[:-1])
        else:
            yield "".join(pieces) + text, spanned
            pieces, spanned, quote = [], [], ""
    yield "".join(pieces), spanned


def _fixed_form(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    pieces: list[str] = []
    spanned: list[Line] = []
    quote = ""
    for line in lines:
        text = _fixed(line.text)
        is_continuation = not text[:5].strip() and text[5:6] not in " 0"
        if text[:1] in "cC*" or (text.lstrip()[:1] in "!" and not is_continuation):
            continue
        if not is_continuation:
            yield "".join(pieces), spanned
            label = "".join(text[:5].split())
            is_aligned = not label or label.isdecimal()
            pieces, spanned, quote, text = [label] * is_aligned, [], "", text if is_aligned else f"      {text}"
        code, following = _uncommented(text[6:], quote)
        pieces.append(code if quote else f" {code.strip()}")
        spanned.append(line)
        quote = following
    yield "".join(pieces), spanned


def _without_gaps(text: str) -> str:
    """Blanks mean nothing in fixed form. One is kept after the keywords, and none within names and numbers."""
    if text.startswith(OPENMP):
        return text
    if ASSIGNMENT(joined := _closed_up(text)):
        return joined
    if guarded := _GUARDED(text):
        return f"{_closed_up(guarded[1])} {_without_gaps(guarded[2])}"
    parts = _AS_WRITTEN(text) or _RUN_TOGETHER(joined)
    return f"{parts[1]} {_closed_up(parts[2])}".rstrip() if parts else joined


def _closed_up(text: str) -> str:
    return _GAP.sub(r"\1", text)


def _fixed(text: str) -> str:
    if sentinel := _FIXED_SENTINEL.match(text):
        is_start = sentinel[1] and text[5:6] in " 0"
        text = f"      {OPENMP} {text[6:]}" if is_start else " " * sentinel.end() + text[sentinel.end() :]
    if text[:1] in "dD":
        return ""
    if tab := _TAB_FORMAT.match(text):
        return f"{tab[1]:5}{tab[2] or ' '}{text[tab.end() :]}"
    if len(text) <= 80 and (_SEQUENCE_NUMBER.fullmatch(text, _LAST_COLUMN) or text[_LAST_COLUMN:].strip() == "&"):
        return text[:_LAST_COLUMN]
    return text
