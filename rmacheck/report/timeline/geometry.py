"""Where the parts of a timeline lie, in pixels."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate
from textwrap import wrap

from rmacheck.model.witness import Flight, Step, Witness
from rmacheck.report.text import printable
from rmacheck.report.timeline.rows import Rows

BOX_WIDTH = 236
HEAD_HEIGHT = 46
LINE_HEIGHT = 15
LEFT, RIGHT = -1, 1
_TITLE_HEIGHT = 26
_ROW_GAP = 26
_MARGIN = 26
_BAND_MARGIN, _BAND_STEP, _MOST_BAND_DEPTH = 7, 5, 3
_TRACK_WIDTH, _MOST_TRACKS = 12, 5
_ARROW_ROOM = 44
_REMARK_CHARACTERS, _MOST_REMARK_LINES = 36, 4


@dataclass(frozen=True, slots=True)
class Track:
    """A vertical strip beside a lane, in which an operation is pending."""

    flight: Flight
    column: int
    side: int
    slot: int
    first_row: int
    last_row: int | None  # None if it never completes


def remark_lines(step: Step) -> list[str]:
    text = printable(step.remark).replace("`", "")
    return wrap(text, _REMARK_CHARACTERS, max_lines=_MOST_REMARK_LINES, placeholder="…")


def box_height(step: Step) -> int:
    return _TITLE_HEIGHT + LINE_HEIGHT * (bool(step.detail) + len(remark_lines(step)))


class _Slots:
    """Hands out the first slot that is free from a row on. The last slot takes all that do not fit."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._busy: dict[Hashable, list[tuple[int, int, int]]] = defaultdict(list)
        self.used: Counter[Hashable] = Counter()

    def take(self, key: Hashable, first: int, last: int) -> int:
        taken = {slot for slot, start, end in self._busy[key] if start < last and first < end}
        slot = next((slot for slot in range(self._most) if slot not in taken), self._most - 1)
        self._busy[key].append((slot, first, last))
        self.used[key] = max(self.used[key], slot + 1)
        return slot


class Geometry:
    def __init__(self, witness: Witness) -> None:
        self.rows = rows = Rows(witness)
        heights = [0] * rows.count
        for number, step in enumerate(witness.steps):
            heights[rows.row[number]] = max(heights[rows.row[number]], box_height(step))
        self._tops = list(accumulate((height + _ROW_GAP for height in heights), initial=HEAD_HEIGHT + _ROW_GAP))
        self.bottom = self._tops[-1] - _ROW_GAP

        self._depths = _Slots(_MOST_BAND_DEPTH)
        self._band_slots = [
            self._depths.take(rows.column[band.first], rows.row[band.first], rows.row[band.last])
            for band in witness.bands
        ]
        self._tracks = _Slots(_MOST_TRACKS)
        self.at_origin: list[Track] = []
        self.at_target: list[Track] = []
        for flight in witness.flights:
            self._add_tracks(flight)

        self._centres: list[int] = []
        edge = _MARGIN
        for column in range(len(rows.lanes)):
            self._centres.append(edge + self._reach(column, LEFT))
            edge = self._centres[-1] + self._reach(column, RIGHT) + _ARROW_ROOM
        self.width = edge - _ARROW_ROOM + _MARGIN

    def centre(self, column: int) -> int:
        return self._centres[column]

    def edge(self, number: int, side: int) -> int:
        """The left or right edge of a step's box."""
        return self._centres[self.rows.column[number]] + side * BOX_WIDTH // 2

    def top(self, row: int) -> int:
        return self._tops[row]

    def foot(self, row: int) -> int:
        return self._tops[row + 1] - _ROW_GAP

    def level(self, row: int) -> int:
        """The middle of the titles in a row, where arrows begin and end."""
        return self._tops[row] + _TITLE_HEIGHT // 2

    def band_reach(self, index: int, column: int) -> int:
        """Half the width of a band. Later bands lie inside earlier ones."""
        return self._band_edge(column) - _BAND_STEP * self._band_slots[index]

    def track_x(self, track: Track) -> int:
        return self._centres[track.column] + track.side * (
            self._band_edge(track.column) + _TRACK_WIDTH * (track.slot + 1)
        )

    def _band_edge(self, column: int) -> int:
        return BOX_WIDTH // 2 + _BAND_MARGIN + _BAND_STEP * max(self._depths.used[column] - 1, 0)

    def _reach(self, column: int, side: int) -> int:
        return self._band_edge(column) + _TRACK_WIDTH * self._tracks.used[column, side]

    def _add_tracks(self, flight: Flight) -> None:
        """The target's track faces the origin, and the origin's lies on the side that the arrow leaves free."""
        rows = self.rows
        origin, target = rows.column[flight.operation], rows.target_column(flight.target)
        issued = rows.row[flight.operation]
        away = LEFT if target is not None and target > origin else RIGHT
        if flight.origin_end != flight.operation:
            end = None if flight.origin_end is None else rows.row[flight.origin_end]
            self.at_origin.append(self._track(flight, origin, away, issued, end))
        if target is not None:
            admitted = issued if flight.gate is None else max(issued, rows.row[flight.gate])
            end = min((max(rows.row[number], admitted) for number in flight.target_ends), default=None)
            self.at_target.append(self._track(flight, target, LEFT if target == origin else away, admitted, end))

    def _track(self, flight: Flight, column: int, side: int, first: int, last: int | None) -> Track:
        slot = self._tracks.take((column, side), first, max(self.rows.count if last is None else last, first + 1))
        return Track(flight, column, side, slot, first, last)
