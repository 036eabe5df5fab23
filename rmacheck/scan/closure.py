"""Finds the faults that need the whole project and no caller, reading no more of it than it takes to rule them out."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

from rmacheck.analysis.families.flow import Call, Families, Family, Handle
from rmacheck.analysis.families.names import Names, Variable
from rmacheck.api.signature import Kind
from rmacheck.checks.closed import CREATIONS, Calls, closed_fault, suspects
from rmacheck.graph.brackets import OPENER_OF
from rmacheck.model.brackets import Bracket
from rmacheck.model.findings import Finding, Note
from rmacheck.model.location import Location, Spelling
from rmacheck.scan.account import is_about_whole_file
from rmacheck.scan.listings import Listings
from rmacheck.scan.results import FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend

_CALLS = {name.removeprefix("Win_"): name for name in (*OPENER_OF, *OPENER_OF.values(), *CREATIONS, "Win_fence")}
# The same mistake, as it shows where the window is made.
_AT_CREATION = {"lock-not-held": "lock-not-held", "epoch-not-closed": "window-leak"}
_CALL = re.compile(r"(?:win_|\.\s*)(\w+)")


class Closure:
    """`frontends` has one for each language of the project, with its files. `analyse` gives those files' results."""

    def __init__(
        self,
        frontends: Sequence[tuple[Frontend, list[str]]],
        analyse: Callable[[Frontend, Sequence[str]], Iterable[FileResult]],
        known: FileResult,
        named: Collection[str],
    ) -> None:
        self._frontends, self._analyse, self._known, self._named = frontends, analyse, known, named
        self._listings = Listings(frontends)
        self._names = Names(self._listings)
        self._families = Families(self._names)
        self._results, self._is_disguised = cache(self._results_of), cache(self._is_called_in_disguise)
        self._brackets = cache(self._brackets_by_place)

    def findings(self) -> Iterator[Finding]:
        """Those on the windows that the named files use."""
        pending = list(suspects(self._known.brackets))
        creations = [(call, list(self._families_of(call))) for call in pending if call.call in CREATIONS]
        # The other half of an epoch may be in a file that was not named.
        lacking = [each for _, families in creations for _, each in families if _lacks_a_partner(each)]
        if paths := frozenset().union(*(each.paths for each in lacking)):
            pending = list(suspects(self._results(paths).brackets))
        others = ((call, list(self._families_of(call))) for call in pending if call.call not in CREATIONS)
        explained: set[tuple[str | None, Variable]] = set()
        places: set[Location] = set()  # a generic name leads from one call to several wrappers
        for call, families in chain(others, creations):
            yield from () if families else self._in_project(call)
            for handle, family in families:
                if (finding := self._in_family(call, handle, family)) is None or finding.location in places:
                    continue
                places.add(finding.location)
                if call.call not in CREATIONS:
                    explained.add((_AT_CREATION.get(finding.rule), handle.variable))
                elif any((finding.rule, each) in explained for each in family.variables):
                    continue
                yield finding

    def _families_of(self, call: Bracket) -> Iterator[tuple[Handle, Family]]:
        """A wrapper's call is judged for each of its callers, if none of them can avoid it."""
        is_made = call.call in CREATIONS
        for own in self._handles(call):
            outer = self._families.in_callers(own, is_made=is_made) if is_made or call.is_certain else []
            for handle in outer or [own]:
                if (family := self._families.of(handle.variable)) and not family.paths.isdisjoint(self._named):
                    yield handle, family

    def _handles(self, call: Bracket) -> Iterable[Handle]:
        listing = self._listings.of(call.written_at.path)
        return self._families.handles_at(listing, call.written_at.line, call.call) if listing else ()

    def _in_family(self, call: Bracket, handle: Handle, family: Family) -> Finding | None:
        if handle.callers and call.call in CREATIONS:  # what follows it in this caller is not known
            call = replace(call, is_lifelong=True)
        if not closed_fault(call, self._calls_of(family, None)) or not self._families.is_all_in_sight(family):
            return None
        if handle.callers and handle.variable.name:
            call = replace(call, window=self._listings.as_written(handle.variable.name, handle.callers[-1]))
        finding = closed_fault(call, self._calls_of(family, paths := frozenset(family.paths)))
        if finding is None or not _is_news(finding, self._results(paths), handle):
            return None
        if not handle.callers:
            return finding
        # The wrapper is right for its other callers.
        note = Note(call.location, f"it leads to this call of {Spelling.of(call.spelling).call(call.call)}")
        return replace(finding, location=self._listings.start_of(handle.callers[-1]), related=(note,))

    def _calls_of(self, family: Family, paths: frozenset[str] | None) -> Calls:
        """As the results of these files show them. With none, a call that the named files do not reach is paired."""
        brackets = self._brackets(paths)
        own, unseen = [], set()
        for call in filter(self._is_compiled, family.calls):
            shown = [each for line in _lines(call) for each in brackets.get((call.path, line, _name_of(call)), ())]
            own += shown
            if not shown and (paths or call.spec.kind is Kind.WINDOW_CREATE or call.spec.base == "Win_free"):
                unseen.add(_name_of(call))
        return Calls(own, unseen)

    def _brackets_by_place(self, paths: frozenset[str] | None) -> dict[tuple[str, int, str], list[Bracket]]:
        found: dict[tuple[str, int, str], list[Bracket]] = {}
        for each in (self._results(paths) if paths else self._known).brackets:
            found.setdefault((each.written_at.path, each.written_at.line, each.call), []).append(each)
        return found

    def _is_compiled(self, call: Call) -> bool:
        """A method that is only handed on, as to `atexit`, is no call site."""
        listing = self._listings.of(call.path)
        is_method = listing is not None and listing.notation.has_lists
        return is_method or not self._listings.call_lines(call.path).isdisjoint(_lines(call))

    def _in_project(self, call: Bracket) -> Iterator[Finding]:
        """Where it is not known which calls the window can meet, those of all windows count."""
        if call.is_lent or call.is_bypassed or call.location.path not in self._named:
            return
        variables = [each.variable for each in self._handles(call)]
        if call.call in CREATIONS and all(map(self._families.may_be_handed_out, variables)):
            return
        if any(not each.home and self._families.may_be_handed_out(each) for each in variables):
            return  # a caller that is given a global's handle may open and end its epochs
        # More facts only rule out more, but for the want of a creation.
        if closed_fault(call, self._known_calls):
            whole = self._results(None)
            finding = closed_fault(call, Calls(whole.brackets, self._unseen(whole)))
            yield from [finding] if finding and _is_news(finding, whole) else ()

    @cached_property
    def _known_calls(self) -> Calls:
        return Calls(self._known.brackets, () if Calls(self._known.brackets).has(*CREATIONS) else CREATIONS[-1:])

    def _results_of(self, paths: Collection[str] | None) -> FileResult:
        """With those that are known. For no paths, of all files with RMA calls."""
        total = FileResult()
        total.add(self._known)
        for frontend, own in self._frontends:
            wanted = (x for x in own if (x in paths if paths else frontend.call_sites(x) or frontend.parts(x)))
            for result in self._analyse(frontend, list(filter(frontend.is_relevant, wanted))):
                total.add(result)
        return total

    def _unseen(self, whole: FileResult) -> set[str]:
        """The names of the calls in the text that no run has shown anything of."""
        shown = {each.written_at for each in whole.brackets}
        sites = (site for frontend, paths in self._frontends for path in paths for site in frontend.call_sites(path))
        text = self._listings.text
        unreached = {name for site in sites if site not in shown for name in _names_at(text(site.path), site)}
        return unreached.union(filter(self._is_disguised, _CALLS.values()))

    def _is_called_in_disguise(self, call: str) -> bool:
        """As when a macro pastes its prefix on, or a template is given its address."""
        whole = (each for each in self._names.occurrences(f"MPI_{call}") if not each.place.is_called)
        return any(self._names.occurrences(call)) or any(whole)


