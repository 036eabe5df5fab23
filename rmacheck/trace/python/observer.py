"""Says which bytes a finished operation has loaded and stored. Bytes that it only may have touched are *unseen*.

The shim calls it only if an operand is a watched array. It never runs the user's code, and keeps no operand.
"""

from __future__ import annotations

from . import footprints
from .callees import BUILTINS
from .calls import UNKNOWN, Calls, Picked, Unsure
from .operators import COMPARISONS, OPERATORS
from .values import buffers_in, is_ndarray, is_numeric, is_plain_index, is_shown_in_full, items_at, view_by
from .windows import Windows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .footprints import Layout, Run

    Ranges = tuple[tuple[int, int, int, int, int], ...]  # runs, each with its mode

_LOAD, _STORE, _UNSEEN, _LOST = 0, 1, 33, 96  # as in format.py, which ranks cannot import


class Observer:
    # The shim drops these, and with them the operation's record.
    troubles = (RecursionError, MemoryError, AttributeError, BufferError, LookupError, TypeError, ValueError)

    def __init__(self, layout_of: Callable[[object], Layout | None]) -> None:
        self._layout_of = layout_of
        self.transparent: dict[int, Any] = dict(BUILTINS)
        self.checksums: dict[str, int] = {}
        self._calls = Calls(self.checksums)
        self.known = self._calls.known
        self._windows = windows = Windows()
        self.meet, self.windows, self.window_sizes = windows.meet, windows.met, windows.sizes

    def rebound(self) -> Ranges:
        """After an assignment of an array that is as large as that of a window."""
        layouts = filter(None, map(self._layout_of, self._windows.newly_lost()))
        return tuple((*footprints.span_of(layout), _LOST) for layout in layouts)

    def loaded(self, array: Any, index: Any, result: Any) -> Ranges:
        is_view = type(result).__name__ == "void" or (is_ndarray(result) and not result.size)
        return () if is_view else self._part(array, index, _LOAD)

    def stored(self, array: Any, index: Any, value: Any) -> Ranges:
        loads = self._ranges(value, _LOAD)
        # An array of objects takes the value as it is, and an empty selection takes nothing.
        if loads and is_ndarray(array) and (array.dtype.hasobject or not _selects_any(array, index)):
            loads = ()
        return loads + self._part(array, index, _STORE)

    def operated(self, code: int, left: Any, right: Any, result: Any) -> Ranges:
        operator = OPERATORS[code]
        if "void" in (type(left).__name__, type(right).__name__):
            return self._whole([left, right], [])
        if not is_ndarray(left) and not is_ndarray(right):
            is_read = operator == "Add" or (operator in COMPARISONS and len(left) == len(right))
            are_alike = {type(left).__module__, type(right).__module__} <= {"builtins", "array"}
            return self._whole([left, right], []) if are_alike and is_read else ()
        if not is_numeric(left) or not is_numeric(right):
            return self._unseen([left, right])
        if isinstance(result, list) or not result.size:
            return ()
        return self._whole([right], [left]) if result is left else self._whole([left, right], [])

    def called(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any] | None, result: Any) -> Ranges:
        effect = self._calls.effect(function, arguments, keywords or {}, result)
        if effect is not UNKNOWN:
            return self._whole(*effect)
        owner = function.__self__ if issubclass(type(function), type(len)) else None
        return self._unseen([owner, *arguments, *(keywords or {}).values()])

    def exposed(self, array: Any) -> Ranges:
        return self._unseen([array])

    def tested(self, array: Any) -> Ranges:
        return self._whole([array], []) if is_ndarray(array) and array.size == 1 else ()

    def shown(self, array: Any) -> Ranges:
        return self._whole([array], []) if is_shown_in_full(array) else ()

    def _part(self, array: Any, index: Any, mode: int) -> Ranges:
        if type(array).__name__ == "flatiter":
            return self._ranges(Picked(array.base, index, is_flat=True), mode)
        array, index = items_at(array, index)
        if not (layout := self._layout_of(array)):
            return ()
        if not is_plain_index(index):
            return self._unseen([array])
        if not is_ndarray(array):
            return self._ranges(memoryview(array)[index], mode)
        if (view := view_by(array, index)) is not None:
            return self._ranges(view, mode)
        return (
            self._unseen([array]) if array.dtype.names else _marked(footprints.picked_runs(layout, index), mode, layout)
        )

    def _whole(self, loaded: Iterable[Any], stored: Iterable[Any]) -> Ranges:
        """An array that is named twice is loaded once: a repeated load would pass for a poll."""
        loads = dict.fromkeys(each for array in loaded for each in self._ranges(array, _LOAD))
        return (*loads, *(each for array in stored for each in self._ranges(array, _STORE)))

    def _unseen(self, values: Iterable[Any]) -> Ranges:
        return tuple(each for value in values for item in buffers_in(value) for each in self._ranges(item, _UNSEEN))

    def _ranges(self, array: Any, mode: int) -> Ranges:
        if type(array) is Picked:
            return self._part(array.array, array.index, mode)
        if type(array) is Unsure:
            return self._unseen([array.array])
        layout = self._layout_of(array)
        if layout and is_ndarray(array) and array.dtype.names:  # the holes between fields are not touched
            return tuple(each for name in array.dtype.names for each in self._ranges(array[name], mode))
        return _marked(footprints.runs_of(layout), mode, layout) if layout else ()


def _marked(runs: Iterable[Run], mode: int, layout: Layout) -> Ranges:
    ranges = tuple((*run, mode) for run in runs)
    return ranges if len(ranges) < footprints.MOST_RUNS else (*ranges, (*footprints.span_of(layout), _UNSEEN))


def _selects_any(array: Any, index: Any) -> bool:
    return is_plain_index(index) and array[index].size > 0
