"""Says which bytes a finished operation has loaded and stored. Where that is not certain, it says none.

The shim calls it only if an operand is a watched array. It never runs the user's code, and keeps no operand.
"""

from __future__ import annotations

from . import footprints
from .calls import Calls
from .operators import COMPARISONS, OPERATORS
from .values import is_ndarray, is_numeric, is_plain_index, is_shown_in_full, view_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .footprints import Layout

    Ranges = tuple[tuple[int, int, int, int, bool], ...]  # runs, each with whether it is stored


class Observer:
    # The shim drops these, and with them the operation's record.
    troubles = (RecursionError, MemoryError, AttributeError, BufferError, LookupError, TypeError, ValueError)

    def __init__(self, layout_of: Callable[[object], Layout | None]) -> None:
        self._layout_of = layout_of
        self._calls = Calls()
        self.known = self._calls.known

    def loaded(self, array: Any, index: Any, result: Any) -> Ranges:
        is_view = type(result).__name__ == "void" or (is_ndarray(result) and not result.size)
        return () if is_view else self._part(array, index, False)

    def stored(self, array: Any, index: Any, value: Any) -> Ranges:
        loads = self._ranges(value, False)
        # An array of objects takes the value as it is, and an empty selection takes nothing.
        if loads and is_ndarray(array) and (array.dtype.hasobject or not _selects_any(array, index)):
            loads = ()
        return loads + self._part(array, index, True)

    def operated(self, code: int, left: Any, right: Any, result: Any) -> Ranges:
        operator = OPERATORS[code]
        if not is_ndarray(left) and not is_ndarray(right):
            is_read = operator == "Add" or (operator in COMPARISONS and len(left) == len(right))
            are_alike = {type(left).__module__, type(right).__module__} <= {"builtins", "array"}
            return self._whole([left, right], []) if are_alike and is_read else ()
        if not is_numeric(left) or not is_numeric(right) or isinstance(result, list) or not result.size:
            return ()
        return self._whole([right], [left]) if result is left else self._whole([left, right], [])

    def called(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any] | None, result: Any) -> Ranges:
        return self._whole(*self._calls.effect(function, arguments, keywords or {}, result))

    def tested(self, array: Any) -> Ranges:
        return self._whole([array], []) if is_ndarray(array) and array.size == 1 else ()

    def shown(self, array: Any) -> Ranges:
        return self._whole([array], []) if is_shown_in_full(array) else ()

    def _part(self, array: Any, index: Any, is_store: bool) -> Ranges:
        if not is_plain_index(index) or not (layout := self._layout_of(array)):
            return ()
        if not is_ndarray(array):
            return self._ranges(memoryview(array)[index], is_store)
        if (view := view_by(array, index)) is not None:
            return self._ranges(view, is_store)
        return () if array.dtype.names else tuple((*run, is_store) for run in footprints.picked_runs(layout, index))

    def _whole(self, loaded: Iterable[Any], stored: Iterable[Any]) -> Ranges:
        """An array that is named twice is loaded once: a repeated load would pass for a poll."""
        loads = dict.fromkeys(each for array in loaded for each in self._ranges(array, False))
        return (*loads, *(each for array in stored for each in self._ranges(array, True)))

    def _ranges(self, array: Any, is_store: bool) -> Ranges:
        layout = self._layout_of(array)
        if layout and is_ndarray(array) and array.dtype.names:  # the holes between fields are not touched
            return tuple(each for name in array.dtype.names for each in self._ranges(array[name], is_store))
        return tuple((*run, is_store) for run in footprints.runs_of(layout)) if layout else ()


def _selects_any(array: Any, index: Any) -> bool:
    return is_plain_index(index) and array[index].size > 0
