"""The steps that one entry may take. They are the interpreter's, so that results do not depend on the machine."""

from __future__ import annotations

from enum import Enum

_STEPS = 12_000  # of one rank in one run
_STEPS_PER_CALL = 40  # more, for each RMA call that the entry should reach
_STEPS_PER_INSTRUCTION = 4  # more, for each of its own
_PROGRAM_FACTOR = 2


class Share(Enum):
    """No further run for a purpose is started once the entry has taken this many times the steps of one rank."""

    FIND_RMA = 0.25  # for each rank, in a file that only may lead to the calls of other files
    CLIENT = 0.4  # in one run of a function for each of its guesses, for it to be run on all ranks too
    NESTED_GUESSES = 0.5  # those in code that has an analysis of its own
    SINGLE_GUESSES = 1.5  # after which many are flipped in one run
    EXPLORE_CALLER = 2  # in a file that only leads to the calls of others
    EXPLORE = 6
    COVER = 12  # while one of its RMA calls is unreached
    CONFIRM = 24


class Budget:
    def __init__(self, calls: int, instructions: int) -> None:
        self.per_rank = _STEPS + _STEPS_PER_CALL * calls + _STEPS_PER_INSTRUCTION * instructions
        self.spent = 0

    def for_run(self, size: int | None) -> int:
        """A program gets more than a function on its own, whose long callees have runs of their own."""
        return self.per_rank if size is None else _PROGRAM_FACTOR * size * self.per_rank

    def steps_for(self, share: Share) -> int:
        return int(share.value * self.per_rank)

    def allows(self, share: Share) -> bool:
        return self.spent <= self.steps_for(share)
