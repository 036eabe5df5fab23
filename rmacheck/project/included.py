"""Finds the files that sources include, whatever their suffix. It goes by names, and errs toward more."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from rmacheck.api.dialects import FORTRAN_HEADERS
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.scan.languages import language_of

_NAME = r"""[ \t]*['"<]([^'">\n]+)['">]"""
# Apart, since a pattern that begins with fixed text is found many times faster.
_INCLUDES = (re.compile(f"nclude(?:_next)?{_NAME}"), re.compile(f"NCLUDE{_NAME}"))
_BY_MACRO = re.compile(r"include[ \t]+[A-Z_]")
_MACRO = re.compile(rf"define[ \t]+\w+{_NAME}")


def find_included(sources: Mapping[str, str], others: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The languages that include each file, where its suffix says otherwise. `sources` has each one's own."""
    by_name = defaultdict(list)
    for path in (*sources, *others):
        by_name[os.path.basename(path)].append(path)
    pending = [(path, language) for path, language in sources.items() if language != "Python"]
    read = set(pending)
    includers: dict[str, set[str]] = defaultdict(set)
    meant: dict[tuple[str, str], list[str]] = {}
    for path, language in pending:
        for key in ((os.path.dirname(path), name) for name in _names_in(path)):
            if key not in meant:
                meant[key] = _meant(*key, by_name)
            for included in meant[key]:
                includers[included].add(language)
                # A header that the project lacks is the business of the front end that meets it.
                if (included, language) not in read and (included in sources or language_of(included) != language):
                    read.add((included, language))
                    pending.append((included, language))
    return {path: tuple(sorted(found)) for path, found in sorted(includers.items()) if found != {language_of(path)}}


def _meant(folder: str, name: str, by_name: Mapping[str, list[str]]) -> list[str]:
    if os.path.isfile(beside := os.path.normpath(os.path.join(folder, name))):
        return [beside]
    ending = os.sep + os.path.normpath(name).rpartition(os.pardir + os.sep)[2]
    return [path for path in by_name.get(os.path.basename(name), ()) if path.endswith(ending)]


def _names_in(path: str) -> Iterator[str]:
    try:
        text = read_source(path)
    except UnreadableError:
        return
    for pattern in (*_INCLUDES, _MACRO) if _BY_MACRO.search(text) else _INCLUDES:
        yield from (name for name in pattern.findall(text) if os.path.basename(name).lower() not in FORTRAN_HEADERS)
