"""The kinds of entry, and when each still holds.

A whole scan's report holds while every look that it took at the disk shows the same, which needs no front end.
One file's result holds while its front end gives the same answers to the questions that the analysis asked,
though its places may have moved. Failing that, `starts.py` may still know the results of its functions.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from rmacheck.frontends.sources import Journal, Look, look
from rmacheck.model.findings import Report
from rmacheck.scan.cache.encoding import decode, encode
from rmacheck.scan.cache.places import Anchor, anchors, filled_lines, moved
from rmacheck.scan.cache.stamp import stamp
from rmacheck.scan.cache.store import Store, digest
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend, Question
    from rmacheck.model.location import Extract

Seen: TypeAlias = "set[tuple[Look, str]]"  # each look, with a digest of what it showed


class Grounds(NamedTuple):
    questions: Sequence[Question]
    answers: str  # their digest
    anchors: Sequence[Anchor]


class Kept(NamedTuple):
    """The entry of one file."""

    result: Any  # encoded
    grounds: Grounds
    closer_grounds: Grounds | None  # either will do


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
            sorted(options.kinds.items()),
        )
        self._project = digest(repr(surroundings) + (options.build.text if options.build else ""))
        self._settings = digest(
            repr((sorted(options.rules), options.ranks, list(options.include_dirs), list(options.defines.items())))
            + str(options.has_project)
        )
        self._answers: dict[tuple[Frontend, Question], tuple[str, list[Extract]]] = {}
        self._digests: dict[str | Extract, str] = {}  # a header is part of many answers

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
        """The file's result, if that is seen to hold without a parse."""
        kept = self._kept(path)
        return self._if_holds(frontend, kept.result, kept.grounds) if kept else None

    def renewed(self, frontend: Frontend, path: str) -> tuple[FileResult, Kept | None] | None:
        """As `result`, and with a new entry, after a closer look. That is work for a worker, since parsers crash."""
        if (kept := self._kept(path)) is None or kept.closer_grounds is None:
            return None
        if (result := self._if_holds(frontend, kept.result, kept.closer_grounds)) is None:
            return None
        return result, self._entry(frontend, result, kept.grounds.questions, kept.closer_grounds.questions)

    def entry(self, frontend: Frontend, path: str, result: FileResult) -> Kept | None:
        """Call this right after the file's analysis, in the same process, which holds the texts that were used."""
        if (asked := frontend.questions(path)) is None:
            return None
        return self._entry(frontend, result, sorted(asked), sorted(frontend.closer_questions(path)))

    def keep(self, path: str, kept: Kept) -> None:
        self._store.write(self._file_key(path), kept)

    def starts(self, path: str) -> dict[str, Any]:
        return self._store.read(self._starts_key(path)) or {}

    def keep_starts(self, path: str, entries: dict[str, Any]) -> None:
        if entries:
            self._store.write(self._starts_key(path), entries)

    def _kept(self, path: str) -> Kept | None:
        if (entry := self._store.read(self._file_key(path))) is None:
            return None
        result, grounds, closer = entry
        return Kept(result, _read_grounds(*grounds), closer and _read_grounds(*closer))

    def _entry(
        self, frontend: Frontend, result: FileResult, questions: Sequence[Question], closer: Sequence[Question]
    ) -> Kept | None:
        encoded = encode(result)

        def grounds_of(asked: Sequence[Question]) -> Grounds | None:
            answers, extracts = self._answered(frontend, asked)
            found = anchors(encoded, extracts)
            return None if found is None else Grounds(asked, answers, found)

        grounds = grounds_of(questions)
        return grounds and Kept(encoded, grounds, grounds_of(closer) if closer else None)

    def _if_holds(self, frontend: Frontend, result: Any, grounds: Grounds) -> FileResult | None:
        answers, extracts = self._answered(frontend, grounds.questions)
        found: FileResult | None = decode(
            moved(result, grounds.anchors, extracts) if answers == grounds.answers else None
        )
        return found

    def _answered(self, frontend: Frontend, questions: Iterable[Question]) -> tuple[str, list[Extract]]:
        """A digest of the answers, and the extracts among them."""
        answers = [self._answer(frontend, question) for question in questions]
        return digest("".join(each for each, _ in answers)), [each for _, extracts in answers for each in extracts]

    def _answer(self, frontend: Frontend, question: Question) -> tuple[str, list[Extract]]:
        if (frontend, question) not in self._answers:
            parts = list(frontend.answer(question))
            for part in (part for part in parts if part not in self._digests):
                self._digests[part] = digest(part if isinstance(part, str) else f"{part.path}\n{filled_lines(part)}")
            extracts = [part for part in parts if not isinstance(part, str)]
            self._answers[frontend, question] = digest("".join(map(self._digests.__getitem__, parts))), extracts
        return self._answers[frontend, question]

    def _scan_key(self, paths: Sequence[str]) -> str:
        return "\0".join(["scan", self._settings, *paths])

    def _starts_key(self, path: str) -> str:
        return "\0".join(["starts", self._settings, path])

    def _file_key(self, path: str) -> str:
        return "\0".join(["file", self._settings, path])


def _read_grounds(questions: list[list[str]], answers: str, anchored: list[list[Any]]) -> Grounds:
    return Grounds(list(map(tuple, questions)), answers, list(map(Anchor._make, anchored)))
