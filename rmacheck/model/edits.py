"""A repair as changes to statements, free of any language's layout."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from rmacheck.model.location import Location


class Action(StrEnum):
    BEFORE = "before"  # `texts` are calls to add
    AFTER = "after"
    REPLACE = "replace"  # `texts` are an argument as it is, and as it should be
    REMOVE = "remove"  # `texts` is the name of the call
    INSTEAD = "instead"  # and then the call that takes its place
    MOVE = "move"  # past `other`


@dataclass(frozen=True, slots=True)
class Edit:
    """Events do not show where a branch or loop ends, so it may belong at a construct around its statement."""

    action: Action
    location: Location
    texts: tuple[str, ...] = ()
    other: Location | None = None  # a statement that such a construct does not hold
    leaves_loops: bool = False  # the loops around the statement are tried first
