"""The records of a span, with what each means."""

from __future__ import annotations

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask, look_up, mix
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import form_keys
from rmacheck.trace.reduction.requests import Requests
from rmacheck.trace.reduction.spans import Span
from rmacheck.trace.reduction.table import Nature, Table
from rmacheck.trace.reduction.threading import threads_of
from rmacheck.trace.reduction.traits import Trait
from rmacheck.trace.slots import Batch, read_together

_APART = 44  # bits: the positions of one stretch lie this far from those of the next


class Sheet:
    """The rows go stretch by stretch, without legends and returns. A *share* is one stretch's part of one piece."""

    def __init__(self, span: Span) -> None:
        self.forms, self.memory, stretches = span.forms, span.memory, span.stretches
        origins = np.arange(len(stretches)) << _APART
        whole = Table(_records(span, origins), span.calls)
        rows = np.flatnonzero((whole.nature != Nature.RETURN) & (whole.nature != Nature.LEGEND))
        self.table = table = Table(whole.batch.rows(rows), span.calls) if len(rows) < whole.count else whole
        places = table.batch.positions
        self.stretch = places >> _APART
        self.position = places - origins[self.stretch]
        self.rank, self.thread = np.array([(each.rank, each.thread) for each in stretches]).T[:, self.stretch]
        self.is_threaded = np.array([each.threads is not None for each in stretches])[self.stretch]

        def joined(column: str) -> Ints:
            return np.concatenate(
                [origin + getattr(each, column) for each, origin in zip(stretches, origins, strict=True)]
            )

        self.pieces = len(span.states) - 1
        bounds = joined("bounds").reshape(len(stretches), -1)
        stops = places.searchsorted(bounds[:, 1:])
        sizes = np.diff(stops.ravel(), prepend=0)
        self.piece = np.repeat(np.tile(np.arange(self.pieces), len(stretches)), sizes)
        self.offset = places - np.repeat(bounds[:, :-1], sizes)  # within its share
        last = np.repeat(stops.ravel() - 1, sizes)
        self.ends = (stops[:, -1] - 1)[[each.bounds[-1] == each.slots.end for each in stretches]]  # of ranks
        self.ends_piece = (last == np.arange(table.count)) & np.array([each.ends_piece for each in stretches])[
            self.stretch
        ]
        pins = look_up(places, joined("pins")) if table.count else rows
        self.pins = pins[pins >= 0]

        setups = joined("setups")
        earlier = np.array([each.version for each in stretches]) - setups.searchsorted(origins)
        self.version = earlier[self.stretch] + setups.searchsorted(places, "right")
        self.last_version = earlier[self.stretch] + np.repeat(setups.searchsorted(bounds[:, 1:] - 1, "right"), sizes)
        self.key = form_keys(whole.shapes()[rows], self.rank, self.version)
        self.form = self.forms.find(self.key)
        self.target = table.field(slice(None), "target", -1)
        self._whole, self._rows = whole, rows
        self.returns = np.full(whole.count, -1)  # the row of each in the whole table
        returns, calls = whole.returns()
        self.returns[calls] = returns
        self.returns = self.returns[rows]

        self._follow_requests(whole, span, last)
        self.flights = Flights(self.forms, self.form, self.target, last, self.waits)
        self.traits = np.zeros(self.pieces, np.int64)
        self.traits[-1] = span.last_traits

    def has_form(self, is_such: Mask, rows: Ints | slice = slice(None)) -> Mask:
        return is_such[self.form[rows]]

    def note(self, trait: Trait, rows: Ints | Mask) -> None:
        self.traits[self.piece[rows]] |= int(trait)

    def contents(self, rows: Ints) -> Ints:
        """A hash of all that each record and its return say."""
        contents, returns = self.table.contents(rows), self.returns[rows]
        contents[returns >= 0] += mix(self._whole.contents(returns[returns >= 0]))
        return contents

    def return_distances(self, rows: Ints) -> Ints:
        """In positions, or 0 for a record without a return."""
        returns = self.returns[rows]
        return np.where(returns >= 0, self._whole.batch.positions[returns] - self.table.batch.positions[rows], 0)

    def _follow_requests(self, whole: Table, span: Span, last: Ints) -> None:
        requests, places = Requests(span.calls, span.request_width, _APART), self.table.batch.positions
        requests.add(whole)
        bundles = requests.bundles()
        self.request_rows, self.bundles = places.searchsorted(bundles.calls).clip(max=len(last) - 1), bundles.numbers
        lasts = places.searchsorted(bundles.lasts).clip(max=len(last) - 1)
        is_awaited = (bundles.is_over & (self.table.nature[lasts] == Nature.WAIT))[self.bundles]
        self.is_abandoned = np.zeros(len(last), bool)  # its request is freed, left to another thread, or forgotten
        self.is_abandoned[self.request_rows[~is_awaited]] = True
        # The row that ends each row's request.
        self.waits = np.where(self.table.nature == Nature.REQUESTING, 0, np.arange(len(last)))
        np.maximum.at(self.waits, self.request_rows, np.where(is_awaited, lasts[self.bundles], last[self.request_rows]))
        is_plain = (self.table.nature == Nature.OPERATION) | (self.waits < np.arange(len(last)))
        self.waits[is_plain] = last[is_plain]


def _records(span: Span, origins: Ints) -> Batch:
    stretches = span.stretches
    batch = read_together([(each.slots, int(each.bounds[0]), int(each.bounds[-1])) for each in stretches], origins)
    if all(each.threads is None for each in stretches):
        return batch
    is_own = np.ones(len(batch.starts), bool)
    limits = np.append(batch.positions.searchsorted(origins), len(is_own)).tolist()
    for each, first, end in zip(stretches, limits, limits[1:], strict=False):
        if each.threads is not None:
            is_own[first:end] = threads_of(batch.rows(np.arange(first, end)), each.threads) == each.thread
    return batch.rows(np.flatnonzero(is_own))
