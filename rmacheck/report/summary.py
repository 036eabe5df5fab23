"""The closing lines of a report: what was skipped, what was found and how much was analysed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rmacheck.model.findings import Report, Severity, Skipped
from rmacheck.model.location import Location
from rmacheck.report.text import Colour, Palette, counted, printable, shown_place

_MAX_REASONS = 8
_MAX_PLACES = 3


def summarize(report: Report, palette: Palette) -> str:
    lines = [
        *_skipped_lines(report.skipped, palette),
        *(f"{palette.paint('note', Colour.BLUE)}: {printable(notice)}" for notice in report.notices),
        palette.paint(verdict(report), Colour.BOLD),
    ]
    return "".join(f"{line}\n" for line in lines)


def verdict(report: Report) -> str:
    totals = Counter(finding.severity for finding in report.findings)
    found = " and ".join(counted(totals[severity], severity.value) for severity in Severity if totals[severity])
    if report.calls_seen:
        coverage = f"Analysed {report.calls_analysed} of {counted(report.calls_seen, 'RMA call')}"
    else:
        coverage = "The RMA calls are in other files" if report.findings else "Saw no RMA calls"
    if report.skipped:
        coverage += f"; skipped {counted(len(report.skipped), 'place')}"
    return f"Found {found or 'no faults'}. {coverage}."


def _skipped_lines(skipped: Sequence[Skipped], palette: Palette) -> Iterator[str]:
    places: dict[str, list[Location]] = defaultdict(list)
    for item in skipped:
        places[item.reason].append(item.location)
    commonest = sorted(places, key=lambda reason: -len(places[reason]))[:_MAX_REASONS]
    label = palette.paint("skipped", Colour.YELLOW)
    hidden = len(skipped)
    for reason in commonest:
        shown = places[reason][:_MAX_PLACES]
        hidden -= len(shown)
        yield f"{label}: {printable(reason)}"
        yield from (f"  {shown_place(place)}" for place in shown)
        if more := len(places[reason]) - len(shown):
            yield f"  and {more} more"
    if others := len(places) - len(commonest):
        yield f"{label}: for {counted(others, 'other reason')}"
    if hidden:
        yield "`--output-format json` lists every skipped place."
