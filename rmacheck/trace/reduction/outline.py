"""A few numbers for each record of one rank, and the events of those that say what the others mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.model.events import Event
from rmacheck.trace.format import Layout
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.arrays import Ints, first_occurrences, look_up, mix
from rmacheck.trace.reduction.forms import FormMaker, form_keys
from rmacheck.trace.reduction.reach import loads_and_stores
from rmacheck.trace.reduction.sample import Sample
from rmacheck.trace.reduction.table import IrreducibleError, Nature, Table, is_setup
from rmacheck.trace.slots import Batch

_FORMS_ALWAYS_WORTH_IT = 2000
_RECORDS_PER_FORM = 8  # with fewer, making the forms costs more than they save
_TARGETS = np.iinfo(np.int32)


class _First(NamedTuple):
    """The first record with some key."""

    number: int
    version: int
    position: int


class Outline:
    """Its rows leave out each operation that only repeats the form and target of another since the last other record.

    `position` and `ordinal`, which counts all records, have a last item for the end.
    """

    def __init__(self, file: RecordFile, calls: Sequence[Layout]) -> None:
        self._file, self._calls = file, dict(enumerate(calls))
        self.layouts: dict[int, Layout] = {}  # of the calls that it makes
        self._read: list[Batch] = []
        self._firsts: dict[int, _First] = {}  # by key
        self._records = self.last_call = 0
        parts = (self._abridged(*each) for each in self.tables())
        if not (columns := list(zip(*parts, strict=True))):
            raise IrreducibleError
        position, ordinal, self.nature, numbers, self.target = (np.concatenate(columns.pop(0)) for _ in range(5))
        self.count = len(position)
        self.position, self.ordinal = np.append(position, file.slots.end), np.append(ordinal, self._records)
        del position, ordinal
        read = Batch.joined(self._read)
        self.sample = Sample(file.excerpt(read, file.slots.end), calls)
        rows = self.rows_at(read.positions)
        self.legend = read.take(np.flatnonzero(self.nature[rows] == Nature.LEGEND))
        self.events: dict[int, Sequence[Event]] = dict(zip(rows.tolist(), self.sample.events, strict=True))

        maker, self.models = FormMaker(self.sample), []  # the first row of each form
        for key, first in sorted(self._firsts.items()):
            if self.nature[row := int(self.position.searchsorted(first.position))] >= Nature.OPERATION:
                maker.add(key, first.version, self.events[row])
                self.models.append(row)
        self.forms = maker.forms()
        self.form = self.forms.find(np.array(list(self._firsts))).astype(np.int32)[numbers]

    def rows_at(self, positions: Ints) -> Ints:
        """An operation that was left out has the row of an earlier one."""
        return np.searchsorted(self.position, positions, "right") - 1

    def tables(self) -> Iterator[tuple[Table, Ints, Ints]]:
        """All records, with the key and the version of each."""
        version = 0
        for batch in self._file.slots.batches():
            table = Table(batch, self._calls)
            if not table.count or table.has_short_record() or (table.nature == Nature.UNKNOWN).any():
                raise IrreducibleError
            if table.orders_ranks_in_memory():
                raise IrreducibleError
            versions = version + np.cumsum(is_setup(table.nature))
            version = versions[-1]
            yield table, form_keys(table.shapes(), self._file.header.rank, versions), versions

    def _abridged(self, table: Table, keys: Ints, versions: Ints) -> tuple[Ints, ...]:
        self.layouts |= table.layouts
        loads_and_stores(table)  # refuses damaged ones
        target = table.field(slice(None), "target", -1).clip(_TARGETS.min, _TARGETS.max).astype(np.int32)
        is_row = table.nature != Nature.OPERATION
        operations = np.flatnonzero(~is_row)
        kinds = mix(keys[operations], target[operations], np.cumsum(is_row)[operations])
        is_read = is_row & (table.nature != Nature.BULK) & (table.nature != Nature.ACCESS)
        is_row[operations[first_occurrences(kinds)]] = True
        rows = np.flatnonzero(is_row)

        firsts = rows[first_occurrences(keys[rows])]
        own_keys, numbers = keys[firsts], np.empty(len(firsts), np.int32)
        for index, (row, key) in enumerate(zip(firsts.tolist(), own_keys.tolist(), strict=True)):
            if key not in self._firsts:
                self._firsts[key] = _First(len(self._firsts), int(versions[row]), int(table.batch.positions[row]))
                is_read[row] = True
            numbers[index] = self._firsts[key].number
        self._read.append(table.batch.take(np.flatnonzero(is_read)))
        self.last_call = int(table.batch.positions[table.nature >= Nature.OPERATION].max(initial=self.last_call))
        ordinals, self._records = self._records + rows, self._records + table.count
        if len(self._firsts) > _FORMS_ALWAYS_WORTH_IT + self._records // _RECORDS_PER_FORM:
            raise IrreducibleError
        return (
            table.batch.positions[rows],
            ordinals,
            table.nature[rows],
            numbers[look_up(own_keys, keys[rows])],
            target[rows],
        )
