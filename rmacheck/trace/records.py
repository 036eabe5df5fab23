"""Decodes a rank's mapped file into records."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rmacheck.trace.format import SLOT_BYTES, SLOT_WORDS, Kind, Language
from rmacheck.trace.header import DamagedError, read_header
from rmacheck.trace.loops import Words
from rmacheck.trace.slots import FIRST_POSITION, POSITIONS_PER_SLOT, Batch, Slots

Fields: TypeAlias = dict[str, Any]

NO_RELEASES: Words = np.zeros((0, 4), np.int64)


class Record(NamedTuple):
    position: int
    kind: int
    state: int
    call: int
    site: int
    words: list[int]


class CallPath(NamedTuple):
    """Innermost first: a binary and an offset in it, or a Python file and a line."""

    language: int
    frames: tuple[tuple[str, int], ...]


class Load(NamedTuple):
    """What a rank knew of the file of a frame. 0 is unknown."""

    path: str
    fingerprint: int
    sight: int


class Cursor:
    """Reads the words of one record in turn."""

    def __init__(self, words: list[int]) -> None:
        self._words, self._next = words, 0

    def take(self, count: int) -> list[int]:
        taken = self._words[self._next : self._next + count]
        if len(taken) != count:
            raise DamagedError("has a damaged record")
        self._next += count
        return taken

    def number(self) -> int:
        return self.take(1)[0]

    def array(self) -> list[int] | None:
        length = self.number()
        return self.take(length) if length >= 0 else None

    def text(self) -> str:
        length = self.number()
        return os.fsdecode(np.array(self.take(-(-length // 8)), "<i8").tobytes()[:length])

    def table(self) -> dict[str, str]:
        return {self.text(): self.text() for _ in range(self.number())}

    def rest(self) -> list[int]:
        return self._words[self._next :]

    def has_more(self) -> bool:
        return any(self.rest())


class Decoder:
    """Names the words of the records that have one layout."""

    def __init__(self, labels: Sequence[str]) -> None:
        readers = {"[]": Cursor.array, "{}": Cursor.table}
        self._names = [label.rstrip("[]{}") for label in labels]
        self._readers = [readers.get(label[-2:], Cursor.number) for label in labels]
        self._is_flat = self._names == list(labels)

    def __call__(self, words: list[int]) -> Fields:
        if self._is_flat:
            return dict(zip(self._names, words, strict=False))
        cursor = Cursor(words)
        return {name: read(cursor) for name, read in zip(self._names, self._readers, strict=True)}


class RecordFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = read_header(path)
        present = path.stat().st_size // SLOT_BYTES
        self.is_truncated = present < self.header.slots
        self.slots = Slots(path, self.header, present)
        self.is_last = True  # False for a section that ends at a pause
        self.resumed_at = 0  # in a later section: the position after the records that it rests on
        self._chosen: Words = np.zeros(0, np.int64)
        self._loaded: list[Batch] | None = None
        self._rest = FIRST_POSITION
        self._releases: Words | None = None

    def playing(self, slots: Slots, is_last: bool = True, resumed_at: int | None = None) -> RecordFile:
        """The file with other slots, or with fewer passes of its loops."""
        file = copy(self)
        file.slots, file.is_last = slots, self.is_last and is_last
        file.resumed_at = self.resumed_at if resumed_at is None else resumed_at * POSITIONS_PER_SLOT
        return file

    def excerpt(self, chosen: Words, rest: int, releases: Words | None) -> RecordFile:
        """The file as if it held only the records at some positions, and then all from the position `rest` on."""
        excerpt = copy(self)
        excerpt._chosen, excerpt._loaded, excerpt._rest, excerpt._releases = chosen, None, rest, releases
        return excerpt

    def beginning(self, count: int) -> RecordFile:
        """With so many records at most."""
        parts, total = [self._chosen], len(self._chosen)
        for batch in self.slots.batches(self._rest):
            if total > count:
                break
            parts.append(batch.positions)
            total += len(batch.positions)
        if total <= count:
            return self
        return self.excerpt(np.concatenate(parts)[:count], self.slots.end, self._releases).playing(self.slots, False)

    def count(self) -> int:
        """Its records, but for those of a series, which count as their slot."""
        return len(self._chosen) + (self.slots.end - self._rest) // POSITIONS_PER_SLOT

    def releases(self) -> Words:
        """All of them, even of an excerpt, since they tell the size of each buffer."""
        if self._releases is not None:
            return self._releases
        return np.concatenate([NO_RELEASES, *map(releases_in, self.batches(unpack=False))])

    def records(self, kind: Kind | None = None) -> Iterator[Record]:
        for batch in self.batches(unpack=kind in (None, Kind.CALL)):
            wanted = np.arange(len(batch.starts)) if kind is None else (batch.field("kind") == kind).nonzero()[0]
            if not len(wanted):
                continue
            batch = batch.take(wanted)
            words = batch.slots[:, 1:].ravel().tolist()
            cuts = [*(batch.starts * SLOT_WORDS).tolist(), len(words)]
            columns = (batch.field(name).tolist() for name in ("kind", "state", "call", "site"))
            payloads = map(words.__getitem__, map(slice, cuts, cuts[1:]))
            yield from map(Record._make, zip(batch.positions.tolist(), *columns, payloads, strict=True))

    def uses(self) -> set[tuple[int, int | None]]:
        """Each site with the code of each call made there; None stands for any other record."""
        pairs, others = set(), set()
        for batch in self.batches(unpack=False):  # a series has the site and the code of its model
            kinds, sites = batch.field("kind"), batch.field("site").astype(np.int64)
            pairs.update((sites << 16 | batch.field("call"))[kinds == Kind.CALL].tolist())
            others.update(sites[np.isin(kinds, (Kind.RELEASE, Kind.ACCESS, Kind.UNSEEN))].tolist())
        return {(pair >> 16, pair & 0xFFFF) for pair in pairs} | {(site, None) for site in others}

    def batches(self, unpack: bool = True) -> Iterator[Batch]:
        if self._loaded is None:
            self._loaded = list(self.slots.take(self._chosen))
        yield from self._loaded
        yield from self.slots.batches(self._rest, unpack)

    @cached_property
    def sites(self) -> dict[int, tuple[int, CallPath]]:
        """The thread and the path of each site. A damaged one is left out, and so ends the reading at its first use."""
        return {site: (thread, path) for site, (thread, path, _) in self._sites.items()}

    @cached_property
    def loads(self) -> dict[int, list[Load]]:
        """For each frame of each site, unless an earlier rmacheck wrote it."""
        return {
            site: list(map(Load, (name for name, _ in path.frames), rest[::2], rest[1::2]))
            for site, (_, path, rest) in self._sites.items()
        }

    @cached_property
    def _sites(self) -> dict[int, tuple[int, CallPath, list[int]]]:
        sites = {}
        for record in self.records(Kind.SITE):
            cursor = Cursor(record.words)
            try:
                thread, language, length = cursor.take(3)
                frames = tuple((cursor.text(), cursor.number()) for _ in range(length))
                if not any("\0" in name for name, _ in frames):
                    sites[record.site] = thread, CallPath(Language(language), frames), cursor.rest()
            except (DamagedError, ValueError):
                continue
        return sites

    def languages_seen(self) -> set[int]:
        """Those whose loads and stores were recorded."""
        return {record.words[0] for record in self.records(Kind.SIGHT)}

    def command(self) -> list[str]:
        """Its first words, which only rank 0 records."""
        words = []
        for record in islice(self.records(Kind.COMMAND), 1):
            cursor = Cursor(record.words)
            while cursor.has_more():
                words.append(cursor.text())
        return words

    def constants(self) -> Mapping[str, int]:
        """The library's values, by name without the `MPI_` prefix."""
        record = next(self.records(Kind.CONSTANTS), None)
        if record is None:
            raise DamagedError("is cut off before its first record")
        return _constants(tuple(record.words))


def releases_in(batch: Batch) -> Words:
    """A row for each: its position, its start, its size, and whether that is the size of the whole block."""
    found = np.flatnonzero(batch.field("kind") == Kind.RELEASE)
    return np.column_stack((batch.positions[found], batch.slots[batch.starts[found]][:, (1, 2, 4)]))


@lru_cache(maxsize=1)  # all ranks have the same
def _constants(words: tuple[int, ...]) -> Mapping[str, int]:
    cursor, values = Cursor(list(words)), {}
    while cursor.has_more():
        name = cursor.text()
        values[name] = cursor.number()
    return values
