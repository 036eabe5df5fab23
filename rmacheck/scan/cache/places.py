"""Moves the places in a kept result to where their lines are now."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from rmacheck.model.location import Extract

_MENTION = re.compile(r"(?:line |[:#.])(\d+)")  # as in `line 7` or `halo.c:7`, and in the name of a lambda
_ITEMS = ("Finding", "Skipped", "Undecided")


class Anchor(NamedTuple):
    path: str
    line: int
    extract: int  # its position among those of the answers
    position: int  # among the lines of that which are not blank
    is_fixed: bool  # the result's text holds the number, so the line must stay where it is


def filled_lines(extract: Extract) -> str:
    return "\n".join(filter(None, map(str.rstrip, extract.text.split("\n"))))


def lines_of(result: Any, paths: Collection[str]) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
    """Those of an encoded result's places, and those that must not move, as their numbers are in its text."""
    # Line 1 also stands for a whole file.
    places = {(path, line) for _, path, line, column, _ in _all(result, "Location") if line > 1 or (line and column)}
    return places, {*_mentioned(result, paths), *(place for place in places if place[1] == 1)}


def anchors(result: Any, extracts: Sequence[Extract]) -> list[Anchor] | None:
    """For an encoded result. None if one of its places is on a line that the extracts leave out."""
    by_path = defaultdict(list)
    for index, extract in enumerate(extracts):
        by_path[extract.path].append(index)
    places, fixed = lines_of(result, by_path)
    found = []
    for path, line in sorted(places | fixed):
        for index in by_path.get(path, ()):
            numbers = _numbers(extracts[index])
            if line in numbers[(position := bisect_left(numbers, line)) : position + 1]:
                found.append(Anchor(path, line, index, position, (path, line) in fixed))
                break
        else:
            if path in by_path and (path, line) in places and line > 1:
                return None
    return found


def moved(result: Any, anchored: Sequence[Anchor], extracts: Sequence[Extract]) -> Any:
    """An encoded result, for extracts whose lines are the same but for their numbers. None if it cannot be had."""
    now = {each: _numbers(extracts[each.extract])[each.position] for each in anchored}
    if any(each.is_fixed and line != each.line for each, line in now.items()):
        return None
    # A finding's help may depend on whether two of its lines are next to each other.
    pairs = pairwise(now.items()) if any(_all(result, "Finding")) else ()
    if any((second.line - first.line == 1) != (later - line == 1) for (first, line), (second, later) in pairs):
        return None
    return renumbered(result, {(each.path, each.line): line for each, line in now.items()})


def renumbered(result: Any, lines: Mapping[tuple[str, int], int]) -> Any:
    for location in _all(result, "Location"):
        location[2] = lines.get((location[1], location[2]), location[2])
    return result


@lru_cache(maxsize=1 << 10)
def _numbers(extract: Extract) -> list[int]:
    return [number for number, line in enumerate(extract.text.split("\n"), extract.first_line) if line.rstrip()]


def _mentioned(result: Any, paths: Collection[str]) -> Iterator[tuple[str, int]]:
    for item in _all(result, *_ITEMS):
        own = {location[1] for location in _all(item, "Location")}
        for text in set(_texts(item)) - own:
            if lines := _MENTION.findall(text):
                named = own.union(path for path in paths if os.path.basename(path) in text)
                yield from ((path, int(line[:20])) for path in named for line in lines)


def _all(data: list[Any], *class_names: str) -> Iterator[list[Any]]:
    pending = [data]
    for each in pending:
        if each[0] in class_names:
            yield each
        else:
            pending += (part for part in each if type(part) is list)


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    for part in data if isinstance(data, list) else ():
        yield from _texts(part)
