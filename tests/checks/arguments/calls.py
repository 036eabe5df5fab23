"""Worlds in which rank 0 makes one operation, legal but for what a test changes."""

from dataclasses import replace
from itertools import count

from rmacheck.model.basic_types import BASIC_TYPES
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.events import WindowCreate
from rmacheck.model.findings import Severity
from rmacheck.model.handles import Flavor, TypeUse
from rmacheck.model.memory import Address, Block, Element, Memory, Scalar, Storage
from tests.support.events import World

_SPACES = count(1000)


def named(name):
    return TypeUse(PREDEFINED[name])


INT, DOUBLE, UNKNOWN = named("INT"), named("DOUBLE"), TypeUse(None)


def array(size, offset=0, start=None):
    """A pointer `offset` bytes into a new block."""
    start = start or Address(next(_SPACES), 0)
    return Memory(Address(start.space, start.offset + offset), Block(start, size, Storage.HEAP, "data"))


def declared(members, size=None):
    """An array whose elements have these basic types at these offsets."""
    basics = {offset: BASIC_TYPES[name] for offset, name in members.items()}
    scalars = tuple(Scalar(basic.name.lower(), basic.type_class, basic.size, at) for at, basic in basics.items())
    return replace(array(size), element=Element(scalars[-1].offset + scalars[-1].size, scalars))


def with_window(**fields):
    """A world of two with a window of 64 bytes in units of 4. `fields` change its creation on rank 1."""
    world = World(2)
    win = world.window(Flavor.CREATE)
    (creation,) = world.streams[1].events
    assert isinstance(creation, WindowCreate)
    world.streams[1].events[0] = replace(creation, **fields)
    return world, win


def one_call(call, rank=1, memory=None, origin=None, target=None, result=None, window=None, **fields):
    """`origin`, `target` and `result` are pairs of count and datatype."""
    world, win = with_window(**window or {})
    world.all.fence(win)
    operation = getattr(world[0], call)(win, rank, memory, **fields)
    if origin:
        operation.origin = replace(operation.origin, count=origin[0], datatype=origin[1])
    if result:
        operation.result = replace(operation.result, count=result[0], datatype=result[1])
    if target:
        operation.target_count, operation.target_type = target
    world.all.fence(win)
    world.all.free(win)
    return world


def verdicts(world):
    return [it.rule + (" (warning)" if it.severity is Severity.WARNING else "") for it in world.findings()]
