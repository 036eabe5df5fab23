"""A file's routines as plain text, under all sets of macros at once, for following a name without lowering anything.

Statements have one notation: C's, with `.` for every selector, `= &` for every alias, and no declarations or literals.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# The last parameter of a routine that takes any number: by the name that C gives it, or by none that can be followed.
REST, UNNAMED = "__VA_ARGS__", "*"


class Line(NamedTuple):
    """One statement."""

    text: str
    first: int
    last: int


class Notation(NamedTuple):
    """What is left of the differences between the languages."""

    has_keyword_arguments: bool = False
    has_round_subscripts: bool = False
    has_lists: bool = False
    has_bare_fields: bool = False  # a method need not name its object
    passes_receiver: bool = False  # the object before the dot is the first argument


@dataclass(eq=False, slots=True)
class Routine:
    """The code outside all routines is one without a name."""

    names: Sequence[str] = ()
    parameters: Sequence[str] = ()
    host: Routine | None = None  # the one that it is written in
    lines: list[Line] = field(default_factory=list)
    own: set[str] = field(default_factory=set)  # the variables that it declares
    is_macro: bool = False
    is_partial: bool = False  # some of its text is in an included file


@dataclass(eq=False, slots=True)
class Listing:
    path: str
    notation: Notation
    routines: list[Routine] = field(default_factory=list)
    aliases: list[tuple[str, str]] = field(default_factory=list)  # a generic name or a binding, and what it may call
    own: set[str] = field(default_factory=set)  # variables that are not those which other files declare by that name
