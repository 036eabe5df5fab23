"""Joins lines into statements, with fparser's reader."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fparser.common.readfortran import FortranReaderError, FortranStringReader, extract_construct_name, extract_label
from fparser.common.sourceinfo import FortranFormat

from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.fortran.syntax.text import split
from rmacheck.model.location import Location

OPENMP = "openmp_directive"  # takes the place of `!$omp`, so that the reader joins a directive like a statement

_FREE_COMMENT = re.compile(r"\s*!(?!\$)")
_FREE_SENTINEL = re.compile(r"\s*!\$(omp\b|(?=[\s&]))", re.IGNORECASE)
_FIXED_SENTINEL = re.compile(r"[!c*]\$(omp|(?=[ \d]{3}))", re.IGNORECASE)
_TAB_FORMAT = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_SEQUENCE_NUMBER = re.compile(r"[A-Za-z ]{0,7}\d[\d ]*")
_STATEMENT_START = re.compile(r"\s*(?:\d+\s+)?")
_LAST_COLUMN = 72

logging.getLogger("fparser").setLevel(logging.CRITICAL + 1)


@dataclass(frozen=True, slots=True, eq=False)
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
    lines = [line for line in lines if line.text.strip()]
    lines = lines if is_fixed else [line for line in lines if not _FREE_COMMENT.match(line.text)]
    texts = [_fixed(line.text) for line in lines] if is_fixed else list(_free(lines))
    reader = FortranStringReader("\n".join(texts), include_dirs=[], ignore_comments=True)
    reader.set_format(FortranFormat(not is_fixed, False))
    reader.exit_on_error = False
    reader.format_message = lambda *_, **__: ""  # its warnings are not shown, and some fail at the end of a file
    for item in _items(reader):
        if item is None:
            yield Statement("?", [lines[min(reader.linecount, len(lines)) - 1]])  # which will not be understood
            continue
        text, label, name = getattr(item, "line", ""), getattr(item, "label", None), getattr(item, "name", None)
        spanned = lines[item.span[0] - 1 : item.span[1]]
        for position, part in enumerate(split(text, ";") if ";" in text else [text.strip()]):
            if position:
                label, part = extract_label(part)
                name, part = extract_construct_name(part)
            if part:
                yield Statement(part, spanned, label, (name or "").lower())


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
        yield item


def _free(lines: list[Line]) -> Iterator[str]:
    is_continued = False
    for line in lines:
        if not (sentinel := _FREE_SENTINEL.match(line.text)):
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
