"""The names of the forms of a Python function that test for the errors which its callers have handlers for."""

from __future__ import annotations

EVERY_ERROR = "*"  # for a generator that is run ahead, since it is not yet known which handlers there will be
_MARK = "<awaiting "


def name_awaiting(name: str, errors: str) -> str:
    """`errors` are separated by spaces."""
    return f"{name}{_MARK}{errors}>" if errors else name


def split_awaiting(name: str) -> tuple[str, list[str]]:
    plain, _, errors = name.partition(_MARK)
    return plain, errors.removesuffix(">").split()
