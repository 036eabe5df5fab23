"""Passes over long calls that cannot communicate, and forgets what they may change."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.python import unseen
from rmacheck.interpreter.python.handles import COMM, Handle
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Collection,
    Descriptor,
    External,
    Function,
    Instance,
    Module,
    Object,
    type_name,
)
from rmacheck.interpreter.python.runtime import Python
from rmacheck.interpreter.symbols import sole_unknown, unknowns
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.model.events import WindowEvent
from rmacheck.model.numbers import Affine

# In a program a call may compute a size or a partner, so only one into a whole library is passed over.
_LIBRARY_SIZE = 3000  # nodes of syntax
_LIBRARY_FUNCTIONS = 12
_LONGEST_DECORATOR = 1000  # steps. One that only registers or wraps a class takes a few dozen


def pass_over(py: Python, function: Function, arguments: Sequence[Value]) -> Steps[Value | None]:
    """The call's unknown result, or None if it has to be run.

    While a window lives, its accesses are needed, and so is all state that may pair a lock with an unlock. Then only
    a call that can change nothing is passed over, and only in a summary.
    """
    rank = py.rank
    has_window = any(not win.is_freed for _, win in rank.mpi.every(Win))
    forks = rank.world.knowledge.forks
    choices = rank.world.knowledge.vague.get(key) if (key := _key(py, function, arguments)) else None
    is_vague = choices is not None and choices.isdisjoint(forks)
    if has_window and rank.summary is None and not is_vague:
        return None
    if (code := rank.world.knowledge.program.function(f"{function.name}<footprint>")) is None:
        return None
    footprint = yield from rank.call(code, [])
    if not isinstance(footprint, Collection):
        return None
    size, count, *used = footprint.items
    assert isinstance(size, int)
    assert isinstance(count, int)
    is_needed = rank.world.size is not None and rank.summary is None and not is_vague
    if is_needed and (size < _LIBRARY_SIZE or count < _LIBRARY_FUNCTIONS):
        return None
    classes = [each for each in used if isinstance(each, Class)]
    held = (value for each in classes for value in each.holds() if not isinstance(value, Function | Descriptor))
    given = [*arguments, *(each for each in used if not isinstance(each, Class)), *held]
    objects: list[Object] = []
    for value in py.heap.reach(given):
        if _leads_further(py, value, classes) or ((has_window or is_vague) and _is_mutable(value)):
            return None
        objects += [value] if isinstance(value, Object) else ()
    reason = f"`{function.name.rpartition(':')[2]}` is long and does not communicate, so it was not run"
    call_unseen(rank, given, reason, may_communicate=False)
    unseen.let_go(py, objects)
    result = py.unknown(given)
    unknowns(result)[0].origin = "the result of a long function that was not run"
    unknowns(result)[0].chosen_by = choices if choices and is_vague else frozenset()
    return result


def decorate_class(py: Python, decorator: Function, cls: Class, call: Steps[Value]) -> Steps[Value]:
    """A framework's decorator runs for each of its classes, at every start. Once seen to be long, it is left out."""
    knowledge, first_step, first_event = py.rank.world.knowledge, py.rank.steps, len(py.rank.stream.events)
    code = knowledge.program.function(decorator.name)
    if code in knowledge.costly:
        cls.bases = [*cls.bases, py.unknown()]  # from which it may have any further attribute
        return cls
    try:
        result = yield from call
    finally:  # also if it has used up the run
        has_rma = any(isinstance(each, WindowEvent) for each in py.rank.stream.events[first_event:])
        if code and py.rank.steps - first_step > _LONGEST_DECORATOR and not has_rma:
            knowledge.costly.add(code)
    return cls if unseen.is_unknown(result) else result


def note_result(py: Python, function: Function, arguments: Sequence[Value], result: Value) -> None:
    """A call whose constant arguments lead to a choice between unknown paths need not be run again."""
    symbol = sole_unknown(result)
    if symbol and symbol.home and py.rank.summary is None and (key := _key(py, function, arguments)):
        py.rank.world.knowledge.vague[key] = symbol.chosen_by


def _key(py: Python, function: Function, arguments: Sequence[Value]) -> Hashable:
    is_constant = not py.rank.world.inputs.samples and all(isinstance(each, int | str) for each in arguments)
    return (function.name, *arguments) if is_constant else None


def _is_mutable(value: Value) -> bool:
    is_fixed = value is NONE or isinstance(value, External) or type_name(value) == "tuple"
    return isinstance(value, Pointer | Object) and not is_fixed


def _leads_further(py: Python, value: Value, classes: Sequence[Class]) -> bool:
    """Whether it brings code that the footprint leaves out, or something that MPI uses."""
    match value:
        case Instance():
            return value.cls not in classes
        case Class():
            return value not in classes
        case Handle():
            return value.kind == COMM or not value.is_constant
        case Pointer():
            return value.block.is_watched
        case Affine():
            return value in py.shared
    return isinstance(value, Function | Module) or type_name(value) == "generator"
