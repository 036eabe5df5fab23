"""The rules on plain argument values, over hand-built events."""

from dataclasses import replace

import pytest

from rmacheck.model import datatypes
from rmacheck.model.events import NarrowArgument, SetName, SharedQuery
from rmacheck.model.handles import PROC_NULL, Communicator, Flavor, LockType, Op, TypeUse
from rmacheck.model.memory import Memory, PointerFlaw
from tests.checks.arguments.calls import INT, UNKNOWN, array, one_call, verdicts, with_window
from tests.support.events import World, at

NULL, UNSET = Memory(None, flaw=PointerFlaw.NULL), Memory(None, flaw=PointerFlaw.UNINITIALIZED)
ABSOLUTE = TypeUse(datatypes.hindexed([1], [0x7F00_0000], INT.layout))
INVALID = ["invalid-argument"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"rank": 0}, []),
        ({"rank": 2}, INVALID),
        ({"rank": -1}, INVALID),
        ({"rank": None}, []),
        ({"memory": NULL}, INVALID),
        ({"memory": UNSET}, INVALID),
        ({"memory": NULL, "count": 0}, []),
        ({"memory": NULL, "count": None}, []),
        ({"memory": NULL, "datatype": UNKNOWN}, []),
        ({"memory": NULL, "origin": (1, ABSOLUTE)}, []),
        ({"window": {"disp_unit": 0}}, INVALID),
        ({"window": {"disp_unit": None}}, []),
        ({"window": {"memory": NULL}}, INVALID),
        ({"window": {"memory": NULL, "size": 0}, "rank": 0}, []),
        ({"window": {"comm": Communicator(0, (0, 1), is_inter=True)}}, INVALID),
        ({"notifies": True, "tag": 32767}, []),
        ({"notifies": True, "tag": 32768}, INVALID),
    ],
)
def test_arguments_of_a_put(fields, expected):
    assert verdicts(one_call("put", **fields)) == expected


@pytest.mark.parametrize(("offset", "op", "expected"), [(4, Op.SUM, INVALID), (8, Op.SUM, []), (0, Op.NO_OP, [])])
def test_a_result_that_overlaps_the_origin(offset, op, expected):
    world, win = with_window()
    data = array(64)
    world[0].lock(win, 1)
    world[0].get_accumulate(win, 1, data, count=2, result=at(data, offset), op=op)
    world[0].unlock(win, 1)
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(
    ("rank", "lock_type", "expected"),
    [
        (1, LockType.SHARED, []),
        (1, LockType.INVALID, INVALID),
        (1, LockType.OTHER_LIBRARY, INVALID),
        (2, LockType.SHARED, INVALID),
        (PROC_NULL, LockType.SHARED, ["invalid-argument (warning)"]),
    ],
)
def test_a_faulty_lock_is_reported_once_for_its_epoch(rank, lock_type, expected):
    world, win = with_window()
    world[0].lock(win, rank, lock_type)
    world[0].put(win, rank)
    world[0].flush(win, rank)
    world[0].unlock(win, rank)
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(("rank", "expected"), [(1, []), (PROC_NULL, []), (2, INVALID)])
def test_the_rank_of_a_shared_query(rank, expected):
    world = World(2)
    win = world.window(Flavor.SHARED)
    world[0].emit(SharedQuery, "Win_shared_query", window=win, target=rank)
    assert world.rules("invalid-argument") == expected


@pytest.mark.parametrize(("is_world", "expected"), [(True, ["shared-comm-not-split (warning)"]), (False, [])])
def test_the_communicator_of_a_shared_window(is_world, expected):
    world = World(2)
    world.comm = replace(world.comm, is_world=is_world)
    world.all.free(world.window(Flavor.SHARED))
    assert verdicts(world) == expected


@pytest.mark.parametrize(("length", "expected"), [(63, []), (64, ["name-truncated (warning)"]), (None, [])])
def test_the_length_of_a_name(length, expected):
    world, win = with_window()
    world[0].emit(SetName, "Win_set_name", window=win, length=length, limit=63)
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(
    ("role", "text", "is_literal", "repair"),
    [
        ("target_disp", "0", True, "write `0_MPI_ADDRESS_KIND`"),
        ("target_disp", "8_4", True, "write `8_MPI_ADDRESS_KIND`"),
        ("target_disp", "disp", False, "declare `disp` as integer(kind=MPI_ADDRESS_KIND)"),
        ("target_disp", "i - 1", False, "pass `int(i - 1, MPI_ADDRESS_KIND)`"),
        ("size", "4*size(a)", False, "pass `int(4*size(a), MPI_ADDRESS_KIND)`"),
        ("size", "sizes(i + 1)", False, "declare `sizes(i + 1)` as integer(kind=MPI_ADDRESS_KIND)"),
    ],
)
def test_the_repair_of_a_narrow_argument_fits_its_form(role, text, is_literal, repair):
    world = World(1)
    world[0].emit(NarrowArgument, "Put", role=role, width=4, is_literal=is_literal, texts={role: text})
    assert [(finding.rule, finding.help) for finding in world.findings()] == [("address-kind", repair)]
