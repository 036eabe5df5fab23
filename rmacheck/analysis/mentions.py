"""Which names may lead to which, judged by the words in each definition. It tells which code is worth lowering."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

_Name = TypeVar("_Name", bound=Hashable)


def users_by_word(definitions: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
    users = defaultdict(list)
    for name, words in definitions:
        for word in words:
            users[word].append(name)
    return users


def listed_in(*tables: Mapping[_Name, Iterable[_Name]]) -> Callable[[set[_Name]], Iterable[_Name]]:
    return lambda names: (user for table in tables for name in table.keys() & names for user in table[name])


def above(names: Iterable[_Name], users_of: Callable[[set[_Name]], Iterable[_Name]]) -> set[_Name]:
    """These names, and all that mention one of them, however indirectly."""
    return set(distances(names, users_of))


def distances(
    names: Iterable[_Name],
    users_of: Callable[[set[_Name]], Iterable[_Name]],
    aliases_of: Callable[[set[_Name]], Iterable[_Name]] | None = None,
) -> dict[_Name, int]:
    """As `above`, each with the number of users between. An alias is as near as what it stands for."""
    found: dict[_Name, int] = {}
    fresh, distance = set(names), 0
    while fresh:
        if aliases_of:
            fresh = above(fresh, aliases_of).difference(found)
        found |= dict.fromkeys(fresh, distance)
        fresh, distance = set(users_of(fresh)).difference(found), distance + 1
    return found
