"""The source lines of one finding, as HTML."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rmacheck.model.findings import Finding
from rmacheck.model.location import Location
from rmacheck.report.excerpt import marked_span, shortened
from rmacheck.report.markup import Element, element
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import shown_path, shown_place

_CONTEXT_LINES = 2
_LONGEST_HOLE = 3  # shorter holes between shown lines are filled


def prose(text: str) -> Iterator[Element | str]:
    """A message, with what it quotes set as code."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return (element("code", part) if index % 2 else part for index, part in enumerate(parts))


class Listing:
    """Shows the lines that the finding names, with some context, and those that its timeline names."""

    def __init__(self, finding: Finding, source_lines: SourceLines, identifier: str) -> None:
        self._source_lines, self._identifier = source_lines, identifier
        self._marks = [
            (finding.location, "fault", finding.label),
            *(
                (
                    note.location,
                    "counterpart" if (index, note.location) == (0, finding.counterpart) else "related",
                    note.message,
                )
                for index, note in enumerate(finding.related)
            ),
        ]
        self._shown: dict[str, set[int]] = defaultdict(set)
        for location, _, _ in self._marks:
            self._show(location, _CONTEXT_LINES)
        for step in finding.witness.steps if finding.witness else ():
            if step.kind != "end":
                self._show(step.location, 0)

    def _show(self, location: Location, context: int) -> None:
        count = len(self._source_lines(location.path))
        if 0 < location.line <= count:
            first, last = max(location.line - context, 1), min(location.line + context, count)
            self._shown[location.path].update(range(first, last + 1))

    def anchor(self, location: Location) -> str | None:
        is_shown = location.line in self._shown.get(location.path, ())
        return f"#{self._line_id(location.path, location.line)}" if is_shown else None

    def _line_id(self, path: str, line: int) -> str:
        return f"{self._identifier}-{list(self._shown).index(path)}-{line}"

    def blocks(self) -> Iterator[Element]:
        for path, numbers in self._shown.items():
            rows = self._rows(path, sorted(numbers))
            yield element("div.file", element("div.path", shown_path(path)), element("div.lines", *rows))
        for location, _, label in self._marks:
            if not self.anchor(location):
                words = f": {label}" if label else ""
                yield element("p.sourceless", element("code", shown_place(location)), *prose(words))

    def _rows(self, path: str, numbers: Sequence[int]) -> Iterator[Element]:
        previous = numbers[0] - 1
        for number in numbers:
            if number - previous > _LONGEST_HOLE + 1:
                yield element("div.line.hole", element("span.number", "⋮"))
                previous = number - 1
            yield from (self._row(path, each) for each in range(previous + 1, number + 1))
            previous = number

    def _row(self, path: str, number: int) -> Element:
        line = self._source_lines(path)[number - 1]
        marks = [mark for mark in self._marks if (mark[0].path, mark[0].line) == (path, number)]
        start, end = marked_span(line, marks[0][0].column) if marks else (0, 0)
        text, shift = shortened(line, start)
        before, marked, after = (
            part.replace("\t", "    ")
            for part in (text[: start - shift], text[start - shift : end - shift], text[end - shift :])
        )
        # The fault's own label comes last, since it may refer to the others.
        return element(
            f"div.line.{marks[0][1] if marks else ''}",
            element("span.number", str(number)),
            element("code.text", before, element("mark", marked) if marked else None, after),
            *(element(f"span.label.{role}", *prose(label)) for _, role, label in (*marks[1:], *marks[:1]) if label),
            id=self._line_id(path, number),
        )
