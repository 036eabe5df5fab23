"""Which functions and macros of a parsed file lead to MPI calls, judged by the names in their text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from functools import cached_property, lru_cache

from rmacheck.analysis.mentions import above, listed_in, users_by_word
from rmacheck.api.spellings import RMA_NAME_IN_C, find_call
from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.cpp.macros import names_in

_HIDDEN = "#"  # stands for the names that pasting, an `#include` or a line's continuation may make


class Mentions:
    def __init__(self, tree: Tree, functions: Sequence[Node], elsewhere: Set[str]) -> None:
        """`elsewhere` are the names that lead to RMA calls in other files."""
        self._tree, self._functions, self._elsewhere = tree, functions, elsewhere

    @cached_property
    def to_mpi(self) -> frozenset[str]:
        """For judging text that was not understood."""
        own = (node for node in self._functions if node.start and node.start.source is self._tree.main)
        users = users_by_word((*map(_function, own), *self._macros()))
        return _above({*self._elsewhere, *(user for name in filter(find_call, users) for user in users[name])}, users)

    @cached_property
    def to_rma(self) -> frozenset[str]:
        """It errs toward more."""
        return _above({_HIDDEN, *self._elsewhere, *filter(RMA_NAME_IN_C.fullmatch, self._users)}, self._users)

    def to_sites(self, sites: Collection[Position]) -> frozenset[str]:
        """As `to_rma`, but for the calls at these places and in other files. All names if one is in a macro."""
        bodies = [(node, node.start, node.end) for node in self._functions if node.start and node.end]
        holders = [
            [node.name for node, start, end in bodies if start.source is source and start.offset <= at < end.offset]
            for source, at in sites
        ]
        own = {node.name for node in self._functions}
        names = {_HIDDEN, *(name for each in holders for name in each), *(self._elsewhere - own)}
        return _above(names, self._users) if all(holders) else self.to_rma

    @cached_property
    def to_throw(self) -> frozenset[str]:
        return _above({"throw", "at"}, self._users)  # the text of our own headers is not searched

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        given = (NAME.findall(each[2:]) or [""] for each in self._tree.arguments if each.startswith("-D"))
        macros = (*self._macros(), *((words[0], {*words[1:]}) for words in given))
        return users_by_word((*map(_function, self._functions), *macros))

    def _macros(self) -> Iterator[tuple[str, Set[str]]]:
        for source in self._tree.files.values():
            for name, words, pastes in () if is_own(source) else source.macro_bodies:
                yield name, words | {_HIDDEN} if pastes else words


def _function(node: Node) -> tuple[str, Set[str]]:
    if node.start is None or node.end is None or node.end.source is not node.start.source:
        return node.name, {_HIDDEN}
    return node.name, _words(node.start.source, node.start.offset, node.end.offset)


@lru_cache(maxsize=1 << 15)  # the files of a project mostly include the same headers
def _words(source: SourceText, start: int, end: int) -> Set[str]:
    code = source.code[start:end]
    words = frozenset(names_in(code))
    is_hidden = "include" in words or "\\\n" in code or not code.endswith("}")  # or a macro defines the function
    return words | {_HIDDEN} if is_hidden else words


def _above(names: Iterable[str], users: dict[str, list[str]]) -> frozenset[str]:
    return frozenset(above(names, listed_in(users)))
