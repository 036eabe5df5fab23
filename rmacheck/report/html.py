"""The `html` format: one page that needs no network, with a timeline for each finding."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from rmacheck import __version__
from rmacheck.catalogue.fompi import describe_code
from rmacheck.catalogue.pages import pages
from rmacheck.model.findings import Finding, Report
from rmacheck.report.listing import Listing, prose
from rmacheck.report.markup import Element, asset, element, serialize
from rmacheck.report.medium import Medium
from rmacheck.report.summary import sizes_tried, verdict
from rmacheck.report.text import counted, rank_ranges, shown_path, shown_place
from rmacheck.report.timeline.picture import picture
from rmacheck.report.unchecked import Group, skipped_groups, undecided_groups

_MOST_UNFOLDED = 3  # a longer list starts with every finding folded


def render(report: Report, medium: Medium) -> str:
    script = asset("script", "report.js")
    digest = b64encode(sha256((script.text or "").encode()).digest()).decode()
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element(
            "meta",
            http_equiv="Content-Security-Policy",
            content=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        ),
        element("title", f"rmacheck: {verdict(report)}"),
        asset("style", "report.css"),
        asset("style", "timeline.css"),
    )
    is_open = len(report.findings) <= _MOST_UNFOLDED
    body = element(
        "body",
        element("header", element("h1", "rmacheck"), element("p.verdict", verdict(report))),
        *(element("p.notice", *prose(notice)) for notice in report.notices),
        _filters(report.findings) if report.findings else None,
        element("main", *(_finding(each, number, medium, is_open) for number, each in enumerate(report.findings, 1))),
        element("section", element("h2", "Coverage"), *_coverage(report), id="coverage"),
        element("footer", f"rmacheck {__version__}"),
        script,
    )
    return "<!DOCTYPE html>\n" + serialize(element("html", head, body, lang="en"), "html")


def _facets(finding: Finding) -> dict[str, str]:
    return {"severity": finding.severity.value, "rule": finding.rule, "file": shown_path(finding.location.path)}


def _filters(findings: Sequence[Finding]) -> Element:
    """Hidden until the script runs, since it does nothing without."""
    menus = []
    for facet in _facets(findings[0]):
        counts = Counter(_facets(finding)[facet] for finding in findings)
        options = (element("option", f"{name} ({count})", value=name) for name, count in sorted(counts.items()))
        menus.append(
            element("select", element("option", f"every {facet}", value=""), *options, name=facet, aria_label=facet)
        )
    return element(
        "div",
        element("input", type="search", placeholder="Search messages and places", aria_label="search"),
        *menus,
        element("button", "Unfold all", type="button"),
        element("output"),
        id="filters",
        hidden="",
    )


def _finding(finding: Finding, number: int, medium: Medium, is_open: bool) -> Element:
    identifier = f"finding-{number}"
    listing = Listing(replace(finding, related=tuple(medium.related(finding))), medium.source_lines, identifier)
    summary = element(
        "summary",
        element("span.severity", finding.severity.value),
        element("span.message", *prose(finding.message)),
        element(
            "span.where",
            element("a", f"#{number}", href=f"#{identifier}"),
            f" {finding.rule} · {shown_place(finding.location)}",
        ),
    )
    return element(
        f"details.finding.{finding.severity.value}",
        summary,
        element("p.help", element("b", "Help: "), *prose(finding.help)) if finding.help else None,
        element(
            "div.evidence",
            element("figure", picture(finding.witness, listing.anchor)) if finding.witness else None,
            element("div.source", *listing.blocks(), element("dl", *_facts(finding))),
        ),
        id=identifier,
        open="" if is_open else None,
        **{f"data_{facet}": value for facet, value in _facets(finding).items()},
    )


def _facts(finding: Finding) -> Iterator[Element]:
    facts = {"rule": f"{pages()[finding.rule].summary} See `rmacheck explain {finding.rule}`."}
    if finding.ranks:
        facts["rank" if len(finding.ranks) == 1 else "ranks"] = rank_ranges(finding.ranks)
    if finding.fompi_code is not None:
        facts["foMPI"] = describe_code(finding.fompi_code)
    for term, text in facts.items():
        yield from (element("dt", term), element("dd", *prose(text)))


def _coverage(report: Report) -> Iterator[Element]:
    if report.calls_seen:
        meter = element("progress", value=report.calls_analysed, max=report.calls_seen)
        yield element("p", meter, f"{report.calls_analysed} of {counted(report.calls_seen, 'RMA call')} analysed.")
    else:
        yield element("p", "No RMA call was seen.")
    if report.world_sizes:
        yield element("p", f"{sizes_tried(report).capitalize()}.")
    yield from _unchecked("skipped", "These places were skipped", skipped_groups(report))
    yield from _unchecked("undecided", "These checks are undecided", undecided_groups(report))


def _unchecked(kind: str, lead: str, groups: Sequence[Group]) -> Iterator[Element]:
    if groups:
        yield element("p", f"{lead}, so a fault in them would not show above.")
    for heading, places in groups:
        yield element(
            f"details.{kind}",
            element("summary", *prose(heading), element("span.where", f" {counted(len(places), 'place')}")),
            element("ul", *(element("li", element("code", shown_place(place))) for place in places)),
            open="" if len(places) <= _MOST_UNFOLDED else None,
        )
