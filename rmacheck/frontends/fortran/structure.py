"""The procedures and constructs of Fortran text, as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from rmacheck.frontends.fortran.source.lines import is_fixed_form, numbered
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind, outline
from rmacheck.frontends.fortran.syntax.statements import OPENMP, Statement, read_statements
from rmacheck.frontends.fortran.syntax.text import Form
from rmacheck.frontends.spans import Span, line_starts

_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_LOOP = Form(r"do\b (\d*)(?! =).*")
_CONSTRUCT = Form(r"if \(~*\) then|(?:select \w+|associate|where|forall) \(~*\)|block|critical")
_END = Form(r"end (?:if|do|select|associate|where|forall|block|critical)\b \w*")
_BRANCH = Form(r"(?:else|case\b|(?:type|class) is\b|class default\b|rank\b)[^=]*")


class FortranStructure:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._starts = path, line_starts(text)
        self._statements = list(read_statements(numbered(_DIRECTIVE.sub("", text), path), is_fixed_form(path, text)))

    def function_at(self, line: int) -> str:
        scope, name = self._outline, ""
        while inner := [each for each in scope.children if _holds(each, line)]:
            scope = inner[0]
            name = scope.name if scope.kind in PROCEDURES or scope.kind is ScopeKind.PROGRAM else name
        return name

    def around(self, line: int, column: int) -> list[Span]:
        return [
            Span(
                self._starts[first.lines[0].number],
                self._starts[last.lines[-1].number + 1] - 1,
                bool(_LOOP(first.text)),
            )
            for first, last in self._constructs()
            if first.lines[0].number <= line <= last.lines[-1].number and self._is_alone(first, last)
        ]

    @cached_property
    def _outline(self) -> Scope:
        return outline(self._path, self._statements)

    def _constructs(self) -> Iterator[tuple[Statement, Statement]]:
        """The first and the last statement of each, as they end. A simple statement is both."""
        opened: list[Statement] = []
        for statement in self._statements:
            text = statement.text
            if _LOOP(text) or _CONSTRUCT(text):
                opened.append(statement)
            elif statement.label is not None and opened and _ends_at(opened[-1]) == statement.label:
                loops = [opened.pop() for _ in range(sum(_ends_at(each) == statement.label for each in opened))]
                yield loops[-1], statement
            elif _END(text) and opened:
                yield opened.pop(), statement
            elif not (_BRANCH(text) or text.startswith(OPENMP)):
                yield statement, statement

    def _is_alone(self, first: Statement, last: Statement) -> bool:
        """A jump to a label would pass over what is put before it."""
        sharing = (each for each in self._statements if each.lines is first.lines or each.lines is last.lines)
        return first.label is None and all(each in (first, last) for each in sharing)


def _ends_at(opener: Statement) -> int | None:
    loop = _LOOP(opener.text)
    return int(loop[1]) if loop and loop[1] else None


def _holds(scope: Scope, line: int) -> bool:
    return bool(scope.end and scope.head.lines[0].number <= line <= scope.end.lines[-1].number)
