"""The second pass, over one span: which records could make a difference to the rules.

Operations with their waits, flushes, loads, stores and releases, and the locks around nothing else, are *routine*. The
rules see those that may be at fault or may order others, and of the rest one from each class. Messages, collectives and
the synchronization of threads are *talk*, which they see where they may ask about order. They see all other records.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmacheck.model.synchronization import Does
from rmacheck.trace.format import Step
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix, retain_freed_memory, run_starts
from rmacheck.trace.reduction.cuts import needed_pieces
from rmacheck.trace.reduction.forms import Role, Use, roles_that
from rmacheck.trace.reduction.overlaps import Clusters, crowded
from rmacheck.trace.reduction.sheet import Sheet
from rmacheck.trace.reduction.spans import Span
from rmacheck.trace.reduction.table import Nature
from rmacheck.trace.reduction.touches import Touches
from rmacheck.trace.reduction.traits import Trait, has, is_frozen, is_troubled, may_signal, needs_talk
from rmacheck.trace.slots import spread

_FLUSHES = roles_that(Does.NEEDS_LOCK)
_LOCKS = (Role.LOCK, Role.LOCK_ALL)
_TALK_OF_THREADS = (Step.SIGNAL, Step.OBSERVE, Step.BROADCAST, Step.LOCK, Step.UNLOCK, Step.FENCE)
_SHARING_OF_WORK = (Step.PIECE, Step.TASK, Step.TASK_BEGIN)
_LONGEST_CHAIN_OF_WAITS = 8


class Kept(NamedTuple):
    """Some records of one rank."""

    positions: Ints
    return_distances: Ints
    hashes: Ints  # equal for records that say the same
    is_spare: Mask  # it is there only to stand for a class


@dataclass(slots=True)
class Sifted:
    """Pieces have their numbers in the job. Those that only repeat another of the span are left out."""

    pieces: Ints
    signatures: Ints  # equal for pieces whose records are, apart from those that only stand for a class
    classes: Ints
    class_pieces: Ints  # where each class first occurs
    kept: list[tuple[int, Kept]]  # each with its rank
    traits: Trait  # of a fragment, as are the clusters
    clusters: Clusters | None


def sift(span: Span) -> Sifted:
    retain_freed_memory()
    sheet = Sheet(span)
    if sheet.table.count:
        return _Sieve(span, sheet).sift()
    pieces, nothing = span.first_piece + np.arange(sheet.pieces), np.zeros(0, np.int64)
    return Sifted(pieces, pieces, nothing, nothing, [], span.last_traits, None)


class _Sieve:
    def __init__(self, span: Span, sheet: Sheet) -> None:
        self._span, self._sheet, self._flights, nature = span, sheet, sheet.flights, sheet.table.nature
        self._is_access = nature == Nature.ACCESS
        self._is_talk = (nature == Nature.TALK) & ~sheet.ends_piece
        self._is_talk[sheet.table.steps(*_TALK_OF_THREADS)] = True
        is_wait = nature == Nature.WAIT
        self._is_talk |= is_wait & (
            self._with_bundles(self._is_talk) | ~self._with_bundles(nature == Nature.REQUESTING)
        )
        self._is_routine = self._flights.has(Role.OPERATION, *_FLUSHES) | self._is_access | (nature == Nature.RELEASE)
        self._is_routine |= is_wait & ~self._is_talk
        others = np.cumsum(~self._is_routine & ~self._is_talk)
        locks, unlocks = self._flights.lock_pairs
        is_brief = others[unlocks] - others[locks] == 1
        self._locks, self._unlocks = locks[is_brief], unlocks[is_brief]
        self._is_routine[self._locks] = self._is_routine[self._unlocks] = True
        self._may_keep = ~self._is_talk | is_wait  # talk is kept on all ranks or on none

    def sift(self) -> Sifted:
        span, sheet = self._span, self._sheet
        touches = Touches(sheet, span.first_piece)
        clusters, is_suspect, is_sociable = self._overlaps(touches)
        self._note_traits()
        self._may_keep |= needs_talk(sheet.traits)[sheet.piece]
        is_needed = self._needed(is_suspect, is_sociable)
        spare = np.flatnonzero(self._is_routine & ~is_needed & (sheet.table.nature != Nature.WAIT))
        marks = self._flights.is_void[spare] + 2 * touches.is_on_heap[spare]
        classes = mix(sheet.key[spare], marks, *sheet.table.counts(spare))
        # Where the records break off, the last of a class may lack the end of its epoch or of its buffer.
        ending = np.flatnonzero(
            has(sheet.traits, Trait.UNFINISHED)[sheet.piece[spare]] & np.isin(self._flights.last[spare], sheet.ends)
        )
        classes[ending[::-1][first_occurrences(classes[ending[::-1]])]] += 1
        firsts = first_occurrences(classes)
        is_kept = is_needed.copy()
        is_kept[spare[firsts]] = True
        self._complete(is_kept)

        class_pieces, has_class = sheet.piece[spare[firsts]], np.zeros(sheet.pieces, bool)
        has_class[class_pieces] = True
        signatures = np.array([span.first_piece]) if span.is_fragment else self._signatures(is_needed)
        is_new = needed_pieces(signatures, span.states[:-1], span.states[1:], has_class)
        return Sifted(
            span.first_piece + np.flatnonzero(is_new),
            signatures[is_new],
            classes[firsts],
            span.first_piece + class_pieces,
            self._kept(np.flatnonzero(is_kept & is_new[sheet.piece]), is_needed),
            Trait(int(sheet.traits[0])),
            clusters.coalesced() if span.is_fragment and not span.verdict else None,
        )

    def _kept(self, rows: Ints, is_needed: Mask) -> list[tuple[int, Kept]]:
        sheet = self._sheet
        hashes = mix(sheet.contents(rows), sheet.key[rows]).astype(np.int32)
        columns = sheet.position[rows], sheet.return_distances(rows).astype(np.int32), hashes, ~is_needed[rows]
        firsts = run_starts(sheet.stretch[rows])
        parts = zip(*(np.split(column, firsts[1:]) for column in columns), strict=True)
        return list(zip(sheet.rank[rows[firsts]].tolist(), map(Kept._make, parts), strict=False))

    def _overlaps(self, touches: Touches) -> tuple[Clusters, Mask, Mask]:
        """The masks say which rows may be at fault, and which may race or pass a signal."""
        sheet, verdict = self._sheet, self._span.verdict
        clusters, into = touches.bytes.merged()
        is_harmful, is_shared = ~clusters.is_harmless(), ~clusters.is_solitary()
        if verdict:
            sheet.traits |= int(verdict.traits)
            is_harmful, is_shared = (zones.meet(clusters.low, clusters.high) for zones in verdict[1:])
        crowd = crowded(touches.bytes, clusters, into, touches.rows, touches.ends)
        is_shared[into[crowd[clusters.is_atomic()[into[crowd]]]]] = True
        is_suspect, is_sociable = touches.is_misfit, np.zeros(sheet.table.count, bool)
        racing = np.append(touches.rows[is_harmful[into]], touches.rows[crowd[~clusters.is_atomic()[into[crowd]]]])
        is_suspect[racing] = is_sociable[racing] = is_sociable[touches.rows[is_shared[into]]] = True
        sheet.note(Trait.OVERLAP, racing)
        return clusters, is_suspect, is_sociable

    def _note_traits(self) -> None:
        sheet, forms, flights = self._sheet, self._sheet.forms, self._flights
        sheet.note(Trait.ACCESS, self._is_access)
        sheet.note(Trait.TALK, self._is_talk)
        sheet.note(Trait.THREADS, (sheet.thread > 0) | (sheet.table.nature == Nature.REMARK))
        sheet.note(Trait.UNFOLLOWED, sheet.table.steps(*_SHARING_OF_WORK))
        sheet.note(Trait.ASKS_ORDER, sheet.has_form(forms["asks_order"] != 0) & ~sheet.ends_piece)
        sheet.note(Trait.ASKS_ORDER, sheet.pins[sheet.is_threaded[sheet.pins] & flights.has(Role.LOCK)[sheet.pins]])
        sheet.note(Trait.GROUP_EPOCH, flights.has(Role.START, Role.POST))
        sheet.note(Trait.EXCLUSIVE_LOCK, sheet.has_form(forms["is_exclusive"] != 0))
        rows = flights.operations
        fetches = sheet.has_form((forms["origin_use"] == Use.WRITE) | (forms["result_use"] == Use.WRITE), rows)
        rows = rows[fetches & (flights.role[flights.origin_ends] != Role.FENCE)]
        sheet.note(Trait.FETCH, rows)
        sheet.note(Trait.ATOMIC_FETCH, rows[sheet.has_form(forms["result_use"] == Use.WRITE, rows)])

        is_lock = flights.has(*_LOCKS)
        sheet.note(Trait.DELICATE_LOCK, is_lock & sheet.has_form(forms["assertion"] != 0))
        others = np.cumsum(~self._is_routine)
        sheet.note(Trait.DELICATE_LOCK, self._locks[others[self._unlocks] > others[self._locks]])
        # Nothing can be ordered after a lock that only routine calls follow, as where recording stopped.
        held = np.flatnonzero(is_lock & ~self._is_routine)
        last = flights.last[held]
        sheet.note(Trait.DELICATE_LOCK, held[(others[last] != others[held]) | ~np.isin(last, sheet.ends)])

    def _needed(self, is_suspect: Mask, is_sociable: Mask) -> Mask:
        sheet = self._sheet
        is_needed = (~self._is_routine & (~self._is_talk | needs_talk(sheet.traits)[sheet.piece])) | is_suspect
        if (troubled := is_troubled(sheet.traits)).any():
            frozen, signalling = is_frozen(sheet.traits), troubled & may_signal(sheet.traits)
            is_needed |= frozen[sheet.piece]
            is_needed |= signalling[sheet.piece] & (is_sociable | self._is_access | self._follows_access())
            is_needed |= has(sheet.traits, Trait.GROUP_EPOCH)[sheet.piece] & self._flights.has(*_LOCKS)
            self._complete(is_needed)
            rows = np.flatnonzero(is_needed & (troubled & ~frozen & ~signalling)[sheet.piece])
            is_needed[rows[self._is_repetition(rows)]] = False
        is_needed[sheet.pins] = True
        # What a runtime does by itself is put at the place of the event before it.
        nature = sheet.table.nature
        follows = (nature == Nature.SETUP) | (nature == Nature.ENDING) | (is_needed & (nature == Nature.RELEASE))
        is_needed[:-1] |= follows[1:] & ~self._is_talk[:-1]
        self._complete(is_needed)
        return is_needed

    def _is_repetition(self, rows: Ints) -> Mask:
        """A *round* lasts until nothing is in flight. With only routine calls between, equal rounds fare alike."""
        sheet, flights = self._sheet, self._flights
        until = np.zeros_like(sheet.piece)
        until[flights.operations], until[self._locks] = flights.ends, self._unlocks
        np.maximum.at(until, sheet.request_rows, sheet.waits[sheet.request_rows])
        is_last = np.maximum.accumulate(until) <= np.arange(len(until))
        firsts = run_starts((np.cumsum(is_last) - is_last)[rows])
        lengths = np.diff(firsts, append=len(rows))
        # Any other call makes its round unique.
        calls = np.cumsum(~self._is_routine)[rows]
        order = spread(np.zeros_like(lengths), lengths)
        hashes = mix(sheet.contents(rows), order, calls, flights.last[rows])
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

    def _with_bundles(self, is_marked: Mask) -> Mask:
        """The rows that share a request with a marked one."""
        rows, bundles = self._sheet.request_rows, self._sheet.bundles
        is_bundle_marked, shares = np.zeros(len(bundles), bool), np.zeros_like(is_marked)
        is_bundle_marked[bundles[is_marked[rows]]] = True
        shares[rows[is_bundle_marked[bundles]]] = True
        return shares

    def _complete(self, is_kept: Mask) -> None:
        """Add the calls on the kept requests, those that end the kept operations, and the locks around kept calls."""
        flights, locks, unlocks = self._flights, self._locks, self._unlocks
        for _ in range(_LONGEST_CHAIN_OF_WAITS if len(self._sheet.bundles) else 0):
            if not (is_new := self._with_bundles(is_kept) & self._may_keep & ~is_kept).any():
                break
            is_kept |= is_new
        else:
            is_kept |= self._with_bundles(np.ones_like(is_kept)) & self._may_keep
        kept = np.flatnonzero(is_kept[flights.operations])
        for ends in (flights.origin_ends[kept], flights.target_ends[kept]):
            is_kept[ends[flights.role[ends] > Role.OPERATION]] = True
        counts = np.cumsum(is_kept)
        is_kept[locks] = is_kept[unlocks] = is_kept[locks] | (counts[unlocks] > counts[locks])

    def _signatures(self, is_needed: Mask) -> Ints:
        sheet, rows = self._sheet, np.flatnonzero(is_needed)
        shares = run_starts(self._flights.last[rows])
        order = spread(np.zeros_like(shares), np.diff(shares, append=len(rows)))
        # The key says all about a call that has no particulars, and enough about talk where no access needs order.
        traits, contents = sheet.traits[sheet.piece[rows]], sheet.key[rows]
        is_plain = (self._flights.role[rows] == Role.FENCE) | (
            (sheet.table.nature[rows] >= Nature.TALK) & ~is_troubled(traits)
        )
        contents[~is_plain] += sheet.contents(rows[~is_plain])
        # Threads that are not instrumented are ordered as they ran.
        timed = np.flatnonzero(has(traits, Trait.THREADS) & is_troubled(traits))
        contents[timed] += mix(sheet.offset[rows[timed]], sheet.return_distances(rows[timed]))
        signatures = sheet.traits.copy()
        np.add.at(signatures, sheet.piece[rows], mix(contents, sheet.rank[rows], sheet.thread[rows], order))
        return signatures
