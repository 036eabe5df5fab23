"""What a function does with the values that it loads or fetches."""

from __future__ import annotations

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from rmacheck.analysis.flow import loads_in, resolved
from rmacheck.api.calls import CALLS
from rmacheck.ir.expressions import Binary, Convert, Expression, Local, walk
from rmacheck.ir.instructions import (
    Branch,
    Declare,
    EndLife,
    Instruction,
    MpiCall,
    Set,
    Store,
    Terminator,
    Touch,
    operands,
)
from rmacheck.ir.program import Function
from rmacheck.model.memory import Storage

_TESTED: WeakKeyDictionary[Function, set[int]] = WeakKeyDictionary()
_LOOKED_AT: WeakKeyDictionary[Function, set[int]] = WeakKeyDictionary()


def tested_loads(function: Function) -> set[int]:
    """The `id` of each load in the condition of a branch, and of each read of a whole array that is made for one."""
    if (tested := _TESTED.get(function)) is None:
        temps = {step.result: step.value for step in function.instructions() if isinstance(step, Set)}
        tested = _TESTED[function] = set()
        for block in function.blocks:
            if not isinstance(branch := block.terminator, Branch):
                continue
            first = whole = resolved(branch.condition, temps)
            while isinstance(first, Binary) and first.operator in ("and", "or"):  # the rest may not matter
                first = resolved(first.left, temps)
            tested.update(map(id, loads_in(first, temps)))
            if branch.text and first is whole:
                reads = (step for step in block.instructions if isinstance(step, Touch) and not step.is_store)
                tested.update(id(step) for step in reads if step.location == branch.location)
    return tested


def is_never_read(function: Function, address: Expression) -> bool:
    """Whether an address lies in a local variable that is only ever stored to, or fetched into."""
    if (local := _split(address)[0]) is None or local.index < function.parameter_count:
        return False
    if (looked_at := _LOOKED_AT.get(function)) is None:
        steps = (step for block in function.blocks for step in (*block.instructions, block.terminator))
        parts = (part for step in steps for operand in _read_operands(step) for part in walk(operand))
        looked_at = _LOOKED_AT[function] = {part.index for part in parts if isinstance(part, Local)}
    variable = function.locals[local.index]
    return local.index not in looked_at and variable.storage is Storage.STACK and not variable.overlays


def _split(address: Expression) -> tuple[Local | None, list[Expression]]:
    """The variable that an address lies in, and the expressions that are read to compute it."""
    if isinstance(address, Convert):
        return _split(address.operand)
    if isinstance(address, Binary) and address.operator == "+":
        local, parts = _split(address.left)
        return local, [*parts, address.right]
    return (address, []) if isinstance(address, Local) else (None, [address])


def _read_operands(step: Instruction | Terminator) -> Iterable[Expression]:
    if isinstance(step, Store):
        return *_split(step.address)[1], step.value
    if isinstance(step, MpiCall):
        given = {role: argument.value for role, argument in step.arguments.items()}
        fetched = given.pop(CALLS[step.name].fetches_into, None)
        return *given.values(), *(_split(fetched)[1] if fetched else ())
    return () if isinstance(step, EndLife) or (isinstance(step, Declare) and not step.size) else operands(step)
