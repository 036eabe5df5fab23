"""Cuts a parsed file of C into its functions and the rest, so that a caller rests only on what it used."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from rmacheck.frontends.c.parsing import MISSING_NAMES
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.model.location import Extract


class Pieces:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._main = symbols, symbols.tree.main
        self._lines = self._main.extract.text.split("\n")
        self._insides: dict[str, list[range]] = defaultdict(list)  # the lines between the braces of a function
        for node in symbols.definitions:
            body = node.body if node.kind == Kind.FUNCTION else None
            if body and body.start and body.end and body.start.source is body.end.source is self._main:
                code = self._main.code[body.start.offset : body.end.offset]
                # These declare names for the code after the function too.
                if code.startswith("{") and code.endswith("}") and "extern" not in code and "include" not in code:
                    self._insides[node.name].append(range(body.start.location.line + 1, body.end.location.line))

    def answer(self, aspect: str, name: str) -> Iterator[str | Extract]:
        if aspect == "reach":
            yield str(name in self._symbols.mentions.to_rma)
        elif aspect == "text":
            for inside in self._insides.get(name, ()):
                yield Extract(self._main.path, "\n".join(self._lines[each - 1] for each in inside), inside.start)
                yield from self._complaints(set(inside))
        else:
            yield from self._outside()

    def _outside(self) -> Iterator[str | Extract]:
        symbols, main, tree = self._symbols, self._main, self._symbols.tree
        left_out = {line for insides in self._insides.values() for inside in insides for line in inside}
        for each in main.directives:
            left_out.difference_update(range(main.location(each.start).line, main.location(each.end).line + 1))
        lines = ("" if number in left_out else line for number, line in enumerate(self._lines, 1))
        yield Extract(main.path, "\n".join(lines))
        yield repr((tree.is_cxx, bool(tree.errors), tree.files[MISSING_NAMES].text))
        if tree.errors:  # an error in one function may reach beyond it, or change how the others are read
            yield from self._complaints(set(range(len(self._lines) + 1)) - left_out)
            yield repr([message for message, (source, _) in tree.errors if source is not main])
            named = frozenset().union(*(source.words for source in tree.files.values()))
            yield repr((sorted(symbols.communicating_names & named), sorted(self._insides)))

    def _complaints(self, lines: set[int]) -> Iterator[str]:
        for offset, message in self._symbols.errors_in(self._main):
            if (location := self._main.location(offset)).line in lines:
                yield f"{self._lines[location.line - 1]}:{location.column}:{message}"
