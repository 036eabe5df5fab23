"""Writes the edits of a tried repair into a file's text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.frontends.fortran.source.lines import is_fixed_form
from rmacheck.frontends.spans import Span, Structure, line_starts
from rmacheck.model.edits import Action, Edit
from rmacheck.model.location import Location
from rmacheck.repair.fortran.layout import Layout
from rmacheck.repair.text import StoredText

_MOST_WAYS = 3  # each costs a scan
_UNREADABLE = re.compile("[\ud800-\udfff]")
_BOUND_TO_NEXT = re.compile(r"\s*(?:#\s*pragma\b|[!c*]\$(?!omp\s*end|acc\s*end))", re.IGNORECASE)
_BOUND_TO_LAST = re.compile(r"\s*[!c*]\$(?:omp|acc)\s*end", re.IGNORECASE)
_FLUSH = re.compile(rf"\s*(?:(?:call\s+)?{BEFORE_MPI}MPI_Win_flush\w*\s*\([^()]*\);?\s*)?", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(?://.*|/\*(?:(?!\*/).)*\*/\s*|[!#].*)?")


class _Patch(NamedTuple):
    start: int
    end: int
    text: str


class Writer:
    def __init__(self, stored: StoredText, language: str, structure: type[Structure]) -> None:
        self._stored, self._language = stored, language
        self._text = "\n".join(stored.lines) + "\n"
        self._structure = structure(stored.path, _UNREADABLE.sub("?", self._text))
        self._starts = line_starts(self._text)
        self._is_fixed_form = is_fixed_form(stored.path, self._text)

    def ways(self, edits: Sequence[Edit]) -> Iterator[bytes]:
        """What the file may become, from the innermost statements outwards."""
        choices = [list(filter(None, (self._patches(edit, span) for span in self._spans(edit)))) for edit in edits]
        for level in range(min(max(map(len, choices)), _MOST_WAYS) if all(choices) else 0):
            patches = [patch for each in choices for patch in each[min(level, len(each) - 1)]]
            text = self._text
            # Two edits of one statement put the same braces around it.
            for start, end, new in sorted(dict.fromkeys(patches), key=lambda patch: patch[:2])[::-1]:
                text = text[:start] + new + text[end:]
            yield self._stored.with_lines(text.split("\n")[:-1])

    def _around(self, location: Location) -> Sequence[Span]:
        return self._structure.around(location.line, location.column) if location.path == self._stored.path else ()

    def _spans(self, edit: Edit) -> list[Span]:
        spans = list(self._around(edit.location))
        if edit.action in (Action.REPLACE, Action.REMOVE, Action.INSTEAD):
            return spans[:1]
        shared = self._around(edit.other) if edit.other else ()
        spans = spans[:1] + [span for span in spans[1:] if span not in shared]
        loops = [span for span in reversed(spans) if span.is_loop] if edit.leaves_loops else []
        return list(dict.fromkeys([*loops, *spans]))

    def _patches(self, edit: Edit, span: Span) -> list[_Patch]:
        if edit.action is Action.REPLACE:
            return self._replaced(span, *edit.texts)
        if edit.action in (Action.REMOVE, Action.INSTEAD):
            is_plain = re.match(rf"(?i)[\w.\[\]\s]*\b{edit.texts[0]}\s*\(", self._text[span.start : span.end])
            new, lines = self._lines(span, edit.texts[1:]), self._own_lines(span)
            is_written = new or edit.action is Action.REMOVE
            return [_Patch(*lines, new and f"{new}\n")] if is_plain and lines and is_written else []
        if edit.action is Action.MOVE:
            return self._swapped(span, edit.other)
        return self._inserted(span, edit.texts, edit.action is Action.AFTER)

    def _replaced(self, span: Span, old: str, new: str) -> list[_Patch]:
        words = r"[\s&]*".join(map(re.escape, re.findall(r"\w+|\S", old)))
        pattern = re.compile(rf"(?<![\w.]){words}(?=\s*[,)&])", re.IGNORECASE if self._language == "Fortran" else 0)
        found = list(pattern.finditer(self._text, span.start, span.end))
        if len(found) != 1:
            return []
        start, end = found[0].span()
        width = len((self._before(start) + new + self._after(end)).partition("!")[0].rstrip())
        room = 72 if self._is_fixed_form else 132
        return [_Patch(start, end, new)] if self._language != "Fortran" or width <= room else []

    def _swapped(self, span: Span, other: Location | None) -> list[_Patch]:
        """It passes only its partner and flushes, since nothing is known of what other statements compute."""
        partner = next(iter(self._around(other) if other else ()), None)
        own, theirs = self._own_lines(span), partner and self._own_lines(partner)
        if not (partner and own and theirs) or self._indent(span) != self._indent(partner):
            return []
        (_, gap), (resumed, _) = sorted((own, theirs))
        if resumed < gap or not all(map(_FLUSH.fullmatch, self._text[gap:resumed].split("\n"))):
            return []
        goal = theirs[1] if own < theirs else theirs[0]
        return [_Patch(*own, ""), _Patch(goal, goal, self._text[own[0] : own[1]])]

    def _inserted(self, span: Span, calls: Sequence[str], is_after: bool) -> list[_Patch]:
        before, after = self._before(span.start), self._after(span.end)
        if is_after and _BOUND_TO_LAST.match(self._text, span.end + len(after)):
            return []
        if not is_after and _BOUND_TO_NEXT.match(self._text[: span.start - len(before)].rstrip().rpartition("\n")[2]):
            return []
        if before.strip() or not _COMMENT.fullmatch(after):  # only C has statements that share a line
            inline = " ".join(f"{call};" for call in calls)
            added = (
                _Patch(span.end, span.end, f" {inline}") if is_after else _Patch(span.start, span.start, f"{inline} ")
            )
            if span.head_end is None:
                return [added]
            return [
                _Patch(span.head_end, span.head_end, " {"),
                added,
                _Patch(span.end, span.end + len(after), f" }}{after}"),
            ]
        if not (lines := self._lines(span, calls)):
            return []
        start, end = span.start - len(before), span.end + len(after)
        added = _Patch(end, end, f"\n{lines}") if is_after else _Patch(start, start, f"{lines}\n")
        if span.head_end is None:
            return [added]
        margin = re.match(r"\s*", self._before(span.head_end))
        closing = _Patch(end, end + 1, f"\n{margin[0] if margin else ''}}}\n")
        return [_Patch(span.head_end, span.head_end, " {"), added, closing]

    def _lines(self, span: Span, calls: Sequence[str]) -> str:
        indent = self._indent(span)
        if self._language != "Fortran":
            return "\n".join(indent + call + ";" * (self._language == "C") for call in calls)
        layout = Layout(self._stored, self._is_fixed_form)
        is_upper = self._text.count("CALL ") > self._text.count("call ")
        statements = (f"CALL {call.upper()}" if is_upper else f"call {call}" for call in calls)
        folded = [layout.lines_of(indent + statement) for statement in statements]
        return "\n".join(line for lines in folded for line in lines or ()) if all(folded) else ""

    def _own_lines(self, span: Span) -> tuple[int, int] | None:
        """None if they hold other code too, or the statement is all of a branch."""
        before, after = self._before(span.start), self._after(span.end)
        is_alone = not before.strip() and _COMMENT.fullmatch(after) and span.head_end is None
        return (span.start - len(before), span.end + len(after) + 1) if is_alone else None

    def _indent(self, span: Span) -> str:
        line = self._before(span.start) + self._after(span.start)
        return line[: len(line) - len(line.lstrip())]

    def _before(self, offset: int) -> str:
        return self._text[self._text.rfind("\n", 0, offset) + 1 : offset]

    def _after(self, offset: int) -> str:
        return self._text[offset : self._text.index("\n", offset)]
