"""Finds the faults that need the whole project and no caller, reading no more of it than it takes to rule them out."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from rmacheck.analysis.families import Code, family_of, name_of
from rmacheck.checks.closed import CREATIONS, Project, closed_faults
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.graph.brackets import OPENER_OF
from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.model.findings import Finding
from rmacheck.model.location import Location
from rmacheck.scan.account import is_about_whole_file
from rmacheck.scan.languages import language_of
from rmacheck.scan.results import FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend

_CALLS = {name.removeprefix("Win_"): name for name in (*OPENER_OF, *OPENER_OF.values(), *CREATIONS, "Win_fence")}
_CALL = re.compile(r"(?:win_|\.\s*)(\w+)")


class Closure:
    """`frontends` has one for each language of the project, with its files. `analyse` gives those files' results."""

    def __init__(
        self,
        frontends: Sequence[tuple[Frontend, list[str]]],
        analyse: Callable[[Frontend, Sequence[str]], Iterable[FileResult]],
    ) -> None:
        self._frontends, self._analyse = frontends, analyse
        self._kept: dict[str, bool] = {}
        self._text = cache(_lower_text)
        self._read: dict[str, Code] = {}

    def findings(self, known: FileResult, named: Collection[str]) -> Iterator[Finding]:
        """Those on the windows that the named files use."""
        own = (each for each in known.brackets if each.location.path in named and not each.is_lent)
        if not (windows := {name_of(each.window) for each in own if each.pairing is Pairing.LOOSE}):
            return
        brackets = known.brackets.union(*(each.brackets for each in self._results(windows - {""})))
        # More facts only rule out more, but for the want of a creation.
        assumed = Project(brackets, CREATIONS[-1:])
        if not any(closed_faults(assumed, self._is_kept)):
            return
        whole = FileResult()
        for result in self._results(None):
            whole.add(result)
        if any(map(is_about_whole_file, whole.skipped)):
            return
        reported = {place for each in whole.findings for place in (each.location, *(x.location for x in each.related))}
        for call, finding in closed_faults(Project(whole.brackets, self._unseen(whole)), self._is_kept):
            is_ours = name_of(call.window) in windows
            if is_ours and call.location not in reported:
                yield finding

    def _results(self, words: Collection[str] | None) -> Iterator[FileResult]:
        """Of the files with RMA calls that hold one of the words, or of all."""
        for frontend, paths in self._frontends:
            likely = (path for path in paths if words is None or any(self._holds(path, word) for word in words))
            chosen = [
                path
                for path in likely
                if frontend.is_relevant(path) and (frontend.call_sites(path) or frontend.parts(path))
            ]
            yield from self._analyse(frontend, chosen)

    def _unseen(self, whole: FileResult) -> set[str]:
        """The names of the calls in the text that no run has shown anything of."""
        shown = {each.written_at for each in whole.brackets}
        sites = (site for frontend, paths in self._frontends for path in paths for site in frontend.call_sites(path))
        return {name for site in sites if site not in shown for name in _names_at(self._text(site.path), site)}

    def _is_kept(self, creation: Bracket) -> bool:
        if creation.window not in self._kept:
            self._kept[creation.window] = family_of(creation.window, self._codes).is_kept
        return self._kept[creation.window]

    def _codes(self, word: str) -> Iterator[Code]:
        for frontend, paths in self._frontends:
            for path in (path for path in paths if self._holds(path, word)):
                if path not in self._read:
                    is_cxx = language_of(path) in ("C", None) and not path.endswith(".c")
                    self._read[path] = Code(frontend.statements(path), is_cxx)
                yield self._read[path]

    def _holds(self, path: str, word: str) -> bool:
        return word.lower() in self._text(path)


def _lower_text(path: str) -> str:
    with suppress(UnreadableError):
        return read_source(path).lower()
    return ""


def _names_at(text: str, site: Location) -> Iterable[str]:
    with suppress(IndexError):
        line = text.split("\n")[site.line - 1]
        if words := _CALL.findall(line) or re.findall(r"mpi_(\w+)", line):
            return [_CALLS[word] for word in words if word in _CALLS]
    return _CALLS.values()
