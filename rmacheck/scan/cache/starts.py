"""The results of a file's programs and functions, each of which holds while the IR that it used stays the same."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Any

from rmacheck.ir.fingerprints import Fingerprint, Line, fingerprint
from rmacheck.ir.program import Function, GlobalVariable, Program
from rmacheck.scan.cache.encoding import decode, encode
from rmacheck.scan.cache.places import lines_of, renumbered
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import StartResult
from rmacheck.scan.starts import Start, analyse_start


class KeptStarts:
    def __init__(self, earlier: Mapping[str, Any]) -> None:
        self._earlier = earlier
        self.entries: dict[str, Any] = {}  # for the next scan

    def recall(self, start: Start, program: Program, options: ScanOptions) -> StartResult:
        own = [fingerprint(start.function), fingerprint(tuple(start[1:]))]
        key = "".join(each.digest for each in own)
        if entry := key in self._earlier and _renewed(self._earlier[key], _Witnessed(program, own)):
            self.entries[key] = entry
            outcome: StartResult = decode(entry[-1])
            return outcome
        outcome = analyse_start(start, witnessed := _Witnessed(program, own), options)
        if not outcome.result.findings:  # their help looks at the distances between lines
            self.entries[key] = witnessed.entry(encode(outcome))
        return outcome


class _Witnessed:
    """A program that notes what it is asked, and answers."""

    def __init__(self, program: Program, own: Iterable[Fingerprint]) -> None:
        self._program = program
        self._asked: dict[tuple[str, str], str] = {}
        self.lines = [line for each in own for line in each.lines]

    def function(self, name: str) -> Function | None:
        self.ask("function", name)
        return self._program.function(name)

    def variable(self, name: str) -> GlobalVariable | None:
        self.ask("variable", name)
        return self._program.variable(name)

    def may_reach_rma(self, name: str) -> bool:
        self.ask("may_reach_rma", name)
        return self._program.may_reach_rma(name)

    def ask(self, method: str, name: str) -> str:
        """Returns the digest of the answer."""
        if (digest := self._asked.get((method, name))) is None:
            answer = getattr(self._program, method)(name)
            digest, lines = (str(answer), []) if answer is None or type(answer) is bool else fingerprint(answer)
            self._asked[method, name] = digest
            self.lines += lines
        return digest

    def entry(self, encoded: Any) -> list[Any]:
        asked = [(*question, digest) for question, digest in self._asked.items()]
        return [asked, [number for _, number in self.lines], encoded]


def _renewed(entry: list[Any], now: _Witnessed) -> list[Any] | None:
    """It stops at the first answer that differs, and so asks nothing that a new analysis would not."""
    asked, numbers, encoded = entry
    if any(now.ask(method, name) != digest for method, name, digest in asked):
        return None
    moves = sorted({((path, then), line) for (path, line), then in zip(now.lines, numbers, strict=True)})
    for ((path, then), line), ((other, later), next_line) in pairwise(moves):
        if path == other and not (then < later and line < next_line):
            return None
    lines: dict[Line, int] = dict(moves)
    places, fixed = lines_of(encoded, {path for path, _ in lines})
    if not places <= lines.keys() or any(lines.get(place, place[1]) != place[1] for place in fixed):
        return None
    return now.entry(renumbered(deepcopy(encoded), lines))
