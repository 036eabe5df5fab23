"""Resolves the names of one file's code, in the project's other files if need be."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

from rmacheck.frontends.c.hosts import Hosts
from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.c.parsing import Parser
from rmacheck.frontends.c.symbols import Names, Symbols
from rmacheck.frontends.flags import CompilerFlags, likest
from rmacheck.frontends.sources import UnreadableError
from rmacheck.ir.program import Function, GlobalVariable, Question

_MAX_CANDIDATES = 4

Found = TypeVar("Found")


class Project:
    """What the programs of a scan share: the names, and the files that they call into."""

    def __init__(self, parser: Parser, index: ProjectIndex, hosts: Hosts) -> None:
        self._hosts = hosts
        self.parser = parser
        self.index = index
        self.names = Names()
        self.asked: set[Question] = set()  # for the file that was loaded last
        self._libraries: dict[tuple[str, str, frozenset[tuple[str, str]]], Symbols | None] = {}

    def library(self, path: str, callers_flags: CompilerFlags, defines: Mapping[str, str]) -> Symbols | None:
        """None if the file cannot be read."""
        self.asked.add(("unit", path))
        flags = likest(self._hosts.flags(path), callers_flags)
        try:
            words = self.parser.inclusions.of(path, flags).words if defines else frozenset()
            relevant = {name: value for name, value in defines.items() if name in words}
            if (key := (path, flags.key, frozenset(relevant.items()))) not in self._libraries:
                self._libraries[key] = None
                self._libraries[key] = Symbols(self.parser.parse(path, flags, relevant), self.names, self.index)
        except UnreadableError:
            return None
        return self._libraries[key]


class CProgram:
    def __init__(self, project: Project, own: Symbols, flags: CompilerFlags, defines: Mapping[str, str]) -> None:
        self._project = project
        self._flags, self._defines = flags, defines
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
            libraries = [
                self._project.library(path, self._flags, self._defines)
                for path in paths
                if len(paths) <= _MAX_CANDIDATES
            ]
            owners = [symbols for symbols in libraries if symbols and symbols.defines(name)]
            if len(owners) == 1:
                self._linked += owners
        return look_up(owners[0], name) if len(owners) == 1 else None
