"""Needless jumps go, and loops keep their shape."""

from rmacheck.ir.expressions import Temp, Unknown
from rmacheck.ir.instructions import Branch, Jump, Return, Set, successors
from rmacheck.ir.jumps import simplified
from rmacheck.ir.program import BasicBlock
from rmacheck.model.location import Location

HERE = Location("a.c", 1)


def shape(*blocks):
    """Each block is the registers that it sets, and the blocks that it leads to."""
    ends = (lambda: Return(HERE), lambda to: Jump(HERE, to), lambda *sides: Branch(HERE, Unknown(), *sides))
    made = [BasicBlock([Set(HERE, Temp(each), Unknown()) for each in sets], ends[len(to)](*to)) for sets, to in blocks]
    return [
        ([step.result.index for step in each.instructions], successors(each.terminator)) for each in simplified(made)
    ]


def test_blocks_in_a_row_become_one():
    assert shape(([0], (2,)), ([2], ()), ([1], (1,)), ([9], (1,))) == [([0, 1, 2], ())]


def test_a_branch_goes_past_an_empty_side():
    assert shape(([], (1, 2)), ([1], (3,)), ([], (3,)), ([3], ())) == [([], (1, 2)), ([1], (2,)), ([3], ())]


def test_the_sides_of_a_branch_stay_apart():
    assert shape(([], (1, 2)), ([], (3,)), ([], (3,)), ([], ()))[0] == ([], (1, 2))


def test_a_test_inside_a_loop_does_not_become_its_head():
    loop = [([], (1,)), ([1], (2,)), ([2], (3, 4)), ([], (1,)), ([], ())]
    assert shape(*loop) == loop


def test_an_empty_endless_loop_stays():
    assert shape(([], (1,)), ([], (2,)), ([], (1,))) == [([], (1,)), ([], (2,)), ([], (1,))]
