"""Who does the long work on a trace, and who hears how far it has come."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # like `map`, in the tasks' order
Meter: TypeAlias = Callable[[str, str], AbstractContextManager[Callable[[int, int], None]]]  # given a doing and a unit


def _unmetered(doing: str, unit: str) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, total: None)


@dataclass(frozen=True, slots=True)
class Crew:
    mapper: Mapper = map
    meter: Meter = _unmetered

    def map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task], doing: str) -> Iterator[_Result]:
        """The work and the tasks may be sent to other processes."""
        with self.meter(doing, "parts") as progress:
            progress(0, len(tasks))
            for done, result in enumerate((self.mapper if len(tasks) > 1 else map)(work, tasks), 1):
                progress(done, len(tasks))
                yield result
