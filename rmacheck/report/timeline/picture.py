"""Frames a drawing, with a legend of the signs that it uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from textwrap import wrap
from xml.etree.ElementTree import indent

from rmacheck.model.witness import Witness
from rmacheck.report.markup import Element, asset, element, serialize
from rmacheck.report.text import printable
from rmacheck.report.timeline.drawing import Anchors, Drawing, arrow
from rmacheck.report.timeline.geometry import RIGHT

_SIGNS = {
    "flight": "in flight at the target",
    "pending": "buffer in use",
    "order": "synchronizes",
    "possible": "may synchronize",
    "indirect": "ordered by calls not shown",
    "match": "matches, gives no order",
    "awaited": "a call that is still awaited",
}
_MARGIN = 16
_LINE_HEIGHT = 18
_SIGN_WIDTH = 28
_LEGEND_CHARACTER, _CAPTION_CHARACTER = 6.2, 7.2  # generous widths, since the font is the reader's


def picture(witness: Witness, anchors: Anchors = lambda location: None, captions: Sequence[str] = ()) -> Element:
    """An `svg` element, which needs the style sheet `timeline.css`."""
    drawing = Drawing(witness, anchors)
    parts, width = list(drawing.parts()), drawing.geometry.width
    columns = int((width - 2 * _MARGIN) / _CAPTION_CHARACTER)
    lines = [line for caption in captions for line in wrap(printable(caption), columns)]
    heading = [
        element("text.caption", line, x=_MARGIN, y=8 + _LINE_HEIGHT * number) for number, line in enumerate(lines, 1)
    ]
    shift = 8 + _LINE_HEIGHT * len(lines) if lines else 0
    used = {name for part in parts for name in part.get("class", "").split()}
    legend = list(_legend([sign for sign in _SIGNS if sign in used], witness, width))
    top = shift + drawing.geometry.bottom + 8
    height = top + _LINE_HEIGHT * len(legend) + 8
    return element(
        "svg.timeline",
        element("rect.paper", x=0.5, y=0.5, width=width - 1, height=height - 1, rx=8),
        *heading,
        element("g", *parts, transform=f"translate(0 {shift})"),
        *(
            element("g.legend", *entries, transform=f"translate(0 {top + _LINE_HEIGHT * number + 9})")
            for number, entries in enumerate(legend)
        ),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        aria_label="Timeline of the ranks; time runs down",
    )


def svg_document(witness: Witness, captions: Sequence[str]) -> str:
    root = picture(witness, captions=captions)
    root.insert(0, asset("style", "timeline.css"))
    indent(root, "")
    return serialize(root, "xml")


def _legend(signs: list[str], witness: Witness, width: int) -> Iterator[list[Element]]:
    """Its lines."""
    entries = [(sign, _SIGNS[sign]) for sign in signs]
    if (shown := len({step.rank for step in witness.steps})) < witness.world_size:
        entries.append(("", f"{shown} of {witness.world_size:,} ranks shown"))
    if witness.is_thinned:
        entries.append(("", "harmless events of a large trace are left out"))
    line: list[Element] = []
    x = _MARGIN
    for sign, words in entries:
        offset = _SIGN_WIDTH if sign else 0
        length = offset + int(len(words) * _LEGEND_CHARACTER)
        if line and x + length > width - _MARGIN:
            yield line
            line, x = [], _MARGIN
        if sign == "flight":
            line.append(element("g.flight", element("rect", x=x + 12, y=-7, width=8, height=14, rx=3)))
        elif sign:
            line.append(arrow(sign, f"M{x} 0h17", (x + 22, 0, RIGHT)))
        line.append(element("text", words, x=x + offset, y=4))
        x += length + 12
    if line:
        yield line
