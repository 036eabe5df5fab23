"""The front end for Python."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from rmacheck.frontends.limits import TOO_FAR
from rmacheck.frontends.python.dependencies import Dependencies
from rmacheck.frontends.python.harness import Harness
from rmacheck.frontends.python.listing import listing_of
from rmacheck.frontends.python.project import Project
from rmacheck.frontends.python.sites import likely_call
from rmacheck.frontends.python.units import make_unit
from rmacheck.frontends.sources import Sources
from rmacheck.ir.listing import Listing
from rmacheck.ir.program import Program, Question, Unit
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Extract, Location


class PythonFrontend:
    def __init__(self, sources: Sources) -> None:
        self.skipped: list[Skipped] = []
        self._project = Project(sources.paths)
        self._dependencies = Dependencies(self._project)

    def call_sites(self, path: str) -> Sequence[Location]:
        modules = self._project.modules
        if (calls := self._project.window_calls(path)) and (module := modules.at(path)):
            return list(dict.fromkeys(map(module.location, calls)))
        return self._sites_in_unusable(path) if path in modules.problems else []

    def _sites_in_unusable(self, path: str) -> list[Location]:
        text = self._project.modules.text(path)
        line, reason = self._project.modules.problems[path]
        lines, pattern = enumerate(text.split("\n"), 1), likely_call(text)
        sites = [Location(path, at, call.start() + 1) for at, each in lines for call in pattern.finditer(each)]
        if sites or not text or "mpi4py" in text:
            skipped = [Skipped(place, reason) for place in sites or [Location(path, line)]]
            self.skipped += [each for each in skipped if each not in self.skipped]
        return sites

    def is_relevant(self, path: str) -> bool:
        return bool(self.call_sites(path)) or path in self._project.near_rma

    def parts(self, path: str) -> Collection[str]:
        return ()

    def listing(self, path: str) -> Listing | None:
        module = self._project.modules.at(path)
        return listing_of(path, module.tree) if module else None

    def dependents(self, paths: Collection[str]) -> Collection[str]:
        return self._dependencies.importers(paths)

    def sources_used(self, path: str) -> Collection[str]:
        return ()

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        self._project.used.clear()
        if path in self._project.too_far:
            self.skipped.append(Skipped(Location(path, 1, 1), TOO_FAR))
            return []
        scopes = self._project.scopes(self._project.modules.keys[path])
        if scopes is None:
            if not self.call_sites(path):  # else those are listed
                self.skipped.append(Skipped(Location(path, 1), self._project.modules.problems[path][1]))
            return []
        return [(make_unit(Harness(self._project, scopes)), self._project)]

    def questions(self, path: str) -> Collection[Question] | None:
        return self._dependencies.questions(path)

    def closer_questions(self, path: str) -> Collection[Question]:
        return list(self._dependencies.closer_questions(path))

    def answer(self, question: Question) -> Iterable[str | Extract]:
        return self._dependencies.answer(question)
