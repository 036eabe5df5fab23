"""Finds the headers of a file before it is parsed, and never among those of the machine."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.known import DIALECTS, WITH_OWN_NAMES
from rmacheck.frontends.c.expansion import check_includes, check_macros
from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.c.mpi_header import mpi_header
from rmacheck.frontends.c.text import Conditions, Include, SourceText
from rmacheck.frontends.flags import CompilerFlags
from rmacheck.frontends.sources import UnreadableError, forced_includes, is_file, is_special

OWN_HEADERS = str(Path(__file__).parent / "include")
# Holds no file. What the parser finds there, after it has looked everywhere else, is made up for one parse.
MADE_UP_HEADERS = os.path.join(OWN_HEADERS, "made-up")
MPI_DECLARATIONS = os.path.join(MADE_UP_HEADERS, "mpi-declarations.h")
FORCED_INCLUDES = os.path.join(MADE_UP_HEADERS, "forced-includes.h")

_NOT_FOUND = "was not found"
_MPI_HEADERS = frozenset(header for dialect in DIALECTS if dialect not in WITH_OWN_NAMES for header in dialect.headers)
_WITH_OWN_NAMES = {header: dialect for dialect in WITH_OWN_NAMES for header in dialect.headers}
# The headers of the standard libraries, by the one of our own that stands in for them.
_STAND_INS = {
    "libc.h": "alloca.h ctype.h errno.h fcntl.h float.h getopt.h inttypes.h limits.h malloc.h math.h memory.h omp.h "
    "pthread.h sched.h signal.h stdarg.h stdio.h stdlib.h string.h strings.h sys/mman.h sys/param.h sys/resource.h "
    "sys/stat.h sys/time.h sys/types.h time.h unistd.h",
    "cxx/core.hpp": "cctype cerrno cfloat cinttypes climits cmath csignal cstdarg cstddef cstdint cstdio cstdlib "
    "cstring ctime initializer_list limits new tuple type_traits typeinfo utility",
    "cxx/library.hpp": "algorithm array atomic charconv chrono complex concepts deque exception fstream functional "
    "iomanip ios iosfwd iostream istream iterator list map memory mutex numeric optional ostream queue random ranges "
    "set shared_mutex span sstream stack stdexcept string string_view thread unordered_map unordered_set "
    "valarray variant vector",
    "assert.h": "cassert",
}
_STAND_IN_FOR = {name: stand_in for stand_in, names in _STAND_INS.items() for name in names.split()}


@dataclass
class Inclusion:
    """All that one file may include, in any configuration."""

    files: dict[str, SourceText] = field(default_factory=dict)  # the user's, beginning with that file
    made_up: dict[str, SourceText] = field(default_factory=dict)
    headers: dict[tuple[SourceText, str], SourceText] = field(default_factory=dict)  # by includer and name
    dialects: set[Dialect] = field(default_factory=set)  # those with names of their own, whose header it includes
    tested: list[str] = field(default_factory=list)  # the files that `__has_include` finds
    unreadable: list[str] = field(default_factory=list)
    # The includes that are taken as empty, each with its file and the name in it, and why.
    empty: dict[tuple[SourceText, str], str] = field(default_factory=dict)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*(source.words for source in self.files.values()))

    @cached_property
    def counts_lines(self) -> bool:
        return any(source.counts_lines for source in self.files.values())

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(next(iter(self.files.values())), self.headers)

    def empty_includes(self) -> Iterator[tuple[SourceText, int, str]]:
        """Where each of `empty` stands, and a clause that says why it is."""
        for (source, name), why in self.empty.items():
            for line in source.directives:
                if line.word == "include" and name in source.text[line.start : line.end]:
                    yield source, source.text.index("#", line.start), f"`{name}` {why}"

    def of_mpi(self) -> Iterator[tuple[SourceText, int]]:
        """Where MPI's header is included."""
        for source in self.files.values():
            if any(each.name in _MPI_HEADERS for each in source.includes):
                included = ((line, source.included_by(line)) for line in source.directives)
                yield from ((source, line.start) for line, each in included if each and each.name in _MPI_HEADERS)

    def make_up(self, path: str, text: str) -> None:
        self.made_up.setdefault(path, SourceText(path, text))


