"""Expands `_Pragma` and the macros that lead to it, of which libclang keeps no trace."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rmacheck.analysis.mentions import above
from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.cpp.macros import Expansion, Macro, define

_OPERATOR = "_Pragma"


class Use(NamedTuple):
    start: int
    end: int
    pragmas: list[str]
    has_code: bool  # it is, or begins, a statement
    has_inner_pragmas: bool  # which stand somewhere in that code


class Pragmas:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._names: set[str] = set()
        if not any(_OPERATOR in source.text for source in tree.files.values()):
            return
        words = {name: set(NAME.findall(macro.body)) for name, macro in self.macros.items()}
        self._names = above([_OPERATOR], lambda fresh: (name for name, used in words.items() if used & fresh))

    @cached_property
    def macros(self) -> dict[str, Macro]:
        macros: dict[str, Macro] = {}
        for source in self._tree.files.values():
            for word, _, start, end in source.directives:
                if word == "define" and not any(start in stretch for stretch in self._tree.inactive(source)):
                    macros |= define(source.excerpt(start, end).partition("define")[2])
        return macros

    def are_used_in(self, source: SourceText) -> bool:
        return not self._names.isdisjoint(source.words)

    def uses(self, source: SourceText, code: str, offset: int) -> Iterator[Use]:
        """Those in `code`, which stands at `offset` in the source."""
        end = 0
        for name in NAME.finditer(code):
            if name[0] in self._names and offset + name.start() >= end:
                _, end = self._arguments(source, name[0], offset + name.end())
                start = offset + name.start()
                yield Use(start, end, *self._read(Expansion(source.excerpt(start, end), self.macros).text))

    def _arguments(self, source: SourceText, name: str, offset: int) -> tuple[list[str], int]:
        """With the offset after them."""
        takes_none = name in self.macros and self.macros[name].parameters is None
        parts = None if takes_none else source.split_parentheses(offset, ";")
        return ([source.excerpt(*part) for part in parts], parts[-1][1] + 1) if parts else ([], offset)

    def _read(self, text: str) -> tuple[list[str], bool, bool]:
        source, pragmas, code, end, are_inner = SourceText("", text), [], "", 0, False
        for operator in re.finditer(rf"\b{_OPERATOR}\b", source.code):
            code += text[end : operator.start()].strip()
            arguments, end = self._arguments(source, _OPERATOR, operator.end())
            pragmas.append(", ".join(arguments).strip('" '))
            are_inner |= bool(code)
        return pragmas, bool(code or text[end:].strip()), are_inner
