"""The table of all dialects' calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from rmacheck.api.dialects.known import DIALECTS, WITH_OWN_NAMES
from rmacheck.api.signature import CallSpec, Kind


class _Calls(Mapping[str, CallSpec]):
    """It lists those with MPI's names, and finds the others too."""

    def __init__(self) -> None:
        self._listed = {name: spec for dialect in DIALECTS for name, spec in dialect.calls.items()}

    def __getitem__(self, name: str) -> CallSpec:
        spec = self._listed.get(name) or next(filter(None, (each.find_call(name) for each in WITH_OWN_NAMES)), None)
        if spec is None:
            raise KeyError(name)
        return spec

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


CALLS = _Calls()

# The calls that begin an epoch, with those that end it.
BRACKETS = {
    "Win_lock": "Win_unlock",
    "Win_lock_all": "Win_unlock_all",
    "Win_start": "Win_complete",
    "Win_post": "Win_wait",
}


def creates_window(calls: Iterable[str]) -> bool:
    return any(CALLS[name].kind is Kind.WINDOW_CREATE for name in calls)
