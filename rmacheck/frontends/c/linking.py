"""Resolves the names of one file's code, in the project's other files if need be."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from rmacheck.frontends.c.hosts import Hosts
from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.c.parsing import Parser
from rmacheck.frontends.c.pieces import Pieces
from rmacheck.frontends.c.symbols import Names, Symbols
from rmacheck.frontends.flags import CompilerFlags, likest
from rmacheck.frontends.sources import UnreadableError
from rmacheck.ir.program import Function, GlobalVariable, Question
from rmacheck.model.location import Extract

_MAX_CANDIDATES = 4

Found = TypeVar("Found")
_Key = tuple[str, str, str]  # a library's path, the number of its command, and further macros


class Project:
    """What the programs of a scan share: the names, and the files that they call into."""

    def __init__(self, parser: Parser, index: ProjectIndex, hosts: Hosts) -> None:
        self._hosts = hosts
        self.parser = parser
        self.index = index
        self.names = Names()
        # For the file that was loaded last:
        self.asked: set[Question] = set()
        self.asked_closely: set[Question] = set()  # in place of the whole text of libraries
        self.needed_whole: set[Question] = set()
        self._libraries: dict[_Key, Symbols | None] = {}
        self._keys: dict[Symbols, _Key] = {}
        self._pieces: dict[Symbols, Pieces] = {}

    def begin(self, path: str) -> None:
        self.asked, self.asked_closely, self.needed_whole = {("unit", path)}, set(), {("unit", path)}

    def library(self, path: str, callers_flags: CompilerFlags, defines: Mapping[str, str]) -> Symbols | None:
        """None if the file cannot be read."""
        self.asked.add(("unit", path))
        choices = self._hosts.flags(path)
        flags = likest(choices, callers_flags)
        symbols = None
        with suppress(UnreadableError):
            words = self.parser.inclusions.of(path, flags).words if defines else frozenset()
            relevant = {name: value for name, value in defines.items() if name in words}
            symbols = self._library((path, str(choices.index(flags)), json.dumps(relevant, sort_keys=True)))
        # In C++, templates and `auto` make one function's code rest on the body of another. And an edit may
        # come to name a macro that was left out.
        if symbols is None or symbols.tree.is_cxx or relevant != defines:
            self.needed_whole.add(("unit", path))
        if symbols is not None and not symbols.tree.is_cxx:
            self.asked_closely |= {("surroundings", path), ("library", *self._keys[symbols], "outside", "")}
        return symbols

    def _library(self, key: _Key) -> Symbols | None:
        if key not in self._libraries:
            path, command, defines = key
            self._libraries[key] = None
            with suppress(UnreadableError, IndexError):  # an earlier scan may have had more commands
                tree = self.parser.parse(path, self._hosts.flags(path)[int(command)], json.loads(defines))
                self._libraries[key] = symbols = Symbols(tree, self.names, self.index)
                self._keys[symbols] = key
        return self._libraries[key]

    def note(self, symbols: Symbols, aspect: str, name: str) -> None:
        """That the analysis rests on an aspect of a function, which `Pieces` tells."""
        if symbols in self._keys and not symbols.tree.is_cxx and (node := symbols.definition(name)):
            self.asked_closely.add(("library", *self._keys[symbols], aspect, node.name))

    def answer(self, about: Sequence[str]) -> Iterable[str | Extract]:
        path, command, defines, aspect, name = about
        if (symbols := self._library((path, command, defines))) is None:
            return ()
        if symbols not in self._pieces:
            self._pieces[symbols] = Pieces(symbols)
        return self._pieces[symbols].answer(aspect, name)


class CProgram:
    """`rival` is the file that it is linked with, of several that define the same names."""

    def __init__(
        self, project: Project, own: Symbols, flags: CompilerFlags, defines: Mapping[str, str], rival: str = ""
    ) -> None:
        self._project = project
        self._flags, self._defines, self._rival = flags, defines, rival
        self._linked = [own]
        self._functions: dict[str, Function | None] = {}
        self._variables: dict[str, GlobalVariable | None] = {}

    def function(self, name: str) -> Function | None:
        if name not in self._functions:
            self._functions[name] = self._find(name, Symbols.function)
        return self._functions[name]

    def variable(self, name: str) -> GlobalVariable | None:
        if name not in self._variables:
            self._variables[name] = self._find(name, Symbols.variable)
        return self._variables[name]

    def may_reach_rma(self, name: str) -> bool:
        """False if a function is known not to, without parsing another file."""
        if owner := next((symbols for symbols in self._linked if symbols.defines(name)), None):
            self._project.note(owner, "reach", name)
            return owner.may_reach_rma(name)
        if (words := self._project.names.words.get(name)) is None:
            return True
        self._project.asked.add(("reaches", *sorted(words)))
        return not self._project.index.rma_names.isdisjoint(words)

    def _find(self, name: str, look_up: Callable[[Symbols, str], Found | None]) -> Found | None:
        owners = [symbols for symbols in self._linked if symbols.defines(name)][:1]
        if not owners and (words := self._project.names.words.get(name)):
            near = self._linked[0].tree.main.path
            self._project.asked.add(("definers", near, *sorted(words)))
            paths = self._project.index.definers(words, near)
            paths = [self._rival] if self._rival in paths else paths
            libraries = [
                self._project.library(path, self._flags, self._defines)
                for path in paths
                if len(paths) <= _MAX_CANDIDATES
            ]
            owners = [symbols for symbols in libraries if symbols and symbols.defines(name)]
            if len(owners) == 1:
                self._linked += owners
        if len(owners) != 1:
            return None
        self._project.note(owners[0], "text", name)
        return look_up(owners[0], name)
