"""What each instruction does."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import GeneratorType
from typing import TYPE_CHECKING, Any, cast

from rmacheck.analysis.uses import tested_loads
from rmacheck.interpreter.contents import Fill
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.inputs import name_input
from rmacheck.interpreter.library.registry import LibraryCall, find_intrinsic, find_model
from rmacheck.interpreter.mpi.binding import call_mpi
from rmacheck.interpreter.quiet import call_function, pass_unread
from rmacheck.interpreter.signals import Exited, GaveUp, OutOfFuel
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.threads import await_threads
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Callee, Pointer, Steps, Value
from rmacheck.ir import instructions as ins
from rmacheck.ir.expressions import Category, Constant, Expression, FunctionName, Load, Temp, walk
from rmacheck.ir.program import BasicBlock
from rmacheck.model.memory import Storage
from rmacheck.model.numbers import Affine, Number

if TYPE_CHECKING:
    from rmacheck.interpreter.frames import Frame
    from rmacheck.interpreter.rank import Rank


def run_instructions(rank: Rank, block: BasicBlock) -> Steps[None]:
    frame, world = rank.frame, rank.world
    world.steps += (steps_here := len(block.instructions) + 1)
    rank.steps += steps_here
    if rank.steps > rank.fuel_ends:
        rank.fuel_ends = math.inf  # if it has to go on, each of its callees gets fuel of its own
        if rank.runs_out():
            raise OutOfFuel
    if world.steps > world.step_limit:
        world.stopped_at = world.stopped_at or frame.path()[-1]
        raise GaveUp(world.stopped_at, "the analysis reached its limit of steps here")
    for step in block.instructions:
        frame.location = step.location
        if (steps := _EXECUTORS[type(step)](rank, step)) is not None:
            yield from steps
    frame.location = block.terminator.location


def call_value(
    rank: Rank, callee: Value, arguments: Sequence[Value], texts: Sequence[str] = (), read_only: Sequence[int] = ()
) -> Steps[Value]:
    """Call a function's source, else its library model, else treat it as unseen."""
    rank.insist_on(callee)
    if not isinstance(callee, Callee):
        return call_unseen(rank, arguments, "a function that is called through a pointer is not known", read_only)
    if (function := rank.world.knowledge.program.function(callee.name)) is not None:
        return (yield from call_function(rank, function, arguments))
    if (model := find_model(callee.name)) is not None:
        return (yield from model(rank, LibraryCall(callee.name, arguments, texts, read_only)))
    return call_unseen(rank, arguments, f"the source of `{callee.name}` was not found", read_only)


def as_number(rank: Rank, value: Value) -> Number:
    value = settled(value)
    return value if isinstance(value, int | Affine) else rank.symbols.fresh()


def _set(rank: Rank, step: ins.Set) -> None:
    rank.frame.temps[step.result.index] = evaluate(rank, step.value)


def _store(rank: Rank, step: ins.Store) -> None:
    value = evaluate(rank, step.value)
    at = rank.heap.pointer(evaluate(rank, step.address))
    if at is None:
        rank.heap.mislay([value])
        return
    if step.text and (at.block.is_watched or at.block.aliases or rank.strand.team):
        rank.access(at, step.type.least_size, True, step.text)
    if type(value) is Affine and (variable := (at.block.size == step.type.size and at.block.name) or step.text):
        name_input(value, variable)
    if at.block.members and step.type.category is Category.DYNAMIC:
        rank.heap.forget(at, step.type.size)
    if rank.world.is_client and type(value) is int and abs(value) <= 1 and _is_literal(step.value):
        rank.first_values.add((at.block, at.offset, value))
    rank.heap.assign(at, step.type.size, value)


def _is_literal(value: Expression) -> bool:
    return not any(isinstance(part, Load | Temp) for part in walk(value))


