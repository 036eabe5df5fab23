"""Follows the directives of a file under all sets of macros at once, to tell under which each line is compiled."""

from __future__ import annotations

from dataclasses import dataclass, field

from rmacheck.frontends.cpp.conditions import ALWAYS, OPENING, SIDES, Condition, read
from rmacheck.frontends.cpp.macros import Macro, define


@dataclass(slots=True)
class _Chain:
    """An open `#if`."""

    around: Condition
    untaken: Condition  # that no side so far is compiled
    before: dict[str, dict[str, Macro | None]] = field(default_factory=dict)  # of each name that a side changes


class Guards:
    def __init__(self) -> None:
        self.current = ALWAYS
        self._macros: dict[str, Macro | None] = {}  # those that `-D` cannot change
        self._chains: list[_Chain] = []

    def follow(self, keyword: str, argument: str) -> None:
        if keyword in OPENING:
            self._chains.append(_Chain(self.current, self.current))
        if keyword == "define":
            for name, macro in define(argument).items():
                self._forget(name)
                self._macros[name] = macro
        elif keyword == "undef":
            self._forget(name := argument.strip())
            self._macros[name] = None
        elif self._chains and (keyword in SIDES or keyword == "endif"):
            chain = self._chains[-1]
            for name, old in chain.before.items():
                self._macros.pop(name, None)
                self._macros |= old
            if keyword == "endif":
                self.current = self._chains.pop().around
                for name in chain.before:
                    self._forget(name)
            else:
                test = read(keyword, argument, self._macros)
                self.current, chain.untaken = chain.untaken.and_also(test), chain.untaken.and_also(test.negated())

    def _forget(self, name: str) -> None:
        old = {name: self._macros.pop(name)} if name in self._macros else {}
        if self._chains:
            self._chains[-1].before.setdefault(name, old)
