"""What runs have shown of the calls that begin or end something on a window, for the proofs that need no caller."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, auto

from rmacheck.model.location import Location, Spelling


class Pairing(IntEnum):
    TIGHT = auto()  # its partner is in the same call of the same function
    LOOSE = auto()  # its function ran on its own from start to end, and made no partner
    OTHER = auto()  # its partner is in another function, or nothing is known


@dataclass(frozen=True, slots=True, order=True)
class Bracket:
    """One way in which a call fared. An operation is tight if its epoch was seen."""

    location: Location
    written_at: Location
    call: str  # the call table's name; that of the plain form for an operation
    pairing: Pairing
    window: str = ""  # as the user wrote it
    spelling: str = Spelling.MPI.prefix
    has_operation: bool = False  # in the part of the epoch that its own function holds
    is_lifelong: bool = False  # a creation or the `lock_all` after it, or a free or the `unlock_all` before it
    is_through_helper: bool = False  # the other of those two is in another function
    is_lent: bool = False  # the handle is a parameter of its function
    is_certain: bool = False  # its function never returns without making the call
    is_bypassed: bool = False  # one side of a branch leaves out the partner that the other side makes
    # An operation with no fence before or after it. Or a fence that may serve such an operation of another function.
    looks_back: bool = False
    looks_ahead: bool = False


def unknown_bracket(location: Location, written_at: Location, call: str) -> Bracket:
    """Of a call that no run has made, and that may have any partner."""
    return Bracket(location, written_at, call, Pairing.OTHER, looks_back=True, looks_ahead=True)
