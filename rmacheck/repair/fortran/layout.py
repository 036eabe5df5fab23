"""Edits statements where they are written, within the columns that their source form allows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.repair.text import StoredText, encoded

_FIXED_WIDTH, _FREE_WIDTH = 72, 132
_FIXED_ROOM = 66  # columns 7 to 72
_DEEPEST_INDENT = 24
_FIXED_START = re.compile(r"[ \d]{0,5}\t[1-9]?|[ \d]{5}.")
_FREE_START = re.compile(r"(?:\s*&)?")
_CODE = re.compile(r"""(?:[^!&'"]|'[^']*'|"[^"]*")*""")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[(),]""")


@dataclass(frozen=True, slots=True)
class Edit:
    """Replaces `statement.text[start:end]`, which begins and ends with no blank."""

    statement: Statement
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Addition:
    """A new statement beneath another."""

    statement: Statement
    text: str


@dataclass(frozen=True, slots=True)
class _Row:
    """A line in four parts."""

    index: int
    head: str  # a fixed-form label and continuation mark, or a leading `&`
    code: str
    rest: str  # a trailing `&`, and a comment
    margin: str  # what stands past column 72 of a card image


class Layout:
    def __init__(self, text: StoredText, is_fixed: bool) -> None:
        self._text, self._is_fixed = text, is_fixed
        # An `&` in column 73 makes a file valid in both source forms.
        self._is_in_both_forms = is_fixed and any(line[_FIXED_WIDTH:].rstrip() == "&" for line in text.lines)

    def allows(self, changes: Sequence[Edit | Addition]) -> bool:
        return self.apply(changes) is not None

    def apply(self, changes: Iterable[Edit | Addition]) -> dict[int, list[str]] | None:
        """The new lines by the index of the old, or None if the changes cannot be made safely."""
        cells: dict[_Row, list[str]] = {}
        added: dict[int, list[str]] = defaultdict(list)
        for change in changes:
            if (located := self._locate(change.statement)) is None:
                return None
            rows, places = located
            if isinstance(change, Addition):
                lines = self._new_statement(rows, change.text)
                if lines is None:
                    return None
                added[rows[-1].index] += lines
                continue
            covered = [places[index] for index in range(change.start, change.end) if index in places]
            for row, column in covered:
                # Blanks inside the old text go with it, and so do those after text that is deleted.
                keeps_blanks = change.text and (row, column) == covered[-1]
                end = column + 1 if keeps_blanks else len(row.code) - len(row.code[column + 1 :].lstrip())
                cells.setdefault(row, list(row.code))[column:end] = [""] * (end - column)
            row, column = covered[0]
            cells[row][column] = change.text
        changed = {index: [self._text.lines[index]] for index in added}
        for row, characters in cells.items():
            if (lines := self._folded(row, "".join(characters).rstrip())) is None:
                return None
            changed[row.index] = lines
        return {index: [*lines, *added[index]] for index, lines in changed.items()}

    def _locate(self, statement: Statement) -> tuple[list[_Row], dict[int, tuple[_Row, int]]] | None:
        """Its rows, and where each character of its text stands. None if a macro or a directive had a hand in it."""
        if any(line.path != self._text.path or line.macros for line in statement.lines):
            return None
        indices = range(statement.lines[0].number - 1, statement.lines[-1].number)
        wanted = [index for index, character in enumerate(statement.text) if not character.isspace()]
        squeezed = "".join(statement.text.split())
        for has_margin in (True, False) if self._is_fixed else (False,):
            rows = [row for index in indices if (row := self._row(index, has_margin))]
            written = [(row, at) for row in rows for at, character in enumerate(row.code) if not character.isspace()]
            code = "".join(row.code[at] for row, at in written)
            is_readable = not any(row.rest.lstrip()[:1] in ("'", '"') or "#" in row.code for row in rows)
            if is_readable and (code == squeezed if self._is_fixed else code.count(squeezed) == 1):
                return rows, dict(zip(wanted, written[code.index(squeezed) :], strict=False))
        return None

    def _row(self, index: int, has_margin: bool) -> _Row | None:
        line = self._text.lines[index]
        if not (head := (_FIXED_START if self._is_fixed else _FREE_START).match(line)):
            return None
        last = head.end() + _FIXED_ROOM if has_margin else len(line)
        code = "".join(_CODE.findall(line, head.end(), last)[:1]).rstrip()
        rest, margin = line[head.end() + len(code) : last], line[last:]
        if not margin.strip() or "!" in rest:
            rest, margin = rest + margin, ""
        return _Row(index, head[0], code, rest, margin) if code else None

    def lines_of(self, statement: str) -> list[str] | None:
        """For a new statement, given with the blanks that its line begins with."""
        start = _FIXED_START.match(statement) if self._is_fixed else None
        head = start[0] if start else " " * 6 * self._is_fixed
        return self._folded(_Row(0, head, "", "", ""), statement[start.end() :] if start else statement)

    def _new_statement(self, above: Sequence[_Row], text: str) -> list[str] | None:
        if any(";" in row.code for row in above):
            return None
        first = above[0]
        head = re.sub(r"\d", " ", first.head)
        return self._folded(_Row(first.index, head, "", "", ""), _indent(first.code) + text)

    def _folded(self, row: _Row, code: str) -> list[str] | None:
        """The row with new code, on continuation lines as far as that is too wide."""
        indent = _indent(code)[:_DEEPEST_INDENT] + ("" if row.head.endswith("&") else "    ")
        if self._is_fixed:
            pieces = _pieces(code, _FIXED_ROOM, indent)
            return pieces and self._cards(row, pieces)
        rest = " " + row.rest.lstrip() if row.rest.lstrip().startswith("&") else row.rest
        rest_fits = len(encoded(row.head + code + row.rest.partition("&")[0])) < _FREE_WIDTH
        if not (pieces := _pieces(code, _FREE_WIDTH - len(row.head) - len(" &"), indent)):
            return None
        pieces[0] = row.head + pieces[0]
        return [*(f"{piece} &" for piece in pieces[:-1]), pieces[-1] + (row.rest if rest_fits else rest)]

    def _cards(self, row: _Row, pieces: list[str]) -> list[str]:
        others = len(pieces) - 1
        margins = ["&"] * others + [row.margin] if self._is_in_both_forms else [row.margin] + [""] * others
        tails = [
            " " * (_FIXED_ROOM - len(encoded(piece))) + margin for piece, margin in zip(pieces, margins, strict=True)
        ]
        tails = [tail.rstrip() for tail in tails[:-1]] + [tails[-1].rstrip() or row.rest.rstrip()]
        return ["".join(parts) for parts in zip([row.head] + ["     &"] * others, pieces, tails, strict=True)]


def _pieces(code: str, room: int, indent: str) -> list[str] | None:
    """Breaks after the outermost commas. None if there is no code, or no place to break it."""
    pieces = [code]
    while len(encoded(last := pieces[-1])) > room:
        breaks = [(-depth, end) for depth, end in _commas(last) if len(encoded(last[:end])) <= room]
        if not breaks:
            return None
        end = max(breaks)[1]
        pieces[-1:] = [last[:end], indent + last[end:].lstrip()]
    return pieces if code else None


def _indent(code: str) -> str:
    return code[: len(code) - len(code.lstrip())]


def _commas(code: str) -> Iterator[tuple[int, int]]:
    """The depth in parentheses and the end of each comma that has code after it."""
    depth = 0
    for token in _TOKEN.finditer(code):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "," and code[token.end() :].strip():
            yield depth, token.end()