class Inclusions:
    def __init__(self, index: ProjectIndex) -> None:
        self._index = index
        self._known: dict[tuple[str, str], Inclusion] = {}

    def of(self, path: str, flags: CompilerFlags) -> Inclusion:
        """Raises `UnreadableError`."""
        if (key := (path, flags.key)) not in self._known:
            inclusion = _gather(self._index.text(path), self._index, flags)
            check_macros(inclusion.files[path], inclusion.files.values())
            given = SourceText("", " ".join(flags.defines.values()))
            is_whole = any(source.hides_names for source in (*inclusion.files.values(), given))
            header = mpi_header(inclusion.words | given.words, inclusion.dialects, is_whole=is_whole)
            inclusion.make_up(MPI_DECLARATIONS, header)
            self._known[key] = inclusion
        return self._known[key]


def is_own(source: SourceText) -> bool:
    return source.path.startswith(OWN_HEADERS)


def _gather(main: SourceText, index: ProjectIndex, flags: CompilerFlags) -> Inclusion:
    inclusion, include_dirs = Inclusion({main.path: main}), flags.include_dirs
    inclusion.make_up(FORCED_INCLUDES, forced_includes(flags))
    pending = [main, inclusion.made_up[FORCED_INCLUDES]]
    while pending:
        source = pending.pop()
        for name in source.tested_includes:
            folders = (os.path.dirname(source.path), *include_dirs)
            inclusion.tested += filter(is_file, (os.path.join(folder, name) for folder in folders))
        for include in (*source.includes, *source.computed_includes):
            path = _resolve(include, source, main, index, include_dirs, inclusion)
            if path is None:
                continue
            try:
                header = index.text(path)
            except UnreadableError as error:
                inclusion.unreadable.append(path)
                inclusion.empty[source, include.name] = f"was not read ({error})"
                inclusion.make_up(path, "")
                continue
            inclusion.headers[source, include.name] = header
            if path not in inclusion.files:
                inclusion.files[path] = header
                pending.append(header)
    check_includes(main, inclusion.headers)
    return inclusion


def _resolve(
    include: Include,
    source: SourceText,
    main: SourceText,
    index: ProjectIndex,
    include_dirs: Sequence[str],
    inclusion: Inclusion,
) -> str | None:
    """The user's file that the parser will read for an `#include`, after making up what leads it there."""
    name = include.name
    beside = os.path.normpath(os.path.join(os.path.dirname(source.path), name))
    is_mpi = name in _MPI_HEADERS
    if (dialect := _WITH_OWN_NAMES.get(name)) and not _is_opened(beside) and not index.headers_named(name, main.path):
        inclusion.dialects.add(dialect)
        is_mpi = True
    if include.is_quoted and _is_opened(beside) and not is_mpi:
        return beside
    if (is_mpi or os.path.isabs(name) or name.startswith(os.pardir)) and beside != main.path:
        inclusion.make_up(beside, "")  # MPI is declared already, and a device or a pipe must not be read
    if is_mpi or name in _STAND_IN_FOR:
        # A project may have a "memory.h" of its own.
        namesakes = index.headers_named(name, main.path)[:1] if include.is_quoted and not is_mpi else []
        headers = [] if is_mpi else [_STAND_IN_FOR[name], *namesakes]
        inclusion.make_up(os.path.join(OWN_HEADERS, name), "".join(f"#include <{each}>\n" for each in headers))
        return next(iter(namesakes), None)
    if os.path.isfile(os.path.join(OWN_HEADERS, name)):
        return None
    for folder in include_dirs:
        if _is_opened(path := os.path.normpath(os.path.join(folder, name))):
            return path
    if os.path.isabs(name) or name.startswith(os.pardir):
        inclusion.empty[source, name] = _NOT_FOUND
        return None
    found = next(iter(index.headers_named(name, main.path)), None) or _in_enclosing_folders(name, source.path)
    if found == source.path:
        found = None
    if found is None and not main.path.endswith(os.sep + os.path.normpath(name)):  # else it is being read already
        inclusion.empty[source, name] = _NOT_FOUND
    inclusion.make_up(os.path.join(MADE_UP_HEADERS, name), f'#include "{found}"\n' if found else "")
    return found


def _is_opened(path: str) -> bool:
    """A pipe counts, so that it is found unreadable before the parser waits for it."""
    return is_file(path) or is_special(path)


def _in_enclosing_folders(name: str, path: str) -> str | None:
    """Look for a header that is not among the scanned files, as far up as a small project reaches."""
    folders = Path(path).parents[:-2][:3]
    candidates = (folder / inner / name for folder in folders for inner in ("", "include"))
    return next((os.path.normpath(each) for each in candidates if is_file(str(each))), None)
