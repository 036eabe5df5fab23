"""The functions and statements of Python text."""

from __future__ import annotations

import ast
import warnings
from contextlib import suppress

from rmacheck.frontends.python.syntax import expects_failure
from rmacheck.frontends.spans import Span, line_starts

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class PythonStructure:
    def __init__(self, path: str, text: str) -> None:
        self._starts, self._lines = line_starts(text), ["", *text.split("\n")]
        self._statements: list[ast.stmt] = []
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            self._statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]

    def function_at(self, line: int) -> str:
        names = [node.name for node in self._holding(line) if isinstance(node, _DEFINITIONS)]
        return names[0] if names else "<module>" * bool(self._statements)

    def around(self, line: int, column: int) -> list[Span]:
        spans = []
        for node in self._holding(line):
            if isinstance(node, _DEFINITIONS):
                break
            first, last = self._lines[node.lineno], self._lines[node.end_lineno or node.lineno].encode()
            rest = last[node.end_col_offset :].strip()
            # One that shares a line with another has no room beside it.
            if not first[: node.col_offset].strip() and rest[:1] in b"#" and first.split()[0] != "elif":
                end = self._starts[node.end_lineno or 0] + len(last[: node.end_col_offset].decode())
                spans.append(
                    Span(self._starts[node.lineno] + node.col_offset, end, isinstance(node, ast.For | ast.While))
                )
        return spans

    def expects_failure(self, line: int) -> bool:
        """Whether the line stands under `pytest.raises` or the like."""
        return any(map(expects_failure, self._holding(line)))

    def _holding(self, line: int) -> list[ast.stmt]:
        return [node for node in reversed(self._statements) if node.lineno <= line <= (node.end_lineno or 0)]
