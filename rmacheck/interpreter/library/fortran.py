"""What the Fortran front end asks of the interpreter beyond the IR's instructions."""

from __future__ import annotations

import re
from collections import Counter
from itertools import compress

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.inputs import SET_FOR_EACH_RANK
from rmacheck.interpreter.library import reading
from rmacheck.interpreter.library.arrays import MOST_SCANNED, items_at
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import is_uniform, may_be_shared, settled
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.location import Location
from rmacheck.model.numbers import Affine

_INTEGER = re.compile(r" *[-+]?[0-9]{1,18} *")
_INTEGERS = re.compile(r" *[-+]?[0-9]+(?:(?: *, *| +)[-+]?[0-9]+)* *")
_ANY_OBJECT = 1 << 40  # more bytes than one has


class _Reads(Counter[Location]):
    """How often a rank has read input at each statement."""


class _OwnFiles(set[Value]):
    """The units that a rank has opened under a name that other ranks may not share."""


class _OpenUnits(dict[Value, None]):
    """Those that a rank has opened or read."""


@model("fortran.open", does=Behaviour.READS)
def open_file(rank: Rank, call: LibraryCall) -> Value:
    unit, name = call.arguments
    reading.start(rank, unit, name)
    if unit is not name:
        rank.state_of(_OpenUnits)[unit] = None
    if isinstance(name, str) or is_uniform(name) or (unit is name and may_be_shared(name)):
        rank.state_of(_OwnFiles).discard(unit)
    else:
        rank.state_of(_OwnFiles).add(unit)
    return 0


@model("fortran.move", does=Behaviour.WRITES)
def move_in_file(rank: Rank, call: LibraryCall) -> Value:
    """Takes the mark of all units, then one that is read, and the record or position if the statement names one."""
    mark, *moved = call.arguments
    if moved and may_be_shared(moved[0]):
        rank.state_of(_OpenUnits)[moved[0]] = None
        reading.move(rank, *moved)
    if reading.was_read_unseen(rank, mark):
        reading.lose_places(rank, rank.state_of(_OpenUnits))
    return 0


@model("fortran.argument", does=Behaviour.READS)
def name_argument(rank: Rank, call: LibraryCall) -> Value:
    """The source for an argument with a number, or for a variable of the environment."""
    if any(isinstance(name, str) and SET_FOR_EACH_RANK.search(name) for name in call.arguments):
        rank.state_of(_OwnFiles).add(source := rank.symbols.fresh())
        return source
    return rank.symbols.derived((call.name, *call.arguments))


def _place(rank: Rank, unit: Value) -> Value | None:
    """A unit that is not known is taken to be the same on all ranks."""
    return reading.place_in(rank, unit) if may_be_shared(unit) else None


@model("fortran.field", does=Behaviour.READS)
def field(rank: Rank, call: LibraryCall) -> Value:
    """What an item is read from. Takes the text, the item's index, and its width: 0 in a list, negative if unknown."""
    text, index, width = call.arguments
    if not isinstance(text, str) or not isinstance(index, int) or not isinstance(width, int):
        return text
    if width:
        return text[:width] if width > 0 and index == 0 else ""
    return "".join(text.replace(",", " ").split()[index : index + 1]) if _INTEGERS.fullmatch(text) else ""


@model("fortran.surely", does=Behaviour.READS)
def is_known_to_hold(rank: Rank, call: LibraryCall) -> Value:
    return int(rank.symbols.truth(call.arguments[0]) is True)


@model("fortran.input", does=Behaviour.READS)
def read_other(rank: Rank, call: LibraryCall) -> Value:
    """A text or a status, on which a loop over the lines of a file of options may end."""
    value = _read(rank, call)
    return rank.world.inputs.or_default(value, value) if len(call.arguments) == 1 else value


def _read(rank: Rank, call: LibraryCall, *limits: int) -> Value:
    """All ranks get the same value the n-th time that they read at one statement, if from the same place."""
    if call.arguments[0] in rank.state_of(_OwnFiles):
        return rank.symbols.fresh()
    reads = rank.state_of(_Reads)
    location = rank.frame.location
    reads[location] += 1
    return rank.symbols.named((call.name, location, reads[location], _place(rank, call.arguments[0])), *limits)


@model("fortran.input_integer", does=Behaviour.READS)
def read_integer(rank: Rank, call: LibraryCall) -> Value:
    """The second argument is what the variable keeps if the input leaves it out."""
    unit, kept = call.arguments[0], settled(call.arguments[1])
    if isinstance(unit, str):  # the program's own text
        return int(unit) if _INTEGER.fullmatch(unit) else rank.symbols.forgotten()
    value = _read(rank, call)
    default = kept if isinstance(kept, int) and kept > 0 else None  # any other may only mark it as not set
    return reading.as_input(rank, value, _place(rank, unit), default=default) if is_uniform(value) else value


