"""Pairs what a run found with what a baseline lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from pathlib import PurePath
from typing import NamedTuple, TypeVar

_Found = TypeVar("_Found")
_Stored = TypeVar("_Stored")

# Of a displaced file, fewer and fewer of the folders above it must agree. None stands for the whole path.
_TAILS = (None, 4, 3, 2, 1)


class Likeness(NamedTuple):
    paths: tuple[str, ...]
    marks: tuple[Hashable, ...]  # the most telling first; two are alike if one pair is equal and not None
    is_displaced: bool  # a file may be the same as one with another path


def pair_up(found: Mapping[_Found, Likeness], stored: Mapping[_Stored, Likeness]) -> dict[_Found, _Stored]:
    """Each has one partner at most. The most alike pair up first, so that of two twins the new one is left over."""
    pairs: dict[_Found, _Stored] = {}
    waiting, free = dict(found), dict(stored)
    for key, may_differ in _keys(max((len(each.marks) for each in found.values()), default=0)):
        if not waiting or not free:
            break
        offers: dict[tuple[Hashable, bool], list[_Stored]] = defaultdict(list)
        for name, likeness in free.items():
            offers[key(likeness), likeness.is_displaced].append(name)
        for seeker, likeness in list(waiting.items()):
            kinds = (True, False) if likeness.is_displaced or not may_differ else (True,)
            wanted = key(likeness)
            if wanted and (names := next(filter(None, (offers.get((wanted, kind)) for kind in kinds)), None)):
                pairs[seeker] = names.pop()
                del waiting[seeker], free[pairs[seeker]]
    return pairs


def _keys(marks: int) -> Iterator[tuple[Callable[[Likeness], Hashable], bool]]:
    """Each with whether it lets the paths differ."""
    for tail in _TAILS:
        for index in range(marks):

            def key(likeness: Likeness, tail: int | None = tail, index: int = index) -> Hashable:
                paths = frozenset(PurePath(path).parts[-tail:] if tail else path for path in likeness.paths)
                return likeness.marks[index] and (paths, likeness.marks[index])

            yield key, tail is not None
