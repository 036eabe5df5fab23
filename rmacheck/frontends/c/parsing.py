"""Parses a file with no build: with our own headers, and again until no missing name is left to declare."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from rmacheck.frontends.c.includes import (
    FORCED_INCLUDES,
    MADE_UP_HEADERS,
    MPI_DECLARATIONS,
    OWN_HEADERS,
    Inclusion,
    Inclusions,
    is_own,
)
from rmacheck.frontends.c.index import ProjectIndex, is_header
from rmacheck.frontends.c.repair import broken_aliases, declare_missing, missing_names
from rmacheck.frontends.c.stand_ins import has_unknown_bound
from rmacheck.frontends.c.syntax.classes import Classes
from rmacheck.frontends.c.syntax.nodes import Position
from rmacheck.frontends.c.syntax.tree import Tree
from rmacheck.frontends.c.text import SourceText
from rmacheck.frontends.flags import CompilerFlags
from rmacheck.frontends.sources import UnreadableError, plain_name

MAX_NESTING = 512  # of one kind of bracket
MISSING_NAMES = os.path.join(MADE_UP_HEADERS, "missing-names.h")

_MAX_REPAIRS = 3
_TREES_KEPT = 4
_CXX_ONLY = re.compile(r"\bnamespace\s+\w*\s*[{;]|\btemplate\s*<|\bclass\s+\w+\s*[{:]|\w::\w|\bpublic\s*:")
_FLAGS = (
    "--target=x86_64-linux-gnu",
    "-nostdinc",
    "-ferror-limit=0",
    "-fno-spell-checking",
    f"-fbracket-depth={MAX_NESTING}",
    *("-Xclang", "-disable-pragma-debug-crash"),
    "-Wno-everything",
    f"-I{OWN_HEADERS}",
    f"-idirafter{MADE_UP_HEADERS}",
    *("-include", os.path.join(OWN_HEADERS, "prelude.h"), "-include", MPI_DECLARATIONS, "-include", MISSING_NAMES),
    *("-include", FORCED_INCLUDES),
)


class _Repairs(NamedTuple):
    declarations: dict[str, str]  # of missing names
    texts: dict[SourceText, str]  # in place of those with broken aliases
    uses: list[tuple[str, Position]]  # of the names that were declared


class Parser:
    def __init__(self, index: ProjectIndex, inclusions: Inclusions) -> None:
        self.inclusions = inclusions
        self._index = index
        # A file is often parsed both for itself and for its callers.
        self._trees: WeakValueDictionary[object, Tree] = WeakValueDictionary()
        self._latest: deque[Tree] = deque(maxlen=_TREES_KEPT)
        self._repairs: dict[object, _Repairs] = {}  # which spare a later parse its further attempts

    def parse(self, path: str, flags: CompilerFlags, defines: Mapping[str, str], wanted: str = "") -> Tree:
        """Raises `UnreadableError`. With `wanted`, the parse is for that included file."""
        key = path, wanted, flags.key, *sorted(defines.items())
        if (tree := self._trees.get(key)) is None:
            tree = self._trees[key] = self._parse(path, flags, defines)
            tree.main = self._index.text(wanted or path)
            if wanted or (not is_header(path) and not self._index.has_main(tree.main)):
                self._latest.append(tree)
        return tree

    def _parse(self, path: str, flags: CompilerFlags, defines: Mapping[str, str]) -> Tree:
        inclusion = self.inclusions.of(path, flags)
        arguments = [
            *(("-xc++", "-std=gnu++20") if _is_cxx(path, inclusion) else ("-xc", "-std=gnu17")),
            *_FLAGS,
            *(f"-I{folder}" for folder in flags.include_dirs),
            *(f"-D{name}={value}" for name, value in {**defines, **flags.defines}.items()),
        ]

        def attempt(repairs: _Repairs) -> Tree:
            made_up = SourceText(MISSING_NAMES, "\n".join(repairs.declarations.values()))
            texts = {source: source.parsed_text for source in (*inclusion.files.values(), *inclusion.made_up.values())}
            return Tree(arguments, {**texts, **repairs.texts, made_up: made_up.text}, self._open)

        if repairs := self._repairs.get(key := (path, flags.key, *arguments)):
            best = attempt(repairs)
        else:
            best, repairs = _repaired(attempt, inclusion)
            self._repairs[key] = repairs
        best.libraries = {dialect.name for dialect in inclusion.dialects}
        best.is_patched, best.made_up_uses = bool(repairs.declarations or repairs.texts), repairs.uses
        if best.is_cxx and any("sizeof" in source.words and not is_own(source) for source in best.files.values()):
            best.has_unknown_bound = partial(has_unknown_bound, Classes(best))
        best.empty_includes = [
            (source, offset, why)
            for source, offset, why in inclusion.empty_includes()
            if not any(offset in stretch for stretch in best.inactive(source))
        ]
        return best

    def _open(self, path: str) -> SourceText | None:
        try:
            return self._index.text(path)
        except UnreadableError:
            return None


def _repaired(attempt: Callable[[_Repairs], Tree], inclusion: Inclusion) -> tuple[Tree, _Repairs]:
    """The attempt with the fewest errors."""
    best = latest = attempt(kept := _Repairs({}, {}, []))
    if any(error.message.startswith("bracket nesting level exceeded") for error in best.errors):
        raise UnreadableError(f"its brackets nest more than {MAX_NESTING} deep")  # clang drops the rest of the file
    repairs, missed = kept, list[tuple[str, Position]]()
    for left in reversed(range(_MAX_REPAIRS)):
        missed += missing_names(latest.errors)
        before, repairs = repairs, _Repairs(dict(repairs.declarations), dict(repairs.texts), [])
        declare_missing(latest, repairs.declarations)
        # An alias may only echo a name that has now been declared.
        is_final = repairs.declarations == before.declarations or not left
        for source, start, end in broken_aliases(latest.errors) if is_final else ():
            if inclusion.files.get(source.path) is source:
                text = repairs.texts.get(source, source.parsed_text)
                repairs.texts[source] = (
                    text[:start] + re.sub(r".", " ", text[start:end]).replace(" ", "$", 1) + text[end:]
                )
        if repairs == before:
            break
        latest = attempt(repairs)
        if len(latest.errors) <= len(best.errors) or repairs.texts != before.texts:
            best, kept = latest, repairs
    made_up = {
        name.rpartition("::")[2]
        for name, text in repairs.declarations.items()
        if text and not text.startswith("#include")
    }
    return best, kept._replace(uses=[(name, position) for name, position in missed if name in made_up])


def _is_cxx(path: str, inclusion: Inclusion) -> bool:
    if not plain_name(path).endswith((".c", ".h")):
        return True
    return is_header(path) and any(_CXX_ONLY.search(source.statements) for source in inclusion.files.values())
