"""Which file of the project defines a name, and which names lead to RMA calls, as far as the text shows."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from rmacheck.api.spellings import RMA_CALL_NAME
from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.sources import UnreadableError, read_source

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".tcc", ".txx")

_PUNCTUATION = re.compile(r"[{};]")
_TRANSPARENT = re.compile(r'(?:\bnamespace\b[\w\s:]*|\bextern\s*"\s*"\s*)$')
_CLASS = re.compile(r"\b(?:class|struct|union)\s+(?:\w+\s+)*?(\w+)\s*(?:<[^{]*>\s*)?(?:final\s*)?(?::(?!:)[^{]*)?$")
_FUNCTION = re.compile(r"(?:\b(\w+)\s*(?:<[^(){};]*>\s*)?::\s*~?)?\b(\w+)\s*(?:(?<=operator)[^\w(]+)?\(")
_ALIAS = re.compile(r"\busing\s+(\w+)\s*=|\btypedef\b[^(]*\b(\w+)\s*$")
_INITIALIZER_LIST = re.compile(r"\)\s*:(?!:)")
_NOT_FUNCTIONS = frozenset({"__attribute__", "decltype", "noexcept", "throw", "sizeof", "void", "int", "if", "for"})

_Scoped = tuple[str, str | None]  # a name, and the file that its users must include, if any


@dataclass(frozen=True, slots=True)
class Definition:
    """A function, variable, class, alias or macro."""

    names: frozenset[str]  # for a method, also that of its class
    used_as: frozenset[str]  # what its users must write; a method counts through its class, since `get` says nothing
    body: str
    is_exported: bool


class ProjectIndex:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._texts: dict[str, SourceText] = {}
        self._definitions: dict[str, list[Definition]] = {}
        self._included: dict[str, set[str]] = {}  # the names of the files that each one includes, however indirectly

    def text(self, path: str) -> SourceText:
        """Raises `UnreadableError`."""
        if path not in self._texts:
            self._texts[path] = SourceText(path, read_source(path))
        return self._texts[path]

    def has_main(self, source: SourceText) -> bool:
        return "main" in source.words and any("main" in each.names for each in self._defined_in(source))

    def definers(self, names: frozenset[str], near: str) -> list[str]:
        """The nearest files that seem to define a function or variable, leaving out other programs."""
        sources = (each for each in self._sources if names <= each.words and not is_header(each.path))
        return nearest(
            [
                source.path
                for source in sources
                if any(names <= each.names and each.is_exported for each in self._defined_in(source))
                and not self.has_main(source)
            ],
            near,
        )

    def headers_named(self, name: str, near: str) -> list[str]:
        """The nearest files whose path ends in `name`."""
        ending = os.sep + os.path.normpath(name)
        return nearest([path for path in self._by_file_name[os.path.basename(name)] if path.endswith(ending)], near)

    def may_reach_rma(self, source: SourceText) -> bool:
        """Not for a header that another file includes, which is read as a part of that."""
        if source.words.isdisjoint(self.rma_names) or os.path.basename(source.path) in self._included_headers:
            return False
        names = self.rma_names_in(source)
        return any(not names.isdisjoint(NAME.findall(each.body)) for each in self._defined_in(source))

    @cached_property
    def rma_names(self) -> frozenset[str]:
        """The functions, classes and macros with an RMA call beneath them."""
        return frozenset(name for name, _ in self._leading_to_rma)

    def rma_names_in(self, source: SourceText) -> set[str]:
        return self._visible(self._leading_to_rma, source)

    @cached_property
    def _leading_to_rma(self) -> set[_Scoped]:
        libraries = [source for source in self._sources if source.call_sites and not self.has_main(source)]
        fresh = {name for source in libraries for name in self._names_where(source, RMA_CALL_NAME.search)}
        found: set[_Scoped] = set()
        while fresh:
            found |= fresh
            words = {name for name, _ in fresh}
            users = (each for each in self._sources if not words.isdisjoint(each.words) and not self.has_main(each))
            fresh = {name for source in users for name in self._users_of(fresh, source)} - found
        return found

    def _users_of(self, names: set[_Scoped], source: SourceText) -> Iterator[_Scoped]:
        if visible := self._visible(names, source):
            yield from self._names_where(source, lambda body: not visible.isdisjoint(NAME.findall(body)))

    def _names_where(self, source: SourceText, holds: Callable[[str], object]) -> Iterator[_Scoped]:
        for each in self._defined_in(source):
            if each.used_as and holds(each.body):
                home = None if each.is_exported and not is_header(source.path) else os.path.basename(source.path)
                yield from ((name, home) for name in each.used_as)

    def _visible(self, names: set[_Scoped], source: SourceText) -> set[str]:
        """Else one header's `vector` or `size` would lead every file of the project to RMA."""
        if source.path not in self._included:
            included = self._included[source.path] = {os.path.basename(source.path)}
            pending = [source]
            while pending:
                fresh = {os.path.basename(name) for name, _ in pending.pop().includes} - included
                included |= fresh
                pending += self._readable(path for name in fresh for path in self._by_file_name[name])
        return {name for name, home in names if home is None or home in self._included[source.path]}

    @cached_property
    def _sources(self) -> list[SourceText]:
        return list(self._readable(self._paths))

    def _readable(self, paths: Iterable[str]) -> Iterator[SourceText]:
        for path in paths:
            with suppress(UnreadableError):  # it is listed as skipped when its own turn comes
                yield self.text(path)

    @cached_property
    def _included_headers(self) -> frozenset[str]:
        users = (source for source in self._sources if not source.words.isdisjoint(self.rma_names))
        return frozenset(os.path.basename(name) for source in users for name, _ in source.includes if is_header(name))

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[os.path.basename(path)].append(path)
        return paths

    def _defined_in(self, source: SourceText) -> list[Definition]:
        if source.path not in self._definitions:
            definitions = [_classify(head, body) for head, body in _top_level(source.statements)]
            for directive in source.directives:
                if directive.word == "define" and (name := NAME.search(directive.rest)):
                    definitions.append(Definition(frozenset(), frozenset({name[0]}), directive.rest, False))
            self._definitions[source.path] = definitions
        return self._definitions[source.path]


