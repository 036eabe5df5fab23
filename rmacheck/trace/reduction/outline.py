"""A few numbers for each record of one rank, and the events of those that say what the others mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.api.dialects.known import BY_NAME
from rmacheck.model.events import Event
from rmacheck.trace.format import Layout, Step
from rmacheck.trace.header import DamagedError
from rmacheck.trace.reader.library import Library
from rmacheck.trace.records import NO_RELEASES, RecordFile, releases_in
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, look_up, mix
from rmacheck.trace.reduction.forms import FormMaker, form_keys
from rmacheck.trace.reduction.reach import loads_and_stores
from rmacheck.trace.reduction.requests import Requests
from rmacheck.trace.reduction.sample import Sample
from rmacheck.trace.reduction.table import IrreducibleError, Nature, Table
from rmacheck.trace.reduction.threading import Threading, threads_of

_MOST_CALLS_AT_ONCE = 1024
_FORMS_ALWAYS_WORTH_IT = 2000
_RECORDS_PER_FORM = 8  # with fewer, making the forms costs more than they save
_TARGETS = np.iinfo(np.int32)


class _First(NamedTuple):
    """The first record with some key."""

    number: int
    version: int
    position: int


class Outline:
    """Its rows leave out legends and returns, and each operation that only repeats the form and target of another
    since the last other row.

    `position` and `ordinal`, which counts all records, have a last item for the end.
    """

    def __init__(self, file: RecordFile, calls: Sequence[Layout]) -> None:
        self._file, self._calls = file, dict(enumerate(calls))
        self.layouts: dict[int, Layout] = {}  # of the calls that it makes
        self.resumed_at, self.threading = file.resumed_at, Threading()
        self.request_width = _request_width(file)
        self.requests = Requests(self._calls, self.request_width)
        self._firsts: dict[int, _First] = {}  # by key
        self._records = self.last_call = 0
        self._legends: list[Ints] = []
        self._read: list[Ints] = []
        self._unreturned: Ints = np.zeros(
            0, np.int64
        )  # the calls that are read, and whose returns may be still to come
        self._releases = [NO_RELEASES]
        parts = (self._abridged(*each) for each in self.tables())
        if not (columns := list(zip(*parts, strict=True))):
            raise IrreducibleError
        position, ordinal, self.nature, numbers, self.target, self.thread = (
            np.concatenate(columns.pop(0)) for _ in range(6)
        )
        self.count = len(position)
        if not self.count:
            raise IrreducibleError
        self.position, self.ordinal = np.append(position, file.slots.end), np.append(ordinal, self._records)
        del position, ordinal
        self.legend, self.releases = np.concatenate(self._legends), np.concatenate(self._releases)
        self._releases.clear()
        read = np.unique(np.concatenate([self.legend, *self._read]))
        self.sample = Sample(file.excerpt(read, file.slots.end, NO_RELEASES), calls)
        events = dict(zip(read.tolist(), self.sample.events, strict=True))

        maker = FormMaker(self.sample)
        self.models: list[Sequence[Event]] = []  # the events of each form
        for key, first in sorted(self._firsts.items()):
            if first.position in events:
                maker.add(key, first.version, events[first.position])
                self.models.append(events[first.position])
        self.forms = maker.forms()
        self.form = self.forms.find(np.array(list(self._firsts))).astype(np.int32)[numbers]

    def rows_at(self, positions: Ints) -> Ints:
        """A record that was left out has the row of an earlier one."""
        return (np.searchsorted(self.position, positions, "right") - 1).clip(0)

    def tables(self) -> Iterator[tuple[Table, Ints, Ints]]:
        """All records, with the key and the version of each."""
        version = 0
        for batch in self._file.batches():
            table = Table(batch, self._calls)
            if not table.count or table.has_short_record() or (table.nature == Nature.UNKNOWN).any():
                raise IrreducibleError
            if len(table.steps(Step.SHARED)):
                raise IrreducibleError
            versions = version + np.cumsum(table.nature == Nature.SETUP)
            version = versions[-1]
            yield table, form_keys(table.shapes(), self._file.header.rank, versions), versions

    def _abridged(self, table: Table, keys: Ints, versions: Ints) -> tuple[Ints, ...]:
        self.layouts |= table.layouts
        loads_and_stores(table)  # refuses damaged ones
        self.requests.add(table)
        self.threading.add(table)
        self._releases.append(releases_in(table.batch))
        nature, positions = table.nature, table.batch.positions
        self._legends.append(positions[nature == Nature.LEGEND])
        target = table.field(slice(None), "target", -1).clip(_TARGETS.min, _TARGETS.max).astype(np.int32)
        is_row = (nature != Nature.OPERATION) & (nature != Nature.RETURN) & (nature != Nature.LEGEND)
        operations = np.flatnonzero(nature == Nature.OPERATION)
        kinds = mix(keys[operations], target[operations], np.cumsum(is_row)[operations])
        is_row[operations[first_occurrences(kinds)]] = True
        rows = np.flatnonzero(is_row)

        firsts = rows[first_occurrences(keys[rows])]
        own_keys, numbers = keys[firsts], np.empty(len(firsts), np.int32)
        is_read = nature == Nature.ENDING
        for index, (row, key) in enumerate(zip(firsts.tolist(), own_keys.tolist(), strict=True)):
            if key not in self._firsts:
                self._firsts[key] = _First(len(self._firsts), int(versions[row]), int(positions[row]))
                is_read[row] |= nature[row] >= Nature.OPERATION and nature[row] != Nature.WAIT
            numbers[index] = self._firsts[key].number
        self._note_read(table, is_read)
        self.last_call = int(positions[nature >= Nature.OPERATION].max(initial=self.last_call))
        ordinals, self._records = self._records + rows, self._records + table.count
        if len(self._firsts) > _FORMS_ALWAYS_WORTH_IT + self._records // _RECORDS_PER_FORM:
            raise IrreducibleError
        return (
            positions[rows],
            ordinals,
            nature[rows],
            numbers[look_up(own_keys, keys[rows])] if len(rows) else numbers,
            target[rows],
            threads_of(table.batch, self.threading.by_site)[rows],
        )

    def _note_read(self, table: Table, is_read: Mask) -> None:
        """Of a request that is not persistent the reader is told nothing more, since it will not see its end."""
        takers, probes = table.probed()
        is_read[probes[is_read[takers]]] = True
        self._read.append(table.batch.positions[is_read])
        has_results = is_read & (table.nature == Nature.SETUP)
        for code, layout in table.layouts.items():
            if "statuses[]" in layout.outputs:
                own = table.rows_of(code)
                has_results[own] = is_read[own]
        if len(wanted := np.append(self._unreturned, table.batch.positions[has_results])):
            returns = np.flatnonzero(table.nature == Nature.RETURN)
            self._read.append(table.batch.positions[returns[np.isin(calls := table.word(returns, 0), wanted)]])
            self._unreturned = np.setdiff1d(wanted, calls)[-_MOST_CALLS_AT_ONCE:]


def _request_width(file: RecordFile) -> int:
    try:
        return Library(file.constants(), BY_NAME["MPI"]).request_width
    except (DamagedError, LookupError) as error:
        raise IrreducibleError from error
