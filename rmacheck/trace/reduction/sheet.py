"""The records of a span, with what each means."""

from __future__ import annotations

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import form_keys
from rmacheck.trace.reduction.spans import Span
from rmacheck.trace.reduction.table import Table, is_setup
from rmacheck.trace.reduction.traits import Trait
from rmacheck.trace.slots import read_together


class Sheet:
    """The rows go stretch by stretch. A *share* is one stretch's part of one piece."""

    def __init__(self, span: Span) -> None:
        self.forms, self.memory, stretches = span.forms, span.memory, span.stretches
        batch, lengths = read_together([(each.slots, int(each.bounds[0]), int(each.bounds[-1])) for each in stretches])
        firsts = np.cumsum(lengths) - lengths
        located = list(zip(stretches, np.split(batch.positions, firsts[1:]), firsts.tolist(), strict=True))
        stops = np.concatenate([first + own.searchsorted(stretch.bounds[1:]) for stretch, own, first in located])
        self.pins = [first + own.searchsorted(pin) for stretch, own, first in located for pin in stretch.pins]
        self.ends = (firsts + lengths - 1)[[each.bounds[-1] == each.slots.end for each in stretches]]  # of ranks
        self.table = table = Table(batch, span.calls)

        self.pieces, sizes = len(span.states) - 1, np.diff(stops, prepend=0)
        self.piece = np.repeat(np.tile(np.arange(self.pieces), len(stretches)), sizes)
        self.rank = np.repeat([stretch.rank for stretch in stretches], lengths)
        self.is_setup = is_setup(table.nature)
        setups = np.append(0, np.cumsum(self.is_setup))
        self.version = setups[1:] + np.repeat([stretch.versions[0] for stretch in stretches] - setups[firsts], lengths)
        self.key = form_keys(table.shapes(), self.rank, self.version)
        self.form = self.forms.find(self.key)
        self.target = table.field(slice(None), "target", -1)
        self.flights = Flights(self.forms, self.form, self.target, np.repeat(stops - 1, sizes))
        self.traits = np.zeros(self.pieces, np.int64)
        self.traits[-1] = span.last_traits

    def has_form(self, is_such: Mask, rows: Ints | slice = slice(None)) -> Mask:
        return is_such[self.form[rows]]

    def note(self, trait: Trait, rows: Ints | Mask) -> None:
        self.traits[self.piece[rows]] |= int(trait)
