"""Joins lines into statements, with fparser's reader."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from fparser.common.readfortran import (
    Comment,
    FortranReaderError,
    FortranStringReader,
    extract_construct_name,
    extract_label,
)
from fparser.common.sourceinfo import FortranFormat

from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.fortran.syntax.text import split
from rmacheck.model.location import Location

OPENMP = "openmp_directive"  # takes the place of `!$omp`, so that the reader joins a directive like a statement

# It has no label, construct name, continuation or semicolon, and no blank but the plain one.
_PLAIN = re.compile(
    r"""[ \t]*+(?!\w+ *:(?!:))([a-zA-Z](?:[^!&;'"\t\xa0]++|'[^'\\\t\xa0]*+'|"[^"\\\t\xa0]*+")*+)(?:!.*)?"""
)
_FREE_SENTINEL = re.compile(r"\s*!\$(omp\b|(?=[\s&]))", re.IGNORECASE)
_FIXED_SENTINEL = re.compile(r"[!c*]\$(omp|(?=[ \d]{3}))", re.IGNORECASE)
_TAB_FORMAT = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_SEQUENCE_NUMBER = re.compile(r"[A-Za-z ]{0,7}\d[\d ]*")
_STATEMENT_START = re.compile(r"\s*(?:\d+\s+)?")
_LAST_COLUMN = 72

logging.getLogger("fparser").setLevel(logging.CRITICAL + 1)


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
    if is_fixed:
        lines = [line for line in lines if line.text.strip()]
        yield from (statement for _, statement in _joined(lines, [_fixed(line.text) for line in lines], is_fixed))
        return
    # Most lines are a statement as they stand, and the reader is slow.
    lines = [line for line in lines if (text := line.text.lstrip()) and (text[0] != "!" or text[1:2] == "$")]
    found, others, texts, is_continued = [], [], [], False
    for at, text in enumerate(_free(lines)):
        if not is_continued and (plain := _PLAIN.fullmatch(text)):
            found.append((at, Statement(plain[1].rstrip(), [lines[at]])))
        else:
            others.append(at)
            texts.append(text)
            is_continued = "&" in text or "\\" in text or (is_continued and text.lstrip()[:1] in ("", "!"))
    found += ((others[at], each) for at, each in _joined([lines[at] for at in others], texts, is_fixed))
    yield from map(itemgetter(1), sorted(found, key=itemgetter(0)))


def _joined(lines: list[Line], texts: list[str], is_fixed: bool) -> Iterator[tuple[int, Statement]]:
    """Each statement with the position of its first line."""
    reader = FortranStringReader("\n".join(texts), include_dirs=[], ignore_comments=True)
    reader.set_format(FortranFormat(not is_fixed, False))
    reader.exit_on_error = False
    reader.format_message = lambda *_, **__: ""  # its warnings are not shown, and some fail at the end of a file
    for item in _items(reader):
        if item is None:
            at = min(reader.linecount, len(lines)) - 1
            yield at, Statement("?", [lines[at]])  # which will not be understood
            continue
        text, label, name = getattr(item, "line", ""), getattr(item, "label", None), getattr(item, "name", None)
        spanned = lines[(at := item.span[0] - 1) : item.span[1]]
        for position, part in enumerate(split(text, ";")):
            if position:
                label, part = extract_label(part)
                name, part = extract_construct_name(part)
            if part:
                yield at, Statement(part, spanned, label, (name or "").lower())


def _items(reader: FortranStringReader) -> Iterator[Any]:
    """None for a line that the reader rejects. Iterating over it would split at semicolons too, at half the speed."""
    while True:
        try:
            item = reader.get_source_item()
        except (FortranReaderError, ValueError):
            yield None
            continue
        if item is None:
            return
        if not isinstance(item, Comment):  # it gives some although it is told to ignore them
            yield item


def _free(lines: list[Line]) -> Iterator[str]:
    is_continued = False
    for line in lines:
        if "!$" not in line.text or not (sentinel := _FREE_SENTINEL.match(line.text)):
            yield line.text
            continue
        rest = line.text[sentinel.end() :]
        yield f"{OPENMP} {rest}" if sentinel[1] and not is_continued else rest
        is_continued = bool(sentinel[1]) and rest.partition("!")[0].rstrip().endswith("&")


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
