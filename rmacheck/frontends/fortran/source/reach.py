"""Which names may lead to which RMA calls, judged by the words of each procedure. It errs toward more."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from rmacheck.analysis.mentions import distances, listed_in
from rmacheck.api.signature import CallSpec, Kind
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.source.files import MACRO, Files
from rmacheck.frontends.fortran.source.lines import is_fragment
from rmacheck.frontends.fortran.syntax.text import any_word, words
from rmacheck.model.location import Location

_MAX_DISTANT_ENTRIES = 20

_HEAD = re.compile(
    rf"({any_word('subroutine', 'function', 'interface', 'program', 'module')}(?:[ \t]+procedure)?)\b[ \t]*(\w*)"
)
_PROCEDURE = re.compile(rf"(?:{any_word('subroutine', 'function')})[ \t]+(\w+)")
_GENERIC = re.compile(
    r"interface[ \t]+(\w+)[ \t]*\n(\s*(?:#|module|procedure|subroutine).*?)end[ \t]*interface", re.DOTALL
)
_ENTRY = re.compile(r"\bentry[ \t]+(\w+)")
_ALIAS = re.compile(r"=>[\w \t,]+")
_LAST_NAME = re.compile(r"\b(\w+)[ \t]*\Z")
_MAX_NAME_LENGTH = 100  # with the blanks after it
_FINALIZED_TYPE = re.compile(r"\bfinal\b[ \t:]+(\w+).*?end[ \t]*type[ \t]+(\w+)", re.DOTALL)


class Reach:
    """Its tables hold words in lower case, and the paths of files, each with how many calls away it is."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._callers: dict[str, set[str]] = defaultdict(set)  # by word, the procedures whose text holds it
        self._aliases: dict[str, set[str]] = defaultdict(set)  # by word, the macros, generics and renames for it
        self.paths: dict[str, set[str]] = defaultdict(set)  # by word, the files that hold it
        for path in dict.fromkeys([*files.units, *files.hosts]):
            self._add_file(path)

    @cached_property
    def to_rma(self) -> dict[str, int]:
        return self._distances(word for word, spec in self._mpi_calls.items() if spec.is_rma)

    @cached_property
    def entry_distance(self) -> int:
        """A procedure is analysed on its own if it uses a name that is at most this far from an RMA call.

        Only a large project has a limit: there the distant ones are many, and their runs end before they get to one.
        """
        distant = [distance for name, distance in self.to_rma.items() if distance > 2 and name.isidentifier()]
        if len(distant) <= _MAX_DISTANT_ENTRIES:
            return max([2, *distant])
        return 2 if distant.count(3) <= _MAX_DISTANT_ENTRIES else 1

    def first_distant(self, path: str) -> Location | None:
        """The file's first procedure that leads to an RMA call, but is too far from any to be analysed on its own."""
        file = self._files.get(path)
        for head in _PROCEDURE.finditer(file.code):
            if self.to_rma.get(head[1], 0) > self.entry_distance + 1:
                line = file.lines[file.code.count("\n", 0, head.start())]
                return Location(line.path, line.number, 1)
        return None

    @cached_property
    def to_creation(self) -> dict[str, int]:
        return self._distances(word for word, spec in self._mpi_calls.items() if spec.kind is Kind.WINDOW_CREATE)

    @cached_property
    def _mpi_calls(self) -> dict[str, CallSpec]:
        found = ((word, find_call(word, ignore_case=True)) for word in [*self.paths, *self._aliases] if "mpi_" in word)
        return {word: spelled.spec for word, spelled in found if spelled}

    def _distances(self, targets: Iterable[str]) -> dict[str, int]:
        return distances(targets, listed_in(self._callers), listed_in(self._aliases, self.paths))

    def _add_file(self, path: str) -> None:
        file = self._files.get(path)
        includes = [] if is_fragment(path) else self._files.included_by(path)
        for name, text in MACRO.findall(file.code) + _GENERIC.findall(file.code):
            _link(self._aliases, words(text), name)
        for alias in _ALIAS.finditer(file.code):
            for name in _LAST_NAME.findall(file.code, max(alias.start() - _MAX_NAME_LENGTH, 0), alias.start()):
                _link(self._aliases, words(alias[0]), name)
        for finalizer, type_name in _FINALIZED_TYPE.findall(file.code) if "final" in file.code else ():
            _link(self._aliases, [finalizer], type_name)
        pieces = _HEAD.split(MACRO.sub("", file.code))
        held = words(pieces[0]).union(includes)
        for before, name, text in zip(pieces[::3], pieces[2::3], pieces[3::3], strict=False):
            held |= (used := words(text))
            if name and not before.rstrip(" \t").endswith("end"):
                _link(self._callers, used.union(includes if "include" in text else ()), name)
                for entry in _ENTRY.findall(text) if "entry" in used else ():
                    _link(self._aliases, [name], entry)
        _link(self.paths, held, path)


def _link(table: dict[str, set[str]], keys: Iterable[str], user: str) -> None:
    for key in keys:
        table[key].add(user)
