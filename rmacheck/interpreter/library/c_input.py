"""The C library's input from outside: options and binary files."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library import reading
from rmacheck.interpreter.library.c_memory import argument, number, product, touch
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.expressions import INT, POINTER
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.numbers import Affine

_OPTION_SIZE, _FLAG, _FLAG_VALUE = 32, 16, 24  # as in `struct option`
_MOST_OPTIONS = 256
_MOST_READ = 4  # integers one by one, as the extents of a grid are


@dataclass(slots=True)
class _Options:
    read: int = 0


@model("getopt", "getopt_long", "getopt_long_only")
def next_option(rank: Rank, call: LibraryCall) -> Value:
    """Every rank has the same command line."""
    options = rank.state_of(_Options)
    options.read += 1
    inputs, option = rank.world.inputs, rank.symbols.named(("option", options.read), -1)
    if inputs.uses_defaults:
        rank.heap.store(Pointer(rank.global_block("optind")), INT.size, 1)
        return -1
    for name, stored in (("optarg", POINTER), ("optind", INT)):
        # Not joined with what it held, which nobody reads unless this call is made.
        rank.global_block(name).contents.put(0, stored.size, rank.symbols.named((name, options.read)))
    # A long option may set its index, and a flag that its entry points to.
    is_followed = len(call.arguments) > 3 and _set_flags(rank, call.arguments[3])
    for value in rank.heap.reach(call.arguments[3 + is_followed :]):
        if isinstance(value, Pointer):
            rank.heap.forget_block(value.block, spare_references=True)
    return inputs.or_default(option, -1)


def _set_flags(rank: Rank, table: Value) -> bool:
    """Make each flag an input, unless it is not known which values it can get."""
    if not isinstance(table, Pointer):
        return False
    values: dict[Pointer, list[Value]] = defaultdict(list)
    for index in range(_MOST_OPTIONS):
        entry = table + index * _OPTION_SIZE
        if rank.heap.load(entry, POINTER.size) == 0:
            break
        if isinstance(flag := rank.heap.load(entry + _FLAG, POINTER.size), Pointer):
            values[flag].append(rank.heap.load(entry + _FLAG_VALUE, INT.size))
        elif flag != 0:
            return False
    for index, (flag, given) in enumerate(values.items()):
        key, held = ("flag", rank.frame.location, index), rank.heap.load(flag, INT.size)
        known = {each for each in (held, *given) if isinstance(each, int)}
        is_run = known.issuperset((held, *given)) and len(known) == max(known) - min(known) + 1
        if is_run and isinstance(flag.offset, int):
            chosen = rank.symbols.named(key, min(known), max(known))
            flag.block.contents.put(flag.offset, INT.size, rank.world.inputs.or_default(chosen, held))
        elif not isinstance(held, Affine) or held != rank.symbols.named(key):
            rank.heap.forget(flag, INT.size)
    return True


@model("fseek", "fseeko", "fgetc", "getc", "rewind", does=Behaviour.WRITES)
def move_in_file(rank: Rank, call: LibraryCall) -> Value:
    reading.move_in_file(rank, argument(rank, call, 0), call.name, *call.arguments[1:])
    return rank.symbols.fresh()


@model("fread", does=Behaviour.WRITES)
def read_items(rank: Rank, call: LibraryCall) -> Value:
    total, size, count = product(rank, call, 1), number(rank, call, 1), number(rank, call, 2)
    reading.move_in_file(rank, file := argument(rank, call, 3), total)
    if (at := touch(rank, call, 0, total, is_store=True)) is None:
        return count
    rank.heap.forget(at, total, spare_references=True)
    members = at.block.element.members if at.block.element else ()
    is_integer = [(each.type_class, each.size) for each in members] == [(TypeClass.C_INTEGER, size)]
    if is_integer and isinstance(size, int) and isinstance(count, int) and count <= _MOST_READ:
        for index in range(count):
            item, name = reading.next_item(rank, file), call.text(0).removeprefix("&")
            rank.heap.store(at + index * size, size, reading.as_input(rank, item, reading.place_in(rank, item), name))
    return count
