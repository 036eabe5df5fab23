"""Where a call through a pointer may go, judged by the field or variable that holds the pointer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rmacheck.ir.expressions import Binary, Constant, Expression, FunctionName, Global, Load, Local, Member, Temp
from rmacheck.ir.instructions import Call, Set, Store
from rmacheck.ir.program import Function, Program

_PASSED = None  # holds what goes through parameters and locals


class _Pointers(NamedTuple):
    """What a function's own code shows."""

    stored: list[tuple[Hashable, str]]  # each holder, with a function that is put there
    called: dict[Call, Hashable]  # the holder of each callee


_POINTERS: WeakKeyDictionary[Function, _Pointers] = WeakKeyDictionary()


class IndirectCalls:
    """A pointer is set before it is called, so only the functions that a run has entered count."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._entered: set[Function] = set()
        self._held: dict[Hashable, dict[str, None]] = defaultdict(dict)

    def enter(self, function: Function) -> None:
        if function not in self._entered:
            self._entered.add(function)
            for holder, name in _pointers(function).stored:
                self._held[holder][name] = None

    def targets(self, function: Function, steps: Iterable[object]) -> Iterator[str]:
        """Of the indirect calls among these steps."""
        called = _pointers(function).called
        for holder in (called[step] for step in steps if isinstance(step, Call) and step in called) if called else ():
            if (
                isinstance(holder, Global)
                and (variable := self._program.variable(holder.name))
                and variable.initializer
            ):
                self.enter(variable.initializer)
            yield from self._held.get(holder, ())


def _pointers(function: Function) -> _Pointers:
    if (known := _POINTERS.get(function)) is None:
        known = _POINTERS[function] = _Pointers([], {})
        temps: dict[Temp, Expression] = {}
        for step in function.instructions():
            if type(step) is Set:
                temps[step.result] = step.value
            elif type(step) is Store and type(step.value) is FunctionName:
                known.stored.append((_holder(step.address, temps), step.value.name))
            elif type(step) is Call:
                known.stored.extend((_PASSED, each.name) for each in step.arguments if type(each) is FunctionName)
                if type(callee := _resolved(step.callee, temps)) is Load:
                    known.called[step] = _holder(callee.address, temps)
    return known


def _holder(address: Expression, temps: Mapping[Temp, Expression]) -> Hashable:
    """A global as a whole, a member by its name, or a field of any other structure by its offset."""
    offset = None
    while type(address := _resolved(address, temps)) is Binary:
        offset = address.right.value if offset is None and type(address.right) is Constant else offset
        address = address.left
    if type(address) is Member:
        return address.name
    if type(address) is Global:
        return address
    return _PASSED if type(address) is Local and offset is None else offset or 0


def _resolved(expression: Expression, temps: Mapping[Temp, Expression]) -> Expression:
    while type(expression) is Temp and expression in temps:
        expression = temps[expression]
    return expression
