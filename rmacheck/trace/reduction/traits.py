"""What a piece holds, and how much of it the rules must therefore see."""

from __future__ import annotations

from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask
from rmacheck.trace.reduction.reach import Zones


class Trait(IntFlag):
    NONE = 0
    OVERLAP = auto()  # touches that may race
    MISFIT = auto()  # an operation that may be at fault by itself
    UNFOLLOWED = auto()  # memory that rules watch for more than races
    GROUP_EPOCH = auto()
    EXCLUSIVE_LOCK = auto()
    DELICATE_LOCK = auto()  # it is held across a call that may wait, or asserts that it has no rival
    FETCH = auto()  # one that ends before a fence, and so may read a flag
    ATOMIC_FETCH = auto()  # likewise
    ACCESS = auto()
    TALK = auto()
    ASKS_ORDER = auto()  # a call before its end that may wait for other ranks, or that others must wait for
    THREADS = auto()
    UNFINISHED = auto()  # the last piece of a job that did not end


class Verdict(NamedTuple):
    traits: Trait
    harmful: Zones  # where touches may race
    sociable: Zones  # where they may race or pass a signal


def has(traits: Ints, any_of: Trait) -> Mask:
    return np.bitwise_and(traits, int(any_of)) != 0


def is_troubled(traits: Ints) -> Mask:
    """Whether a rule may ask how the ranks are ordered within the piece."""
    may_deadlock = has(traits, Trait.EXCLUSIVE_LOCK) & has(traits, Trait.DELICATE_LOCK)
    return may_deadlock | has(traits, Trait.OVERLAP | Trait.MISFIT | Trait.UNFOLLOWED | Trait.GROUP_EPOCH)


def needs_talk(traits: Ints) -> Mask:
    """Whether the rules must see the messages and collectives of the piece, and how its threads synchronize."""
    return is_troubled(traits) | has(traits, Trait.ASKS_ORDER | Trait.UNFINISHED)


def may_signal(traits: Ints) -> Mask:
    """Whether flags may order the ranks of a piece that is not frozen."""
    return has(traits, Trait.ATOMIC_FETCH | Trait.ACCESS)


def is_frozen(traits: Ints) -> Mask:
    """Whether any lock or fetch may be the one that gives that order, so that no record can be left out."""
    may_hand_over = has(traits, Trait.EXCLUSIVE_LOCK) & has(traits, Trait.DELICATE_LOCK | Trait.FETCH | Trait.ACCESS)
    # The rules let a fetch see whatever an unknown write may have done.
    may_see_anything = has(traits, Trait.FETCH) & has(traits, Trait.MISFIT | Trait.UNFINISHED)
    return has(traits, Trait.UNFOLLOWED) | (
        is_troubled(traits) & (may_hand_over | may_see_anything | has(traits, Trait.THREADS))
    )
