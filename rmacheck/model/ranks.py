"""Ranks of groups."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby


def rank_spans(ranks: Iterable[int]) -> list[str]:
    """Such as `0`, `1` and `4-1023`."""
    spans: list[str] = []
    for _, pairs in groupby(enumerate(sorted(ranks)), lambda pair: pair[1] - pair[0]):
        run = [rank for _, rank in pairs]
        spans += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return spans


def world_rank(members: tuple[int, ...] | None, rank: object) -> int | None:
    """Translate a rank of a window or communicator; None if it is unknown or names no member."""
    return members[rank] if members is not None and isinstance(rank, int) and 0 <= rank < len(members) else None
