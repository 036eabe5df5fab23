"""Draws a witness."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import PurePath

from rmacheck.model.location import Location
from rmacheck.model.witness import Step, Witness
from rmacheck.report.markup import Element, element
from rmacheck.report.text import printable, shown_path, shown_place
from rmacheck.report.timeline.geometry import (
    BOX_WIDTH,
    HEAD_HEIGHT,
    LEFT,
    LINE_HEIGHT,
    RIGHT,
    Geometry,
    Track,
    box_height,
    remark_lines,
)

Anchors = Callable[[Location], str | None]  # the address of a source line, if the page shows it

_PADDING = 9
_TITLE_CHARACTERS = 30  # with the place
_DETAIL_CHARACTERS = 32
_FILE_CHARACTERS = 12
_OVERHANG = 9  # of a band that goes on past the steps shown


def clipped(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def arrow(kind: str, path: str, *heads: tuple[int, int, int]) -> Element:
    """A path with level heads, each given by its tip and the side that it points to."""
    tips = (element("path.head", d=f"M{x} {y}l{-7 * side} -3.5v7z") for x, y, side in heads)
    return element(f"g.arrow.{kind}", element("path.shaft", d=path), *tips)


class Drawing:
    def __init__(self, witness: Witness, anchors: Anchors) -> None:
        self._witness, self._anchors = witness, anchors
        self.geometry = Geometry(witness)
        self._rows = self.geometry.rows
        self._has_many_files = len({step.location.path for step in witness.steps if step.kind != "end"}) > 1

    def parts(self) -> Iterator[Element]:
        """From back to front."""
        yield from self._race()
        yield from self._bands()
        yield from self._lanes()
        yield from map(self._origin_track, self.geometry.at_origin)
        yield from map(self._target_track, self.geometry.at_target)
        yield from self._arrows()
        for number, step in enumerate(self._witness.steps):
            yield from self._step(number, step)

    def _race(self) -> Iterator[Element]:
        geometry, row = self.geometry, self._rows.row
        if len(racers := list(self._rows.racers())) < 2:
            return
        first = max(row[start] for starts, _ in racers for start in starts)
        last = min((row[end] for _, ends in racers for end in ends), default=self._rows.count - 1)
        first, last = sorted((first, last))
        is_instant = any(starts == ends for starts, ends in racers)
        top, bottom = geometry.top(first) - 7, geometry.foot(last) + 7 if is_instant else geometry.level(last)
        label = element("text", "race", transform=f"translate(17 {(top + bottom) // 2}) rotate(-90)")
        yield element("g.race", element("rect", x=1, y=top, width=geometry.width - 2, height=bottom - top), label)

    def _bands(self) -> Iterator[Element]:
        geometry, rows = self.geometry, self._rows
        labelled = set()
        for index, band in enumerate(self._witness.bands):
            column, first, last = rows.column[band.first], rows.row[band.first], rows.row[band.last]
            top = geometry.top(first) - _OVERHANG if band.begins_earlier else geometry.level(first) + 2
            bottom = geometry.level(last) - 2
            if band.ends_later and last < rows.count - 1:
                bottom = geometry.foot(last) + (_OVERHANG if band.begins_earlier else 2 * _OVERHANG)
            centre, reach = geometry.centre(column), geometry.band_reach(index, column)
            left, right = centre - reach, centre + reach
            # A side is left open where the epoch goes on.
            outline = f"M{left} {top}V{bottom}{'M' if band.ends_later else 'L'}{right} {bottom}V{top}"
            label = None
            if bottom >= geometry.foot(first) + 2 * _OVERHANG and band.first not in labelled:
                labelled.add(band.first)
                label = element("text", band.title, x=centre - BOX_WIDTH // 2 + 1, y=geometry.foot(first) + 14)
            yield element(
                f"g.epoch.{band.kind}",
                element("title", band.title),
                element("rect", x=left, y=top, width=2 * reach, height=bottom - top),
                element("path", d=outline + ("" if band.begins_earlier else f"H{left}")),
                label,
            )

    def _lanes(self) -> Iterator[Element]:
        geometry = self.geometry
        threaded = {rank for rank, thread in self._rows.lanes if thread}
        for column, (rank, thread) in enumerate(self._rows.lanes):
            x, name = geometry.centre(column), f"rank {rank}" + (f", thread {thread}" if rank in threaded else "")
            line = element("path", d=f"M{x} {HEAD_HEIGHT - 6}V{geometry.top(self._rows.count - 1) + 2}")
            yield element("g.lane", line, element("text", name, x=x, y=HEAD_HEIGHT - 16))

    def _origin_track(self, track: Track) -> Element:
        geometry, flight = self.geometry, track.flight
        x, start = geometry.track_x(track), geometry.edge(flight.operation, track.side)
        path = f"M{start} {geometry.level(track.first_row) + 5}H{x}"
        kind = f"pending.{self._blame(track, 'origin')}"
        if track.last_row is None or flight.origin_end is None:
            return arrow(kind, f"{path}V{geometry.bottom}")
        side = track.side if self._rows.column[flight.origin_end] == track.column else None
        y = geometry.level(track.last_row) - 7
        if side is None or self._witness.steps[flight.origin_end].kind == "end":
            return arrow(kind, f"{path}V{y}m-4 0h8")
        return arrow(kind, f"{path}V{y}H{start + side * 4}", (start, y, -side))

    def _target_track(self, track: Track) -> Element:
        geometry, flight = self.geometry, track.flight
        is_own = self._rows.column[flight.operation] == track.column
        way = track.side if is_own else -track.side
        # Two ranks that write to each other in one row get a level each.
        y, landing = (geometry.level(row) - 5 * way for row in (self._rows.row[flight.operation], track.first_row))
        start, x = geometry.edge(flight.operation, way), geometry.track_x(track)
        end = x - 4 * way
        top = landing - 5
        bottom = geometry.bottom if track.last_row is None else max(geometry.level(track.last_row) - 3, top + 20)
        head = (end, landing, way) if flight.writes_target else (start, y, -way)
        blame = self._blame(track, "target")
        step = self._witness.steps[flight.operation]
        return element(
            f"g.flight.{blame}",
            element("title", f"rank {step.rank}'s {step.title} is in flight at rank {flight.target}"),
            element("rect", x=x - 4, y=top, width=8, height=bottom - top, rx=3),
            arrow(f"data.{blame}", _route(start, y, end, landing, min(abs(end - start), 40)), head),
        )

    def _blame(self, track: Track, side: str) -> str:
        is_marked = self._witness.steps[track.flight.operation].role in ("fault", "counterpart")
        return "blamed" if is_marked and self._witness.race in ("", side) else ""

    def _arrows(self) -> Iterator[Element]:
        rows = self._rows
        for meeting in rows.meetings:
            kinds = [rows.pairs[pair] for pair in pairwise(meeting) if pair in rows.pairs] or ["possible"]
            for one, other in pairwise(sorted(meeting, key=rows.column.__getitem__)):
                if rows.column[one] != rows.column[other]:
                    yield self._arrow(one, other, kinds[0], is_mutual=True)
        for (source, sink), kind in rows.pairs.items():
            if sink not in rows.meeting_of.get(source, ()):
                is_awaited = self._witness.steps[source].kind == "end"
                yield self._arrow(source, sink, "awaited" if is_awaited else kind, is_mutual=False)

    def _arrow(self, source: int, sink: int, kind: str, is_mutual: bool) -> Element:
        geometry, rows = self.geometry, self._rows
        way = RIGHT if rows.column[sink] > rows.column[source] else LEFT
        start, end = geometry.edge(source, way), geometry.edge(sink, -way)
        y, landing = (geometry.level(rows.row[number]) + 2 for number in (source, sink))
        gutter = abs(end - geometry.centre(rows.column[sink] - way)) - BOX_WIDTH // 2
        path = _route(start + 5 * way * is_mutual, y, end - 5 * way, landing, gutter - 10)
        return arrow(kind, path, (end, landing, way), *([(start, y, -way)] if is_mutual else []))

    def _step(self, number: int, step: Step) -> Iterator[Element]:
        geometry = self.geometry
        x, top = geometry.centre(self._rows.column[number]), geometry.top(self._rows.row[number])
        left, right = x - BOX_WIDTH // 2, x + BOX_WIDTH // 2
        if step.hidden_before:
            count = f"{step.hidden_before:,} more event{'s' * (step.hidden_before > 1)}"
            count = "more events" if self._witness.is_thinned else count
            dots = (element("circle", cx=x, cy=top - rise, r=1.8) for rise in (7, 13, 19))
            yield element("g.fold", *dots, element("text", count, x=x + 8, y=top - 9))
        if step.kind == "end" and any(source == number for source, _ in self._rows.pairs):
            frame = element("rect", x=left, y=top, width=BOX_WIDTH, height=box_height(step), rx=5)
            yield element("g.end.step.gap", frame, element("text", step.title, x=x, y=top + 17))
            return
        if step.kind == "end":
            yield element(
                "g.end", element("path", d=f"M{x - 9} {top + 2}h18"), element("text", step.title, x=x, y=top + 17)
            )
            return
        place = self._place(step.location)
        lines = [("detail", clipped(step.detail, _DETAIL_CHARACTERS))] if step.detail else []
        lines += [("remark", line) for line in remark_lines(step)]
        box = element(
            f"g.step.{step.kind}.{step.role}",
            element("title", f"{shown_place(step.location)}: {step.title} {step.detail}".rstrip()),
            element("rect", x=left, y=top, width=BOX_WIDTH, height=box_height(step), rx=5),
            element("text.name", clipped(step.title, _TITLE_CHARACTERS - len(place)), x=left + _PADDING, y=top + 17),
            element("text.place", place, x=right - _PADDING, y=top + 17),
            *(
                element(f"text.{kind}", line, x=left + _PADDING, y=top + 17 + LINE_HEIGHT * index)
                for index, (kind, line) in enumerate(lines, 1)
            ),
        )
        anchor = self._anchors(step.location)
        yield element("a", box, href=anchor) if anchor else box

    def _place(self, location: Location) -> str:
        if not location.line:
            return clipped(location.function, _FILE_CHARACTERS)
        if self._has_many_files:
            return f"{clipped(PurePath(shown_path(location.path)).name, _FILE_CHARACTERS)}:{location.line}"
        return f"line {location.line}"


def _route(start: int, y: int, end: int, landing: int, bend: int) -> str:
    """Level from the start, then curving to the height of the end within the last `bend` pixels."""
    if y == landing:
        return f"M{start} {y}H{end}"
    turn = end - bend if end > start else end + bend
    middle = (turn + end) // 2
    return f"M{start} {y}H{turn}C{middle} {y} {middle} {landing} {end} {landing}"
