"""The `full` format: each finding with its source lines, its ranks and its repair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from rmacheck.catalogue.fompi import describe_code
from rmacheck.model.findings import Finding, Report
from rmacheck.report.concise import headline
from rmacheck.report.medium import Medium
from rmacheck.report.summary import summarize
from rmacheck.report.text import SEVERITY_COLOURS, Colour, counted, printable, rank_ranges, shown_place


def render(report: Report, medium: Medium) -> str:
    blocks = "".join(block(finding, medium) for finding in report.findings)
    if total := sum(bool(finding.edits) for finding in report.findings):
        blocks += f"--fix --unsafe-fixes tries the help of {counted(total, 'finding')}.\n"
    return blocks + summarize(report, medium.palette, medium.is_verbose)


def block(finding: Finding, medium: Medium) -> str:
    return "\n".join(_lines(finding, medium)) + "\n\n"


def _lines(finding: Finding, medium: Medium) -> Iterator[str]:
    from rmacheck.report.excerpt import Mark, excerpt  # a clean scan starts faster without it

    palette = medium.palette
    primary = Mark(finding.location, finding.label, "^", SEVERITY_COLOURS[finding.severity])
    marks = [primary, *(Mark(note.location, note.message, "-", Colour.BLUE) for note in medium.related(finding))]
    by_file: dict[str, list[Mark]] = defaultdict(list)
    footer: list[tuple[str, str]] = []
    for mark in marks:
        if 0 < mark.location.line <= len(medium.source_lines(mark.location.path)):
            by_file[mark.location.path].append(mark)
        elif mark.label:
            footer.append(("note", f"{shown_place(mark.location)}: {mark.label}"))
    if finding.ranks:
        footer.append(("rank" if len(finding.ranks) == 1 else "ranks", rank_ranges(finding.ranks)))
    if finding.fompi_code is not None:
        footer.append(("foMPI", describe_code(finding.fompi_code)))
    if finding.help:
        footer.append(("help", finding.help))

    gutter = max(len(str(mark.location.line)) for mark in marks)
    margin = " " * gutter
    yield headline(finding, palette)
    yield f"{margin}{palette.paint('-->', Colour.BLUE)} {shown_place(finding.location)}"
    for path, own in by_file.items():
        if own[0] is not primary:
            yield f"{margin}{palette.paint(':::', Colour.BLUE)} {shown_place(own[0].location)}"
        yield from excerpt(medium.source_lines(path), own, gutter, palette)
    for title, text in footer:
        yield f"{margin} {palette.paint('=', Colour.BLUE)} {palette.paint(title, Colour.BOLD)}: {printable(text)}"
