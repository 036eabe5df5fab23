"""Refuses a file whose macros double each other until the preprocessor would run for hours."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rmacheck.frontends.c.text import NAME, SourceText
from rmacheck.frontends.sources import UnreadableError

MAX_EXPANDED_NAMES = 1_000_000

# One with parameters may drop most of what it is given, so its text says nothing of its size.
_WITHOUT_PARAMETERS = re.compile(r"\s*(\w+)\s(.*)")


def check_expansion(main: SourceText, files: Iterable[SourceText]) -> None:
    """Raises `UnreadableError`."""
    lines = (line.rest for source in files for line in source.directives if line.word == "define")
    bodies = {macro[1]: NAME.findall(macro[2]) for macro in map(_WITHOUT_PARAMETERS.match, lines) if macro}
    sizes: dict[str, int] = {}

    def size_of(name: str) -> int:
        if name not in sizes:
            sizes[name] = 1  # a macro is not expanded inside itself
            sizes[name] = sum(map(size_of, bodies.get(name, ()))) or 1
        return sizes[name]

    for name in sorted(bodies.keys() & main.words):
        if size_of(name) > MAX_EXPANDED_NAMES:
            raise UnreadableError(f"the macro `{name}` expands to more than {MAX_EXPANDED_NAMES:,} names")