def is_header(path: str) -> bool:
    return path.lower().endswith(HEADER_SUFFIXES)


def nearest(paths: Iterable[str], near: str) -> list[str]:
    """Those that share the most folders with `near`, and of these the least deep."""
    distances = {path: (-len(os.path.commonpath([path, near])), path.count(os.sep)) for path in paths if path != near}
    least = min(distances.values(), default=None)
    return sorted(path for path, distance in distances.items() if distance == least)


def _top_level(code: str) -> Iterator[tuple[str, str]]:
    """The head and the braced body, if any, of each declaration outside functions and classes."""
    # Where both sides of an `#if` open a brace, only the layout shows the end of a function.
    trusts_layout = code.count("{") != code.count("}")
    start = opened = depth = 0
    for match in _PUNCTUATION.finditer(code):
        at = match.start()
        if depth:
            depth += (match[0] == "{") - (match[0] == "}")
            if depth == 0 or (trusts_layout and code[at - 1 : at + 1] == "\n}"):
                yield code[start:opened], code[opened:at]
                start, depth = at + 1, 0
        elif match[0] == "{" and not _TRANSPARENT.search(code, start, at):
            opened, depth = at, 1
        else:
            if match[0] == ";":
                yield code[start:at], ""
            start = at + 1


def _classify(head: str, body: str) -> Definition:
    head = " ".join(head.split())[-1000:]
    words = frozenset(NAME.findall(head.partition("(")[0]))
    is_exported = words.isdisjoint(("static", "typedef", "using"))
    if body and (named := _CLASS.search(head)):
        return Definition(frozenset(), frozenset({named[1]}), head + body, False)
    if alias := _ALIAS.search(head):
        return Definition(frozenset(), frozenset({alias[1] or alias[2]}), head, False)
    if body and "(" in head and not head.endswith("="):
        declarator = _INITIALIZER_LIST.split(head)[0]
        functions = [pair for pair in _FUNCTION.findall(declarator) if pair[1] not in _NOT_FUNCTIONS]
        names = frozenset(name for pair in functions for name in pair if name)
        is_macro_call = head.partition("(")[0].strip() in names and head.partition("(")[0].isupper()  # as `TEST(a, b)`
        used_as = frozenset(owner or name for owner, name in functions if not is_macro_call)
        return Definition(names, used_as, head + body, is_exported)
    is_variable = "extern" not in words and ("(" not in head or "=" in head.partition("(")[0])
    return Definition(words if is_variable else frozenset(), frozenset(), "", is_exported)
