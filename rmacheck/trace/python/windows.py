"""Notices when only a window still holds the array that it was made from."""

from __future__ import annotations

import _weakref
import gc
import sys

from .values import is_ndarray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Windows:
    """It refers to no array, not even weakly, since NumPy would then refuse to resize it."""

    def __init__(self) -> None:
        self.met: dict[int, Any] = {}  # a weak reference to each, by its `id`
        self.sizes: dict[int, None] = {}  # of their arrays, in bytes
        self._reported: set[int] = set()

    def meet(self, window: Any) -> tuple[()]:
        def forget(_: object, key: int = id(window)) -> None:
            self.met.pop(key, None)
            self._reported.discard(key)

        self.met[id(window)] = _weakref.ref(window, forget)
        self.sizes.update((array.nbytes, None) for array in _arrays_of(window))
        return ()

    def newly_lost(self) -> Iterator[Any]:
        for key, reference in list(self.met.items()):
            for buffer in _buffers_of(reference()) if key not in self._reported else ():
                if _is_only_holder(buffer):
                    self._reported.add(key)
                    yield buffer.obj


def _buffers_of(window: Any) -> list[Any]:
    held = (each for each in gc.get_referents(window) if type(each).__module__ == "mpi4py.MPI")
    return [each for each in held if is_ndarray(getattr(each, "obj", None))]


def _arrays_of(window: Any) -> list[Any]:
    return [buffer.obj for buffer in _buffers_of(window)]


def _is_only_holder(buffer: Any) -> bool:
    """Each count includes the argument. A view holds the array that owns the memory."""
    if sys.getrefcount(buffer.obj) > 2:
        return False
    return buffer.obj.base is None or (is_ndarray(buffer.obj.base) and sys.getrefcount(buffer.obj.base) == 2)