def _touch(rank: Rank, step: ins.Touch) -> None:
    at = rank.heap.pointer(evaluate(rank, step.address))
    if at is None:
        return
    size = as_number(rank, evaluate(rank, step.size))
    repeats = [tuple(as_number(rank, evaluate(rank, part)) for part in repeat) for repeat in step.repeats]
    known = tuple((count, stride) for count, stride in repeats if isinstance(count, int) and isinstance(stride, int))
    if (isinstance(size, int) and size <= 0) or any(count <= 0 for count, _ in known):
        return
    if step.text:
        steers = (at.block.is_watched and id(step) in tested_loads(rank.frame.function)) or None
        rank.access(at, size, step.is_store, step.text, repeats=tuple(x for x in known if x[0] > 1), steers=steers)
        if len(known) < len(repeats):
            rank.access_unseen([at], "the shape of a section of it is not known", may_store=step.is_store)
    if not step.is_store:
        return
    if len(known) < len(repeats):
        rank.heap.forget_block(at.block, spare_references=True)
    elif any(count > 1 for count, _ in known):
        before = sum((count - 1) * stride for count, stride in known if stride < 0)
        reach = sum((count - 1) * abs(stride) for count, stride in known)
        rank.heap.forget(at + before, size + reach, spare_references=True)
    elif step.fill is not None and isinstance(at.offset, int) and isinstance(size, int):
        value = evaluate(rank, step.fill[0])
        item_size = 0 if value == 0 else step.fill[1].size
        rank.heap.cover(at.block, Fill(at.offset, at.offset + size, value, item_size, origin=at.offset))
    else:
        rank.heap.forget(at, size, spare_references=True)


def _declare(rank: Rank, step: ins.Declare) -> None:
    block = rank.declare(step.variable.index)
    if step.size is not None:
        block.size = as_number(rank, evaluate(rank, step.size))


def _allocate(rank: Rank, step: ins.Allocate) -> None:
    block = rank.heap.allocate(as_number(rank, evaluate(rank, step.size)), step.storage, step.name, step.element)
    block.made_at = rank.site()
    if step.storage is Storage.STACK:
        rank.frame.stack_blocks.append(block)
    rank.frame.temps[step.result.index] = Pointer(block)


def _end_life(rank: Rank, step: ins.EndLife) -> None:
    if (at := rank.heap.pointer(evaluate(rank, step.address))) is not None:
        rank.release(at.block, step.cause)


def _call(rank: Rank, step: ins.Call) -> Steps[None] | None:
    arguments = [each.value if type(each) is Constant else evaluate(rank, each) for each in step.arguments]
    if type(step.callee) is FunctionName and (intrinsic := find_intrinsic(step.callee.name)):
        result = intrinsic(rank, step.texts, arguments)
    elif type(step.callee) is FunctionName and not step.result and pass_unread(rank, step.callee.name, arguments):
        return None
    else:
        result = call_value(rank, evaluate(rank, step.callee), arguments, step.texts, tuple(step.read_only))
    if type(result) is GeneratorType:
        return _await_result(rank.frame, step, result)
    if step.result is not None:
        rank.frame.temps[step.result.index] = cast("Value", result)
    return None


def _await_result(frame: Frame, step: ins.Call, steps: Steps[Value]) -> Steps[None]:
    try:
        result = yield from steps
    except Exited as end:
        if step.has_thrown is None or end.thrown_to is not frame:
            raise
        frame.temps[step.has_thrown.index] = 1
        return
    if step.has_thrown is not None:
        frame.temps[step.has_thrown.index] = 0
    if step.result is not None:
        frame.temps[step.result.index] = result


def _opaque(rank: Rank, step: ins.Opaque) -> None:
    reached = [evaluate(rank, expression) for expression in step.reaches]
    if step.may_call_mpi:  # it may be what creates a window, in a variable that cannot be told
        blocks = map(rank.local, range(len(rank.frame.locals)))
        reached += (Pointer(block) for block in blocks if not block.contents.cells)
    call_unseen(rank, reached, step.reason, may_use_any_window=step.may_call_mpi)


_EXECUTORS: dict[type, Callable[[Rank, Any], Steps[None] | None]] = {
    ins.Set: _set,
    ins.Store: _store,
    ins.Touch: _touch,
    ins.Declare: _declare,
    ins.Allocate: _allocate,
    ins.EndLife: _end_life,
    ins.Call: _call,
    ins.MpiCall: call_mpi,
    ins.Opaque: _opaque,
    ins.Await: await_threads,
}
