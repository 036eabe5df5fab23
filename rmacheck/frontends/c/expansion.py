"""Refuses a file whose macros or headers double each other until the preprocessor would run for hours."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from rmacheck.frontends.c.text import SourceText
from rmacheck.frontends.cpp.macros import Macro, define
from rmacheck.frontends.sources import UnreadableError

MAX_EXPANDED_NAMES = 1_000_000
MAX_INCLUDED_FILES = 100_000  # counting a header without a guard each time

_TOKEN = re.compile(r"[A-Za-z_]\w*|[()]")


def check_macros(main: SourceText, files: Iterable[SourceText]) -> None:
    """Raises `UnreadableError`."""
    lines = (line.rest for source in files for line in source.directives if line.word == "define")
    macros = {name: macro for line in lines for name, macro in define(line).items()}

    def parts_of(name: str) -> list[str]:
        return list(_expanded_names(macros[name].body, macros)) if name in macros else []

    for name, size in _sizes(sorted(macros.keys() & main.words), parts_of):
        if size > MAX_EXPANDED_NAMES:
            raise UnreadableError(f"the macro `{name}` expands to more than {MAX_EXPANDED_NAMES:,} names")


def check_includes(main: SourceText, headers: Mapping[tuple[SourceText, str], SourceText]) -> None:
    """Raises `UnreadableError`. `headers` has the file for each name that one includes."""
    repeated: dict[str, list[str]] = defaultdict(list)
    for source in {source for source, _ in headers}:
        if source is main or not (source.has_conditions or "once" in source.words):
            repeated[source.path] += (
                headers[key].path for name, _ in source.includes if (key := (source, name)) in headers
            )
    if any(size > MAX_INCLUDED_FILES for _, size in _sizes([main.path], lambda path: repeated.get(path, []))):
        raise UnreadableError(f"its headers include each other more than {MAX_INCLUDED_FILES:,} times")


def _expanded_names(body: str, macros: Mapping[str, Macro]) -> Iterator[str]:
    """Not those in the arguments of a macro, which may drop them."""
    depth, takes_arguments = 0, False
    for token in _TOKEN.findall(body):
        if token == "(":
            depth += bool(depth or takes_arguments)
        elif token == ")":
            depth -= bool(depth)
        elif not depth:
            yield token
        takes_arguments = token in macros and macros[token].parameters is not None


def _sizes(names: Iterable[str], parts_of: Callable[[str], list[str]]) -> Iterator[tuple[str, int]]:
    """How many leaves each name unfolds into. One is not unfolded inside itself."""
    sizes: dict[str, int] = {}
    for name in names:
        pending: list[tuple[str, list[str] | None]] = [(name, None)]
        while pending:
            current, parts = pending.pop()
            if parts is not None:
                sizes[current] = sum(sizes[part] for part in parts) or 1
            elif current not in sizes:
                sizes[current], parts = 1, parts_of(current)
                pending += [(current, parts), *((part, None) for part in parts)]
        yield name, sizes[name]
