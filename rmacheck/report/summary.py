"""The closing lines of a report: what went unchecked, what was found and how much was analysed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rmacheck.model.findings import Report, Severity
from rmacheck.report.text import Colour, Palette, counted, printable, shown_place
from rmacheck.report.unchecked import Group, is_all_checked, skipped_groups, undecided_groups

_MOST_GROUPS = 4
_MOST_PLACES = 3


def summarize(report: Report, palette: Palette, is_verbose: bool = False) -> str:
    kinds = {"skipped": skipped_groups(report), "undecided": undecided_groups(report)}
    listed = _whole if is_verbose else _abridged
    lines = [line for kind, groups in kinds.items() for line in listed(palette.paint(kind, Colour.YELLOW), groups)]
    if not is_verbose and any(map(_is_long, kinds.values())):
        lines.append("`--verbose` lists every place.")
    notices = [*report.notices, sizes_tried(report)] if is_verbose and report.world_sizes else report.notices
    notices = [*notices, *(f"never seen: {each}" for each in report.blind_spots if is_verbose)]
    lines += [f"{palette.paint('note', Colour.BLUE)}: {printable(notice)}" for notice in notices]
    return "".join(f"{line}\n" for line in [*lines, palette.paint(verdict(report), Colour.BOLD)])


def verdict(report: Report) -> str:
    totals = Counter(finding.severity for finding in report.findings)
    found = " and ".join(counted(totals[severity], severity.value) for severity in Severity if totals[severity])
    if report.calls_seen:
        coverage = f"Analysed {report.calls_analysed} of {counted(report.calls_seen, 'RMA call')}"
    else:
        coverage = "The RMA calls are in other files" if report.findings else "Saw no RMA calls"
    if report.undecided and (calls := report.calls_analysed - report.calls_decided):
        coverage += f", of which {calls} {'is' if calls == 1 else 'are'} undecided"
    elif report.undecided:  # such as loads and stores, or calls in other files
        coverage += f"; left {counted(len({item.location for item in report.undecided}), 'place')} undecided"
    if report.skipped:
        coverage += f"; skipped {counted(len(report.skipped), 'place')}"
    nothing = "no faults" if is_all_checked(report) else "no faults in what was checked"
    return f"Found {found or nothing}. {coverage}."


def sizes_tried(report: Report) -> str:
    *others, last = report.world_sizes
    return f"checked with {', '.join(map(str, others)) + ' and ' if others else ''}{counted(last, 'rank')}"


def _whole(label: str, groups: Sequence[Group]) -> Iterator[str]:
    for heading, places in groups:
        yield f"{label}: {printable(heading)}"
        yield from (f"  {shown_place(place)}" for place in places)


def _abridged(label: str, groups: Sequence[Group]) -> Iterator[str]:
    for heading, places in groups[:_MOST_GROUPS]:
        more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
        yield f"{label}: {printable(heading)}"
        yield f"  {', '.join(map(shown_place, places[:_MOST_PLACES]))}{more}"
    if others := groups[_MOST_GROUPS:]:
        total = len({place for group in others for place in group.places})
        yield f"{label}: {counted(total, 'place')} for {counted(len(others), 'other reason')}"


def _is_long(groups: Sequence[Group]) -> bool:
    return len(groups) > _MOST_GROUPS or any(len(group.places) > _MOST_PLACES for group in groups)