@model("fortran.input_flag", does=Behaviour.READS)
def read_flag(rank: Rank, call: LibraryCall) -> Value:
    value, unit, kept = _read(rank, call, 0, 1), call.arguments[0], settled(call.arguments[1])
    default = kept if isinstance(kept, int) else None
    return reading.as_input(rank, value, _place(rank, unit), default=default) if is_uniform(value) else value


@model("fortran.argument_count", does=Behaviour.READS)
def count_arguments(rank: Rank, call: LibraryCall) -> Value:
    return arithmetic.binary(rank.symbols, "-", rank.world.inputs.count_arguments(rank.symbols.named("argc", 1)), 1)


@model("fortran.pure", does=Behaviour.READS)
def pure_function(rank: Rank, call: LibraryCall) -> Value:
    """The first argument is the function's name."""
    if call.arguments[0] == "adjustl" and isinstance(text := call.arguments[1], str):
        return text.lstrip(" ")
    return rank.symbols.derived(tuple(call.arguments))


@model("fortran.substring", does=Behaviour.READS)
def substring(rank: Rank, call: LibraryCall) -> Value:
    """A bound of 0 is one that was left out. Strings are kept without their trailing blanks."""
    text, first, last = call.arguments
    if isinstance(text, str) and isinstance(first, int) and isinstance(last, int):
        return text[max(first - 1, 0) : last or None].rstrip()
    if all(isinstance(each, int | str | Affine) for each in call.arguments):
        return rank.symbols.derived((call.name, text, first, last))
    return rank.symbols.fresh()


@model("fortran.copy", does=Behaviour.WRITES)
def copy_values(rank: Rank, call: LibraryCall) -> Value:
    target, source = map(rank.heap.pointer, call.arguments[:2])
    size = settled(call.arguments[2])
    if target is not None and source is not None and isinstance(size, int):
        rank.heap.write(target, size, rank.heap.read(source, size))
    return 0


@model("fortran.clone", does=Behaviour.WRITES)
def clone_objects(rank: Rank, call: LibraryCall) -> Value:
    """Copy objects whose allocatable components get memory of their own, so that no address in the copy is known.

    An unknown size stands for all that follows. With a size of 0, their handles go to unknown places in the target.
    """
    heap, size = rank.heap, settled(call.arguments[2])
    target, source = map(heap.pointer, call.arguments[:2])
    if target is None or source is None or size == 0:
        heap.mislay(call.arguments[1:2])
        if target is not None:
            heap.forget_block(target.block)
        return 0
    size = size if isinstance(size, int) else _ANY_OBJECT
    copy = heap.read(source, size)
    for at, (width, value) in copy.cells.items():
        if isinstance(value, Pointer):
            heap.mislay([value])
            copy.cells[at] = width, rank.symbols.fresh()
    heap.write(target, size, copy)
    return 0


@model("fortran.reduce", does=Behaviour.READS)
def reduce_items(rank: Rank, call: LibraryCall) -> Value:
    operator, *array = call.arguments
    items = items_at(rank, *array)
    if items is None or (not items and operator in ("min", "max")):
        return rank.symbols.fresh()
    total = items[0] if operator in ("min", "max") else int(operator in ("*", "and"))
    for item in items:
        total = arithmetic.binary(rank.symbols, str(operator), total, item)
    return total


@model("fortran.map", does=Behaviour.WRITES)
def map_items(rank: Rank, call: LibraryCall) -> Value:
    """Each operand is an address with an item's size, or a scalar with 0."""
    operator, count, target, size, *operands = call.arguments
    at, count = rank.heap.pointer(target), settled(count)
    if at is None or not isinstance(size, int) or not isinstance(count, int) or count > MOST_SCANNED:
        return 0
    given = zip(operands[::2], operands[1::2], strict=True)
    left, right = (items_at(rank, each, width, count) if width else [each] * count for each, width in given)
    for index, pair in enumerate(zip(left or (), right or (), strict=False)):
        item = arithmetic.binary(rank.symbols, str(operator), *pair)
        if isinstance(item, Affine) or (isinstance(item, int) and item.bit_length() < 8 * size):
            rank.heap.store(at + index * size, size, item)
    return 0


@model("fortran.pack", does=Behaviour.WRITES)
def pack_items(rank: Rank, call: LibraryCall) -> Value:
    target, source, mask, size, flag_size, count = call.arguments
    at, items = rank.heap.pointer(target), items_at(rank, source, size, count)
    truths = [rank.symbols.truth(flag) for flag in items_at(rank, mask, flag_size, count) or ()]
    if at and items and isinstance(size, int) and None not in truths:
        for index, item in enumerate(compress(items, truths)):
            rank.heap.store(at + index * size, size, item)
    return 0


@model("fortran.if_packed", does=Behaviour.SEARCHES)
def address_if_packed(rank: Rank, call: LibraryCall) -> Value:
    address, has_gaps = call.arguments
    return address if rank.symbols.truth(has_gaps) is False else 0


@model("fortran.library", does=Behaviour.WRITES)
def call_library(rank: Rank, call: LibraryCall) -> Value:
    """A routine that knows nothing of the program's modules and windows."""
    return call_unseen(rank, call.arguments, "it is given to a library", may_communicate=False)
