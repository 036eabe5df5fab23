"""Gets each file's result: from the cache, or else from a worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.sources import journal
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location
from rmacheck.scan.cache.entries import Cache, Kept, Seen, seen_in
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import CRASHED, OWN_FAULT, FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend


class _Outcome(NamedTuple):
    result: FileResult
    entry: Kept | None  # None if the result must not be kept
    seen: Seen


class Tasks:
    def __init__(self, options: ScanOptions, cache: Cache | None, progress: Callable[[int, int], None]) -> None:
        self.seen: Seen = set()  # by the workers
        self.is_repeatable = True  # the same looks at the disk would give the same results
        self._options = options
        self._cache = cache
        self._progress = progress
        self._done = self._total = 0
        self._results: dict[Frontend, dict[str, FileResult]] = {}

    def run(self, frontend: Frontend, paths: Sequence[str]) -> list[FileResult]:
        results = self._results.setdefault(frontend, {})
        fresh = [path for path in paths if path not in results]
        known = {path: self._cache.result(frontend, path) for path in fresh} if self._cache else {}
        results.update((path, result) for path, result in known.items() if result)
        # The dearest go first, lest one worker be left with them at the end.
        missing = sorted((x for x in fresh if x not in results), key=lambda path: -len(frontend.call_sites(path)))
        self._total += len(fresh)
        self._done += len(fresh) - len(missing)
        if missing:
            results.update(zip(missing, self._analyse(frontend, missing), strict=True))
        return [results[path] for path in paths]

    def _analyse(self, frontend: Frontend, paths: Sequence[str]) -> list[FileResult]:
        # The analysis is slow to import, and most commits have no work for it.
        from rmacheck.scan.cache.starts import KeptStarts
        from rmacheck.scan.files import analyse_file
        from rmacheck.scan.workers import run_all

        def analyse(path: str) -> tuple[FileResult, Kept | None]:
            frontend.skipped.clear()  # what earlier files left there is in their own results
            if self._cache:
                starts = KeptStarts(self._cache.starts(path))
                result = analyse_file(frontend, path, self._options, starts.recall)
                self._cache.keep_starts(path, starts.entries)
            else:
                result = analyse_file(frontend, path, self._options)
            result.sources = set(frontend.sources_used(path))
            # A fault of rmacheck's own may come from the machine, as when memory is short.
            is_sound = not any(item.reason.startswith(OWN_FAULT) for item in result.skipped)
            return result, self._cache.entry(frontend, path, result) if self._cache and is_sound else None

        def work(path: str) -> _Outcome:
            with journal() as looks:
                result, entry = (self._cache and self._cache.renewed(frontend, path)) or analyse(path)
            return _Outcome(result, entry, seen_in(looks) if self._cache else set())

        def finished(index: int, outcome: _Outcome | None) -> None:
            if self._cache and outcome and outcome.entry:  # at once, so that an interrupted scan keeps its work
                self._cache.keep(paths[index], outcome.entry)
                self.seen |= outcome.seen
            else:
                self.is_repeatable = False
            self._done += 1
            self._progress(self._done, self._total)

        outcomes = run_all([partial(work, path) for path in paths], self._options.jobs, finished)
        return [
            outcome.result if outcome else FileResult(skipped={Skipped(Location(path, 1), CRASHED)})
            for path, outcome in zip(paths, outcomes, strict=True)
        ]
