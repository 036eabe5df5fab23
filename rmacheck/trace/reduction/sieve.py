"""The second pass, over one span: which records could make a difference to the rules.

Operations, flushes, loads and stores, and the locks around nothing else, are *routine*. The rules see those that may
be at fault or may order others, and of the rest one from each class. They see all other records.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix, retain_freed_memory, run_starts
from rmacheck.trace.reduction.cuts import needed_pieces
from rmacheck.trace.reduction.forms import Role, Use
from rmacheck.trace.reduction.overlaps import Clusters, cluster
from rmacheck.trace.reduction.sheet import Sheet
from rmacheck.trace.reduction.spans import Span
from rmacheck.trace.reduction.table import Nature
from rmacheck.trace.reduction.touches import Touches
from rmacheck.trace.reduction.traits import Trait, has, is_frozen, is_troubled, may_signal
from rmacheck.trace.slots import Batch, spread

_FLUSHES = (Role.FLUSH, Role.FLUSH_ALL, Role.FLUSH_LOCAL, Role.FLUSH_LOCAL_ALL, Role.SYNC)
_LOCKS = (Role.LOCK, Role.LOCK_ALL)


@dataclass(slots=True)
class Sifted:
    """Pieces have their numbers in the job. Those that only repeat another of the span are left out."""

    pieces: Ints
    signatures: Ints  # equal for pieces whose records are, apart from those that only stand for a class
    classes: Ints
    class_pieces: Ints  # where each class first occurs
    records: Batch
    record_ranks: Ints
    record_pieces: Ints
    traits: Trait  # of a fragment, as are the clusters
    clusters: Clusters | None


def sift(span: Span) -> Sifted:
    retain_freed_memory()
    return _Sieve(span).sift()


class _Sieve:
    def __init__(self, span: Span) -> None:
        self._span, self._sheet = span, Sheet(span)
        self._flights, nature = self._sheet.flights, self._sheet.table.nature
        self._is_access, self._is_legend = nature == Nature.ACCESS, nature == Nature.LEGEND
        self._is_routine = (nature == Nature.OPERATION) | self._flights.has(*_FLUSHES) | self._is_access
        self._others = np.cumsum(~self._is_routine & ~self._is_legend)
        locks, unlocks = self._flights.lock_pairs
        is_brief = self._others[unlocks] - self._others[locks] == 1
        self._locks, self._unlocks = locks[is_brief], unlocks[is_brief]
        self._is_routine[self._locks] = self._is_routine[self._unlocks] = True

    def sift(self) -> Sifted:
        span, sheet = self._span, self._sheet
        clusters, is_suspect, is_sociable = self._overlaps()
        self._note_traits()
        is_needed = self._needed(is_suspect, is_sociable)
        spare = np.flatnonzero(self._is_routine & ~is_needed)
        classes = mix(sheet.key[spare], self._flights.is_void[spare], *sheet.table.counts(spare))
        firsts = first_occurrences(classes)
        is_kept = is_needed.copy()
        is_kept[spare[firsts]] = True
        self._complete(is_kept)

        class_pieces, has_class = sheet.piece[spare[firsts]], np.zeros(sheet.pieces, bool)
        has_class[class_pieces] = True
        signatures = np.array([span.first_piece]) if span.is_fragment else self._signatures(is_needed)
        is_new = needed_pieces(signatures, span.states[:-1], span.states[1:], has_class)
        rows = np.flatnonzero(is_kept & is_new[sheet.piece])
        return Sifted(
            span.first_piece + np.flatnonzero(is_new),
            signatures[is_new],
            classes[firsts],
            span.first_piece + class_pieces,
            sheet.table.batch.take(rows),
            sheet.rank[rows],
            span.first_piece + sheet.piece[rows],
            Trait(int(sheet.traits[0])),
            clusters.coalesced() if span.is_fragment and not span.verdict else None,
        )

    def _overlaps(self) -> tuple[Clusters, Mask, Mask]:
        """The masks say which rows may be at fault, and which may race or pass a signal."""
        sheet, verdict, touches = self._sheet, self._span.verdict, Touches(self._sheet)
        clusters, into = cluster(touches.bytes, touches.rows, touches.ends)
        is_harmful, is_shared = ~clusters.is_harmless(), ~clusters.is_solitary()
        if verdict:
            sheet.traits |= int(verdict.traits)
            is_harmful, is_shared = (zones.meet(clusters.low, clusters.high) for zones in verdict[1:])
        is_suspect, is_sociable = touches.is_misfit, np.zeros(sheet.table.count, bool)
        racing = touches.rows[is_harmful[into]]
        is_suspect[racing] = is_sociable[touches.rows[is_shared[into]]] = True
        sheet.note(Trait.OVERLAP, racing)
        return clusters, is_suspect, is_sociable

    def _note_traits(self) -> None:
        sheet, forms, flights = self._sheet, self._sheet.forms, self._flights
        sheet.note(Trait.ACCESS, self._is_access)
        sheet.note(Trait.GROUP_EPOCH, flights.has(Role.START, Role.POST))
        sheet.note(Trait.EXCLUSIVE_LOCK, sheet.has_form(forms["is_exclusive"] != 0))
        rows = flights.operations
        fetches = sheet.has_form((forms["origin_use"] == Use.WRITE) | (forms["result_use"] == Use.WRITE), rows)
        rows = rows[fetches & (flights.role[flights.origin_ends] != Role.FENCE)]
        sheet.note(Trait.FETCH, rows)
        sheet.note(Trait.ATOMIC_FETCH, rows[sheet.has_form(forms["result_use"] == Use.WRITE, rows)])

        is_lock = flights.has(*_LOCKS)
        sheet.note(Trait.DELICATE_LOCK, is_lock & sheet.has_form(forms["assertion"] != 0))
        # Nothing can be ordered after a lock that only routine calls follow, as where recording stopped.
        held = np.flatnonzero(is_lock & ~self._is_routine)
        last = flights.last[held]
        sheet.note(Trait.DELICATE_LOCK, held[(self._others[last] != self._others[held]) | ~np.isin(last, sheet.ends)])

    def _needed(self, is_suspect: Mask, is_sociable: Mask) -> Mask:
        sheet = self._sheet
        is_needed = (~self._is_routine | is_suspect) & ~self._is_legend
        if (troubled := is_troubled(sheet.traits)).any():
            frozen, signalling = is_frozen(sheet.traits), troubled & may_signal(sheet.traits)
            is_needed |= frozen[sheet.piece] & ~self._is_legend
            is_needed |= signalling[sheet.piece] & (is_sociable | self._is_access | self._follows_access())
            is_needed |= has(sheet.traits, Trait.GROUP_EPOCH)[sheet.piece] & self._flights.has(*_LOCKS)
            self._complete(is_needed)
            rows = np.flatnonzero(is_needed & (troubled & ~frozen & ~signalling)[sheet.piece])
            is_needed[rows[self._is_repetition(rows)]] = False
        is_needed[sheet.pins] = True
        # What a runtime does by itself is put at the place of the event before it.
        events = np.flatnonzero(~self._is_legend)
        is_needed[events[:-1][sheet.is_setup[events[1:]]]] = True
        self._complete(is_needed)
        return is_needed

    def _is_repetition(self, rows: Ints) -> Mask:
        """A *round* lasts until nothing is in flight. With only routine calls between, equal rounds fare alike."""
        sheet, flights = self._sheet, self._flights
        until = np.zeros_like(sheet.piece)
        until[flights.operations], until[self._locks] = flights.target_ends, self._unlocks
        is_last = np.maximum.accumulate(until) <= np.arange(len(until))
        firsts = run_starts((np.cumsum(is_last) - is_last)[rows])
        lengths = np.diff(firsts, append=len(rows))
        # Any other call makes its round unique.
        calls = np.cumsum(~self._is_routine & ~self._is_legend)[rows]
        order = spread(np.zeros_like(lengths), lengths)
        hashes = mix(sheet.table.contents(rows), order, calls, flights.last[rows])
        is_new = np.zeros(len(firsts), bool)
        is_new[first_occurrences(np.add.reduceat(hashes, firsts) if len(rows) else hashes)] = True
        return ~is_new.repeat(lengths)

    def _follows_access(self) -> Mask:
        """The reader takes a load that is repeated for a poll, unless an operation comes between."""
        operations = np.flatnonzero(self._flights.role == Role.OPERATION)
        accesses = np.cumsum(self._is_access)[operations]
        is_first = np.diff(accesses, prepend=0) > 0
        if self._span.is_fragment:
            is_first[run_starts(self._flights.last[operations])] = True
        follows = np.zeros_like(self._is_access)
        follows[operations[is_first]] = True
        return follows

    def _complete(self, is_kept: Mask) -> None:
        """Add the calls that end the kept operations, and the locks around kept calls."""
        flights, locks, unlocks = self._flights, self._locks, self._unlocks
        kept = np.flatnonzero(is_kept[flights.operations])
        is_kept[flights.origin_ends[kept]] = is_kept[flights.target_ends[kept]] = True
        counts = np.cumsum(is_kept)
        is_kept[locks] = is_kept[unlocks] = is_kept[locks] | (counts[unlocks] > counts[locks])

    def _signatures(self, is_needed: Mask) -> Ints:
        sheet, rows = self._sheet, np.flatnonzero(is_needed)
        shares = run_starts(self._flights.last[rows])
        order = spread(np.zeros_like(shares), np.diff(shares, append=len(rows)))
        # The key says all about a call that has no particulars.
        contents, has_more = sheet.key[rows], np.flatnonzero(self._flights.role[rows] != Role.FENCE)
        contents[has_more] = sheet.table.contents(rows[has_more])
        signatures = sheet.traits.copy()
        np.add.at(signatures, sheet.piece[rows], mix(contents, sheet.rank[rows], order))
        return signatures
