"""Which calls begin and end the same requests, for all records at once.

A *bundle* is the calls on one request. Libraries give one handle to all requests that are complete from the start, so
where the handles' variables do not tell those apart, it lasts until none of them is left.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.api.calls import CALLS
from rmacheck.api.dialects.known import BY_NAME
from rmacheck.api.signature import Kind as CallKind
from rmacheck.trace.format import Kind, Layout, State
from rmacheck.trace.reduction.arrays import Ints, Mask, look_up, mix, run_starts
from rmacheck.trace.reduction.table import IrreducibleError, Table
from rmacheck.trace.slots import SLOT_WIDTH, spread

_BEGINS, _ENDS = 1, -1


class Bundles(NamedTuple):
    """Each call on each request, bundle by bundle."""

    calls: Ints  # their positions
    numbers: Ints  # of their bundles
    lasts: Ints  # by bundle: the position of its last call
    is_over: Mask  # by bundle


class Requests:
    """Gathers from tables."""

    def __init__(self, calls: Mapping[int, Layout], width: int, apart: int = 62) -> None:
        """`width` is that of the library's handles. Positions that differ from the bit `apart` on share no request."""
        self._calls, self._width, self._apart = calls, width, apart
        self._named: list[Ints] = []  # rows of positions, handles, addresses and changes
        self._variables: list[Ints] = []  # of the calls that make a request: rows of positions and addresses
        self._made: list[Ints] = []  # their positions and handles
        self._offered: list[Ints] = []  # like the named ones, with the index in place of the change
        self._picked: list[Ints] = []  # a hash of the position and the index

    def add(self, table: Table) -> None:
        positions = table.batch.positions
        for code, layout in table.layouts.items():
            spec = CALLS.get(layout.name)
            if spec and spec.kind is CallKind.REQUEST and not spec.name.startswith(("Cancel", "Request_get")):
                rows = table.rows_of(code)
                self._add_named(table, layout, rows[table.batch.field("state")[rows] == State.RETURNED])
            elif "request_at" in layout.inputs and all(map(str.isidentifier, layout.inputs)):
                rows = table.rows_of(code)
                self._variables.append(np.stack((positions[rows], table.word(rows, layout.inputs.index("request_at")))))
        returns = np.flatnonzero(table.kind == Kind.RETURN)
        codes = table.batch.field("call")[returns]
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            if code not in self._calls:
                raise IrreducibleError
            self._add_returns(table, self._calls[code], returns[codes == code])

    def bundles(self) -> Bundles:
        positions, handles, addresses, changes = np.concatenate([np.zeros((4, 0), np.int64), *self._uses()], axis=1)
        order = np.argsort(positions, kind="stable")
        positions, handles, addresses, changes = positions[order], handles[order], addresses[order], changes[order]
        handles = mix(handles, positions >> self._apart)
        order, before = _pending(keys := mix(handles, addresses), changes)
        if (is_unclear := before != (changes[order] == _ENDS)).any():
            order, before = _pending(np.where(np.isin(handles, handles[order[is_unclear]]), handles, keys), changes)
        is_real = (before > 0) | (changes[order] == _BEGINS)
        order, before = order[is_real], before[is_real]
        numbers = np.cumsum(before == 0) - 1
        lasts = np.append(np.flatnonzero(before == 0)[1:], len(order))[: len(order)] - 1
        return Bundles(positions[order], numbers, positions[order[lasts]], before[lasts] + changes[order[lasts]] == 0)

    def _add_named(self, table: Table, layout: Layout, rows: Ints) -> None:
        labels, counts = layout.inputs, np.ones(len(rows), np.int64)
        if is_array := "requests[]" in labels:
            counts = table.word(rows, labels.index("requests[]")).clip(0, table.batch.lengths[rows] * SLOT_WIDTH)
        rows, indices = rows.repeat(counts), spread(np.zeros_like(counts), counts)
        handles = table.word(rows, indices + (labels.index("requests[]") + 1 if is_array else labels.index("request")))
        addresses = table.word(rows, labels.index("requests_at" if is_array else "request_at"))
        columns = (
            table.batch.positions[rows],
            handles,
            addresses + indices * BY_NAME[layout.library].handle_widths.get("MPI_Request", self._width),
        )
        if CALLS[layout.name].base in ("Waitany", "Waitsome"):
            self._offered.append(np.stack((*columns, indices)))
        else:
            change = _BEGINS if layout.name.startswith("Start") else _ENDS
            self._named.append(np.stack((*columns, np.full(len(rows), change))))

    def _add_returns(self, table: Table, layout: Layout, rows: Ints) -> None:
        labels = ("call", *layout.outputs)
        if "request" in labels and not layout.name.endswith("_init"):
            self._made.append(np.stack((table.word(rows, 0), table.word(rows, labels.index("request")))))
        elif "index" in labels:
            self._picked.append(mix(table.word(rows, 0), table.word(rows, labels.index("index"))))
        elif "indices[]" in labels:
            counts = table.word(rows, at := labels.index("indices[]")).clip(0, table.batch.lengths[rows] * SLOT_WIDTH)
            rows = rows.repeat(counts)
            self._picked.append(
                mix(table.word(rows, 0), table.word(rows, spread(np.full(len(counts), at + 1), counts)))
            )

    def _uses(self) -> Iterator[Ints]:
        yield from self._named
        if self._made:
            positions, handles = _joined(self._made)
            calls, variables = _joined([np.array([[-1], [0]]), *self._variables])
            order = np.argsort(calls, kind="stable")
            addresses = variables[order][look_up(calls[order], positions).clip(0)]
            yield np.stack((positions, handles, addresses, np.full(len(positions), _BEGINS)))
        if self._offered and self._picked:
            offered = _joined(self._offered)
            offered = offered[:, np.isin(mix(offered[0], offered[3]), np.concatenate(self._picked))]
            offered[3] = _ENDS
            yield offered


def _joined(parts: Sequence[Ints]) -> Ints:
    return np.concatenate(parts, axis=1)


def _pending(keys: Ints, changes: Ints) -> tuple[Ints, Ints]:
    """The order by key, and in that how many requests of its key are pending before each call."""
    order = np.argsort(keys, kind="stable")
    firsts, changes = run_starts(keys[order]), changes[order]
    lengths = np.diff(firsts, append=len(order))
    # Each key begins below all earlier sums, and an end without a beginning lowers the floor.
    sums = np.cumsum(changes) - changes - np.repeat(np.arange(len(firsts)) * (2 * len(order)), lengths)
    return order, sums - np.minimum.accumulate(sums)
