"""Suggestions for mistyped names."""

from __future__ import annotations

from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    by_lower_case = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    return f"; did you mean `{by_lower_case[nearest[0]]}`?" if nearest else ""
