"""Reads an OpenMP directive of any language as a plan: the regions that it opens, and what waits after them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rmacheck.ir.expressions import Binary, Constant, Expression
from rmacheck.ir.instructions import Awaited, Construct

_TOKEN = re.compile(r"\w+|[()]")
_MODIFIER = re.compile(r"^[^:]*:(?!:)")  # as in `if(parallel: n > 1)`
_LOOPS = ("for", "do", "loop", "taskloop")
_WORKSHARING = ("for", "do", "loop", "sections", "single", "workshare")
_STANDALONE = {"barrier": Awaited.TEAM, "taskwait": Awaited.TASKS, "flush": Awaited.MEMORY}
_REGIONS = {
    **dict.fromkeys((*_LOOPS, "single", "workshare", "section"), Construct.ONCE),
    **dict.fromkeys(("master", "masked"), Construct.MASTER),
    "parallel": Construct.TEAM,
    "task": Construct.TASK,
    "critical": Construct.CRITICAL,
    "ordered": Construct.ORDERED,
    "atomic": Construct.ATOMIC,
}
_NAMES = {*_REGIONS, *_STANDALONE, "sections", "taskgroup"}


class Region(NamedTuple):
    construct: Construct
    name: str = ""


class Plan(NamedTuple):
    """A directive that says nothing about threads of the host has no words."""

    words: tuple[str, ...]  # of its name, as in `parallel for`
    clauses: dict[str, list[str]]  # what each has in its parentheses
    is_end: bool = False

    @property
    def regions(self) -> list[Region]:
        """The outermost first. It has the private variables, and a loop's iterations are not among them."""
        regions = [
            Region(_REGIONS[word], "".join(self.clauses.get(word, ())) if word == "critical" else "")
            for word in self.words
            if word in _REGIONS and not (word == "ordered" and "depend" in self.clauses)
        ]
        # All such tasks are ordered, since different names may be of the same memory.
        return regions + [Region(Construct.ORDERED, "depend")] * ("task" in self.words and "depend" in self.clauses)

    @property
    def shares_loop(self) -> bool:
        return any(word in _LOOPS for word in self.words)

    @property
    def awaited_here(self) -> Awaited | None:
        return _STANDALONE.get(self.words[0]) if self.words else None

    @property
    def awaited_after(self) -> Awaited | None:
        """The end of a team waits by itself."""
        if self.words[:1] in (("taskgroup",), ("taskloop",)) and "nogroup" not in self.clauses:
            return Awaited.TASKS
        return Awaited.TEAM if self.words and self.words[0] in _WORKSHARING and "nowait" not in self.clauses else None

    @property
    def private(self) -> list[str]:
        return self.listed("private", "firstprivate", "linear") + self.merged

    @property
    def merged(self) -> list[str]:
        """The private variables whose originals are written at the end."""
        return self.listed("lastprivate", "reduction")

    def listed(self, *clauses: str) -> list[str]:
        lists = (
            text if name == "linear" else _MODIFIER.sub("", text)
            for name in clauses
            for text in self.clauses.get(name, ())
        )
        return [each.strip() for text in lists for each in text.split(",") if each.strip().isidentifier()]

    def threads(self, value_of: Callable[[str], Expression]) -> Expression | None:
        """How many its team asks for."""
        count, test = (
            value_of(_MODIFIER.sub("", self.clauses[name][0]).strip()) if name in self.clauses else None
            for name in ("num_threads", "if")
        )
        return count if test is None else Binary("*", Binary("!=", test, Constant(0)), count or Constant(2))


def plan_of(text: str) -> Plan:
    """`text` is what follows `omp`."""
    clauses: dict[str, list[str]] = {}
    for word, inside in _parts(text):
        clauses.setdefault(word, []).append(inside)
    # Fortran may leave out the blanks of a name.
    head = re.sub(r"^(end)?\s*(parallel)?", r"\1 \2 ", text.strip()).partition("(")[0].replace(",", " ").split()
    is_end = head[:1] == ["end"]
    words: list[str] = []
    for word in head[is_end:]:
        if word not in _NAMES or (words and words[-1] not in ("parallel", "master", "masked")):
            break
        words.append(word)
    return Plan(tuple(words), clauses, is_end)


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Each word outside parentheses, with what those after it hold."""
    word, inside, depth, start = "", "", 0, 0
    for token in _TOKEN.finditer(text):
        if token[0] == "(":
            depth, start = depth + 1, start if depth else token.end()
        elif token[0] == ")":
            depth, inside = depth - 1, text[start : token.start()].strip()
        elif not depth:
            yield word, inside
            word, inside = token[0], ""
    yield word, inside
