"""The two kinds of entry, and when each still holds.

A whole scan's report holds while every look that it took at the disk shows the same, which needs no front end.
One file's result holds while its front end gives the same answers to the questions that the analysis asked.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rmacheck.frontends.sources import Journal, Look, look
from rmacheck.model.findings import Report
from rmacheck.scan.cache.encoding import decode, encode
from rmacheck.scan.cache.stamp import stamp
from rmacheck.scan.cache.store import Store, digest
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend, Question

Seen: TypeAlias = "set[tuple[Look, str]]"  # each look, with a digest of what it showed


class Grounds(NamedTuple):
    questions: Sequence[Question]
    answers: str  # their digest


def seen_in(journal: Journal) -> Seen:
    return {(wanted, shown and digest(shown)) for wanted, shown in journal}


class Cache:
    def __init__(self, folder: str, options: ScanOptions) -> None:
        self._store = Store(folder, digest(stamp()))
        surroundings = (
            options.context,
            sorted(options.excluded),
            sorted(options.languages.items()),
            sorted(options.lone),
        )
        self._project = digest(repr(surroundings) + (options.build.text if options.build else ""))
        self._settings = digest(
            repr((sorted(options.rules), options.ranks, list(options.include_dirs), list(options.defines.items())))
            + str(options.has_project)
        )
        self._answers: dict[tuple[Frontend, Question], str] = {}
        self._digests: dict[str, str] = {}  # a header is part of many answers

    def report(self, paths: Sequence[str]) -> Report | None:
        entry = self._store.read(self._scan_key(paths))
        if entry is None or entry["project"] != self._project:
            return None
        for wanted, then in entry["seen"]:
            if ((shown := look(tuple(wanted))) and digest(shown)) != then:
                return None
        report: Report = decode(entry["report"])
        return report

    def keep_report(self, paths: Sequence[str], report: Report, seen: Seen) -> None:
        """A file that changed during the scan was seen in two ways, which never hold together."""
        self._store.write(
            self._scan_key(paths), {"project": self._project, "seen": sorted(seen), "report": encode(report)}
        )

    def result(self, frontend: Frontend, path: str) -> FileResult | None:
        entry = self._store.read(self._file_key(path))
        if entry is None or self._answered(frontend, map(tuple, entry["questions"])) != entry["answers"]:
            return None
        result: FileResult = decode(entry["result"])
        return result

    def grounds(self, frontend: Frontend, path: str) -> Grounds | None:
        """Call this right after the file's analysis, in the same process, which holds the texts that were used."""
        if (asked := frontend.questions(path)) is None:
            return None
        questions = sorted(asked)
        return Grounds(questions, self._answered(frontend, questions))

    def keep_result(self, path: str, result: FileResult, grounds: Grounds) -> None:
        self._store.write(self._file_key(path), {**grounds._asdict(), "result": encode(result)})

    def _answered(self, frontend: Frontend, questions: Iterable[Question]) -> str:
        return digest("".join(self._answer(frontend, question) for question in questions))

    def _answer(self, frontend: Frontend, question: Question) -> str:
        if (frontend, question) not in self._answers:
            parts = list(frontend.answer(question))
            self._digests.update((part, digest(part)) for part in parts if part not in self._digests)
            self._answers[frontend, question] = digest("".join(map(self._digests.__getitem__, parts)))
        return self._answers[frontend, question]

    def _scan_key(self, paths: Sequence[str]) -> str:
        return "\0".join(["scan", self._settings, *paths])

    def _file_key(self, path: str) -> str:
        return "\0".join(["file", self._settings, path])
