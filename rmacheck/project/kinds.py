"""What a project's settings and build files say about the sizes of Fortran's default real and integer."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from rmacheck.frontends.flags import Kinds
from rmacheck.frontends.sources import UnreadableError, files_matching, read_source

_MAX_ANCESTORS = 3  # of a source that lies in no project
_BUILD_FILE = re.compile(
    r"(?:gnu)?makefile.*|make[._-].*|cmakelists\.txt|cmake\w*presets\.json|meson\.build|fpm\.toml|configure(?:\.ac|\.in)?"
    r"|sconstruct|sconscript|wscript|fobos|mkmf\..*|(?:build|compile|config)\w*\.sh|.*\.(?:mk|mak|make|cmake|fcm|arch)",
    re.IGNORECASE,
)
_FLAGS = (  # in the order of `Kinds`
    r"-fdefault-real-8|[-/]r8|[-/]real[-_]size[ :=]64|-s ?real64|-qrealsize=8|-autodouble|-Mr8|-CcdRR8",
    r"-fdefault-integer-8|[-/]i8|[-/]integer[-_]size[ :=]64|-s ?integer64|-qintsize=8|-CcdII8",
)
_PROMOTIONS = [re.compile(rf"(?<![\w./-])(?:{flags}|-s ?default64)(?![\w./-])") for flags in _FLAGS]
_OPENING = re.compile(r"\s*(?:if(?:n?eq|n?def)?|case|function|macro|define)\b", re.IGNORECASE)
_CLOSING = re.compile(r"\s*(?:end(?:if|function|macro|ef)|fi|esac)\b", re.IGNORECASE)
_FOR_ALL_FILES = re.compile(
    r"\s*(?:(?:export\s+)?F(?:C|77|90)?FLAGS\s*[:+]?=|add_(?:compile_options|project_arguments)\s*\((?!.*\$<)"
    r"|(?:set\s*\(|string\s*\(\s*APPEND)\s*CMAKE_Fortran_FLAGS\s)",
    re.IGNORECASE,
)


class _Promotion(NamedTuple):
    folder: str  # of the sources that it may apply to
    field: int  # of `Kinds`
    is_certain: bool


def kinds_in(command: str) -> Kinds:
    return Kinds(*(8 if promotion.search(command) else 4 for promotion in _PROMOTIONS))


def is_build_file(path: str) -> bool:
    return _BUILD_FILE.fullmatch(os.path.basename(path)) is not None


def build_files_above(sources: Iterable[str]) -> list[str]:
    folders = {str(folder) for path in sources for folder in Path(path).parents[:_MAX_ANCESTORS]}
    return [path for folder in sorted(folders) for path in files_matching(folder, "*") if is_build_file(path)]


def default_kinds(
    sources: Collection[str], build_files: Iterable[str], given: tuple[int | None, int | None] = (None, None)
) -> dict[str, tuple[Kinds, ...]]:
    """Those that each source may be built with, unless they are the usual ones. The sizes that are `given` win."""
    promotions = {each for path in build_files for each in _promotions(path, sources)} if sources else set()

    def sizes(path: str, field: int) -> tuple[int, ...]:
        if size := given[field]:
            return (size,)
        found = {each.is_certain for each in promotions if each.field == field and path.startswith(each.folder)}
        return (8,) if True in found else (8, 4) if found else (4,)

    kinds = {path: tuple(map(Kinds._make, product(sizes(path, 0), sizes(path, 1)))) for path in sources}
    return {path: each for path, each in sorted(kinds.items()) if each != (Kinds(),)}


def _promotions(path: str, sources: Collection[str]) -> Iterator[_Promotion]:
    """One is certain if it stands under no condition, for all files, above the sources."""
    with suppress(UnreadableError):
        text, folder, depth = read_source(path), os.path.join(os.path.dirname(path), ""), 0
        if kinds_in(text) == Kinds():
            return
        is_above = any(source.startswith(folder) for source in sources)
        is_only_one = "." not in os.path.basename(path) or path.endswith(("CMakeLists.txt", "meson.build"))
        for line in (line.partition("#")[0] for line in text.replace("\\\n", " ").split("\n")):
            depth += bool(_OPENING.match(line)) - bool(_CLOSING.match(line))
            is_certain = is_above and is_only_one and depth == 0 and _FOR_ALL_FILES.match(line) is not None
            fields = (field for field, size in enumerate(kinds_in(line)) if size == 8)
            yield from (_Promotion(folder if is_above else "", field, is_certain) for field in fields)
