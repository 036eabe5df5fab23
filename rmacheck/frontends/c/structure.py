"""The functions and statements of C and C++ text, found by its brackets and keywords alone."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from rmacheck.frontends.c.text import SourceText
from rmacheck.frontends.spans import Span, line_starts

_TOKEN = re.compile(r"\w+|::|[][(){};:=~]")
_MOST_TOKENS = 100  # of a line, before the body of a function that begins on it
_LOOPS = ("for", "while")
_HEADS = (*_LOOPS, "if", "switch", "catch", "constexpr")
_BEFORE_BLOCK = (";", "{", "}", ":", "else", "do", "try")
_NO_NAMES = ("__attribute__", "__declspec", "decltype", "noexcept", "throw", "requires", "alignas")


class CStructure:
    def __init__(self, path: str, text: str) -> None:
        self._lines = line_starts(text)
        tokens = list(_TOKEN.finditer(SourceText(path, text).statements))
        self._words = [*(token[0] for token in tokens), "", ""]
        self._starts = [token.start() for token in tokens]
        self._code = tokens[0].string if tokens else ""
        self._partner: dict[int, int] = {}
        self._outer: list[int] = []  # of each token, the bracket that it is in
        opened = [-1]
        for index, token in enumerate(tokens):
            self._outer.append(opened[-1])
            if token[0] in "([{":
                opened.append(index)
            elif token[0] in ")]}" and opened[1:]:
                self._partner[index] = opened[-1]
                self._partner[opened.pop()] = index

    def function_at(self, line: int) -> str:
        first, end = self._token_at(line, 0), self._token_at(line + 1, 0)
        tokens = range(first, min(max(end, first + 1), first + _MOST_TOKENS))
        names = (self._name_before(brace) for token in tokens for brace in self._bodies(token))
        return next(filter(None, names), "")

    def around(self, line: int, column: int) -> list[Span]:
        wanted, found = self._token_at(line, column), list[Span]()
        if (body := next(self._bodies(wanted), None)) is not None:
            self._statement(body, wanted, found)
        return found[:-1]

    def _token_at(self, line: int, column: int) -> int:
        return bisect_left(self._starts, self._lines[min(line, len(self._lines) - 1)] + max(column - 1, 0))

    def _bodies(self, index: int) -> Iterator[int]:
        """The braces around a token that open no mere block."""
        while 0 <= index < len(self._outer) and (index := self._outer[index]) >= 0:
            before = self._words[index - 1]
            is_headed = before == ")" and self._words[self._partner.get(index - 1, 0) - 1] in _HEADS
            if self._words[index] == "{" and index in self._partner and not is_headed and before not in _BEFORE_BLOCK:
                yield index

    def _name_before(self, brace: int) -> str:
        """The word before the first parameter list of a definition."""
        name, index = "", brace - 1
        while index > 0 and self._words[index] not in (";", "{", "}"):
            if self._words[index] == ")" and index in self._partner:
                index = self._partner[index]
                if (word := self._words[index - 1]) not in _NO_NAMES:
                    name = "~" * (self._words[index - 2] == "~") + word if word.isidentifier() else ""
            index -= 1
        return name

    def _statement(self, first: int, wanted: int, found: list[Span], is_body: bool = False) -> int:
        """The position after the statement. It and its parts are added to `found` if they hold the wanted token."""
        words, word = self._words, self._words[first]
        if word in ("case", "default") or (words[first + 1] == ":" and word.isidentifier()):
            return self._statement(self._past(":", first), wanted, found, is_body)
        if word == "{":
            index, end = first + 1, self._partner.get(first, first) + 1
            while index < min(end - 1, wanted + 1) and wanted < end:
                index = self._statement(index, wanted, found)
        elif word in _HEADS:
            end = self._statement(self._partner.get(self._past("(", first) - 1, first) + 1, wanted, found, True)
            end = self._statement(end + 1, wanted, found, True) if word == "if" and words[end] == "else" else end
        elif word in ("do", "try"):
            end = self._statement(first + 1, wanted, found, True)
            while word == "try" and words[end] == "catch":
                end = self._statement(self._partner.get(end + 1, end) + 1, wanted, found, True)
            end = self._past(";", end) if word == "do" else end
        else:
            end = self._past(";", first)
        is_branch = is_body and (word == "{" or (word == "if" and words[first - 1] == "else"))
        if first <= wanted < end <= len(self._starts) and not is_branch:
            start = self._end_of(first - 1) if first else 0
            start += len(self._code[start : self._starts[first]]) - len(
                self._code[start : self._starts[first]].lstrip()
            )
            head_end = self._end_of(first - 1) if is_body else None
            found.append(Span(start, self._end_of(end - 1), word in (*_LOOPS, "do"), head_end))
        return max(min(end, len(self._starts)), min(first + 1, len(self._starts)))

    def _past(self, word: str, index: int) -> int:
        while self._words[index] not in (word, "}", ""):
            index = max(self._partner.get(index, index), index) + 1
        return index + (self._words[index] == word)

    def _end_of(self, index: int) -> int:
        return self._starts[index] + len(self._words[index])
