"""Writes the trace that a program would leave, without running one. The tests use it too."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rmacheck.api.calls import CALLS
from rmacheck.api.constants import MPI
from rmacheck.api.signature import Kind as CallKind
from rmacheck.trace.fields import Wrapped
from rmacheck.trace.folder import Manifest, write_document, write_manifest
from rmacheck.trace.format import (
    MAGIC,
    SERIES_LENGTH,
    SERIES_WORDS,
    SLOT_WORDS,
    SYMBOLS,
    VERSION,
    Kind,
    Language,
    State,
)

Slots: TypeAlias = NDArray[np.int64]  # the last two axes are the slots and their words; any others are repetitions

SOURCE = "generated.c"
_LAYOUTS = [Wrapped(spec).layout for spec in CALLS.values() if spec.kind is not CallKind.LOCAL]
_CODES = {layout.name: code for code, layout in enumerate(_LAYOUTS)}


def _text(text: str) -> list[int]:
    return [len(text), *np.frombuffer(text.encode().ljust(-(-len(text) // 8) * 8, b"\0"), "<i8").tolist()]


def _words(labels: Sequence[str], values: Mapping[str, Any]) -> list[Any]:
    """A field that is not given is 0, or empty."""
    words: list[Any] = []
    for label in labels:
        value = values.get(label.rstrip("[]{}"))
        if label.endswith("[]"):
            words += [len(value or ()), *(value or ())]
        elif label.endswith("{}"):
            words += [len(value or {}), *(word for pair in (value or {}).items() for it in pair for word in _text(it))]
        else:
            words.append(0 if value is None else value)
    return words


def _record(kind: Kind, words: Sequence[Any], state: int = 0, code: int = 0, site: int = 0) -> Slots:
    shape = np.broadcast_shapes(*(word.shape for word in words if isinstance(word, np.ndarray)))
    slots = np.zeros((*shape, max(-(-len(words) // SLOT_WORDS), 1), 1 + SLOT_WORDS), "<i8")
    slots[..., 0, 0] = kind | state << 8 | code << 16 | site << 32
    for index, word in enumerate(words):
        slots[..., index // SLOT_WORDS, 1 + index % SLOT_WORDS] = word
    return slots


_CONSTANTS = _record(Kind.CONSTANTS, [word for name, value in MPI.items() for word in (*_text(name), value)])


class TraceWriter:
    """The ranks' library has rmacheck's own constants. A site is a line of `SOURCE`."""

    def __init__(self, folder: Path, size: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.size = folder, size
        self.uses: set[tuple[str, int]] = set()

    def finish(self, timeout: float | None = None) -> None:
        write_manifest(self.folder, Manifest(_LAYOUTS, "mpicc", status=0, timeout=timeout))
        sites = [
            {
                "call": call,
                "language": Language.NATIVE,
                "frames": [["generated", line]],
                "locations": [[SOURCE, line, 0, ""]],
                "written_as": call,
                "texts": {},
            }
            for call, line in sorted(self.uses)
        ]
        write_document(self.folder / SYMBOLS, {"sites": sites})


class RankWriter:
    """In a `with` block. Arguments may be arrays, which give the slots of many calls at once."""

    def __init__(self, trace: TraceWriter, rank: int, has_threads: bool = False) -> None:
        self._trace, self._rank, self._count, self._has_threads = trace, rank, 1, has_threads
        self.thread = 0  # which makes the next records
        self._sites: dict[tuple[int, int], int] = {}
        self._file = (trace.folder / f"rank-{rank}.0.records").open("wb")
        self._file.write(bytes(8 * (1 + SLOT_WORDS)))
        self.write(_CONSTANTS)

    def __enter__(self) -> RankWriter:
        return self

    def __exit__(self, *_: object) -> None:
        size = self._trace.size
        self._file.seek(0)
        self._file.write(struct.pack("<8sIiiiHhIQ", MAGIC, VERSION, self._rank, size, size, 0, -1, 0, self._count))
        self._file.close()

    def write(self, slots: Slots) -> None:
        self._file.write(slots.tobytes())
        self._count += slots.size // (1 + SLOT_WORDS)

    def call(self, name: str, line: int, state: State = State.RETURNED, **fields: Any) -> None:
        """Write a call, and its return if it has outputs."""
        self.write(self.returning(name, line, state, **fields))

    def returning(self, name: str, line: int, state: State = State.RETURNED, **fields: Any) -> Slots:
        """Calls, each with its return if the shim would write one."""
        calls, outputs = self.calls(name, line, state, **fields), _LAYOUTS[_CODES[name]].outputs
        if state != State.RETURNED or not (outputs or self._has_threads):
            return calls
        words = [calls.shape[-2], *_words(outputs, fields)]
        returns = _record(Kind.RETURN, words, 0, _CODES[name], self._site(name, line))
        return np.concatenate((calls, np.broadcast_to(returns, (*calls.shape[:-2], *returns.shape[-2:]))), axis=-2)

    def note(self, kind: Kind, line: int, *words: int) -> None:
        """Write a record that is no call."""
        self.write(self.notes(kind, line, *words))

    def notes(self, kind: Kind, line: int, *words: Any) -> Slots:
        return _record(kind, words, site=self._site("", line))

    def calls(self, name: str, line: int, state: State = State.RETURNED, **fields: Any) -> Slots:
        code = _CODES[name]
        return _record(Kind.CALL, _words(_LAYOUTS[code].inputs, fields), state, code, self._site(name, line))

    def series(self, name: str, line: int, **fields: Any) -> Slots:
        """Operations as the shim packs them, along the last axis of the arguments."""
        calls = self.calls(name, line, **fields)
        *shape, count, model_slots, width = calls.shape
        varying = calls[..., 0, 1 + np.array(SERIES_WORDS)]
        length = -(-(count - 1) // SERIES_LENGTH)
        deltas = np.zeros((*shape, length * SERIES_LENGTH, len(SERIES_WORDS)), "<i4")
        deltas[..., : count - 1, :] = varying[..., 1:, :] - varying[..., :1, :]
        packed, numbers = np.empty((*shape, length, width), "<i8"), np.arange(length)
        packed[..., 0] = calls[..., :1, 0, 0] + Kind.SERIES - Kind.CALL
        packed[..., 1] = np.minimum(count - 1 - numbers * SERIES_LENGTH, SERIES_LENGTH) | (numbers + model_slots) << 32
        packed[..., 2:] = deltas.reshape(*shape, length, 2 * (width - 2)).view("<i8")
        return np.concatenate((calls[..., 0, :, :], packed), axis=-2)

    def _site(self, call: str, line: int) -> int:
        self._trace.uses.add((call, line))
        if (key := (line, self.thread)) not in self._sites:
            self._sites[key] = len(self._sites) + 1
            words = [self.thread, Language.NATIVE, 1, *_text("generated"), line]
            self.write(_record(Kind.SITE, words, site=self._sites[key]))
        return self._sites[key]
