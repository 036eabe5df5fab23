"""Refuses a file whose macros or headers double each other until the preprocessor would run for hours."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from rmacheck.frontends.c.text import SourceText
from rmacheck.frontends.sources import UnreadableError

MAX_EXPANDED_NAMES = 1_000_000
MAX_INCLUDED_FILES = 100_000  # counting a header without a guard each time

_DEFINITION = re.compile(r"\s*(\w+)(\([^)]*\))?(.*)")
_TOKEN = re.compile(r"[A-Za-z_]\w*|[()]")


def check_macros(main: SourceText, files: Iterable[SourceText]) -> None:
    """Raises `UnreadableError`."""
    lines = (line.rest for source in files for line in source.directives if line.word == "define")
    macros = {macro[1]: macro for macro in map(_DEFINITION.match, lines) if macro}

    def parts_of(name: str) -> list[str]:
        return list(_expanded_names(macros[name][3], macros)) if name in macros else []

    for name, size in _sizes(sorted(macros.keys() & main.words), parts_of):
        if size > MAX_EXPANDED_NAMES:
            raise UnreadableError(f"the macro `{name}` expands to more than {MAX_EXPANDED_NAMES:,} names")


def check_includes(main: SourceText, included: Mapping[SourceText, Sequence[SourceText]]) -> None:
    """Raises `UnreadableError`. `included` has the header of each `#include` in a file."""
    repeated = {
        source.path: [header.path for header in headers]
        for source, headers in included.items()
        if source is main or not (source.guards or "once" in source.words)
    }
    if any(size > MAX_INCLUDED_FILES for _, size in _sizes([main.path], lambda path: repeated.get(path, []))):
        raise UnreadableError(f"its headers include each other more than {MAX_INCLUDED_FILES:,} times")


def _expanded_names(body: str, macros: Mapping[str, re.Match[str]]) -> Iterator[str]:
    """Not those in the arguments of a macro, which may drop them."""
    depth, takes_arguments = 0, False
    for token in _TOKEN.findall(body):
        if token == "(":
            depth += bool(depth or takes_arguments)
        elif token == ")":
            depth -= bool(depth)
        elif not depth:
            yield token
        takes_arguments = token in macros and macros[token][2] is not None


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