def _is_news(finding: Finding, results: FileResult, handle: Handle | None = None) -> bool:
    """Whether all files could be read, and no run has already shown a fault there."""
    if any(map(is_about_whole_file, results.skipped)):
        return False
    is_lifted = handle is not None and bool(handle.callers)
    place = handle.callers[-1] if handle and is_lifted else finding.location
    shown = [each for each in results.findings if each.rule == finding.rule or not is_lifted]
    places = [other for each in shown for other in (each.location, *(note.location for note in each.related))]
    # A run's finding in the caller's file names the wrapper's call, but not the line that led there.
    near = (note.location for each in shown if each.location.path == place.path for note in each.related)
    places += [place] if is_lifted and finding.location in near else []
    return all((each.path, each.line) != (place.path, place.line) for each in places)


def _lacks_a_partner(family: Family) -> bool:
    names = {call.spec.base for call in family.calls}
    ended = {OPENER_OF[name] for name in names if name in OPENER_OF} - {"Win_create"}
    return ended != names.intersection(OPENER_OF.values()) - {"Win_create"}


def _name_of(call: Call) -> str:
    return "Put" if call.spec.kind is Kind.OPERATION else call.spec.base


def _lines(call: Call) -> range:
    return range(call.line.first, call.line.last + 1)


def _names_at(text: str, site: Location) -> Iterable[str]:
    with suppress(IndexError):
        line = text.split("\n")[site.line - 1]
        if words := _CALL.findall(line) or re.findall(r"mpi_(\w+)", line):
            return [_CALLS[word] for word in words if word in _CALLS]
    return _CALLS.values()
