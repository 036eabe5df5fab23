"""Expands `_Pragma` and the macros that lead to it, of which libclang keeps no trace."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.text import NAME, SourceText

_OPERATOR = "_Pragma"
_DEFINITION = re.compile(r"#\s*define\s+(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_PARAMETER_USE = re.compile(r'"[^"]*"|(#\s*)?(\w+)')
_MOST_EXPANSIONS = 200  # for one use


class Use(NamedTuple):
    start: int
    end: int
    pragmas: list[str]
    has_code: bool  # it is, or begins, a statement
    has_inner_pragmas: bool  # which stand somewhere in that code


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: str


class Pragmas:
    def __init__(self, tree: Tree) -> None:
        self._macros: dict[str, _Macro] = {}
        self._names: set[str] = set()
        sources = tree.files.values()
        if not any(_OPERATOR in source.text for source in sources):
            return
        for source in sources:
            for word, _, start, end in source.directives:
                is_active = word == "define" and not any(start in stretch for stretch in tree.inactive(source))
                if is_active and (match := _DEFINITION.match(source.excerpt(start, end))):
                    parameters = None if match[2] is None else re.findall(r"\w+|\.\.\.", match[2])
                    self._macros[match[1]] = _Macro(parameters, match[3])
        words = {name: set(NAME.findall(macro.body)) for name, macro in self._macros.items()}
        fresh = {_OPERATOR}
        while fresh:
            self._names |= fresh
            fresh = {name for name, used in words.items() if not used.isdisjoint(fresh)} - self._names

    def are_used_in(self, source: SourceText) -> bool:
        return not self._names.isdisjoint(source.words)

    def uses(self, source: SourceText, code: str, offset: int) -> Iterator[Use]:
        """Those in `code`, which stands at `offset` in the source."""
        end = 0
        for name in NAME.finditer(code):
            if name[0] in self._names and offset + name.start() >= end:
                _, end = self._arguments(source, name[0], offset + name.end())
                start = offset + name.start()
                yield Use(start, end, *self._read(self._expand(source.excerpt(start, end))))

    def _arguments(self, source: SourceText, name: str, offset: int) -> tuple[list[str], int]:
        """With the offset after them."""
        takes_none = name in self._macros and self._macros[name].parameters is None
        parts = None if takes_none else source.split_parentheses(offset, ",")
        return ([source.excerpt(*part) for part in parts], parts[-1][1] + 1) if parts else ([], offset)

    def _expand(self, text: str) -> str:
        done = 0
        for _ in range(_MOST_EXPANSIONS):
            source = SourceText("", text)
            name = next((each for each in NAME.finditer(source.code, done) if each[0] in self._macros), None)
            if name is None:
                break
            arguments, end = self._arguments(source, name[0], name.end())
            text, done = f"{text[: name.start()]} {_body(self._macros[name[0]], arguments)} {text[end:]}", name.start()
        return text

    def _read(self, text: str) -> tuple[list[str], bool, bool]:
        source, pragmas, code, end, are_inner = SourceText("", text), [], "", 0, False
        for operator in re.finditer(rf"\b{_OPERATOR}\b", source.code):
            code += text[end : operator.start()].strip()
            arguments, end = self._arguments(source, _OPERATOR, operator.end())
            pragmas.append(", ".join(arguments).strip('" '))
            are_inner |= bool(code)
        return pragmas, bool(code or text[end:].strip()), are_inner


def _body(macro: _Macro, arguments: list[str]) -> str:
    parameters = macro.parameters or []
    values = dict(zip(parameters, arguments, strict=False))
    if "..." in parameters:
        values["__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

    def substitute(use: re.Match[str]) -> str:
        if use[2] not in values:
            return use[0]
        return '"{}"'.format(values[use[2]].replace('"', "")) if use[1] else values[use[2]]

    return _PARAMETER_USE.sub(substitute, macro.body)
