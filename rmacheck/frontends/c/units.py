"""Picks the functions of a parsed file that a scan starts from."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from rmacheck.api.calls import CALLS
from rmacheck.frontends.c.linking import CProgram
from rmacheck.frontends.c.owners import Class
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.ir.expressions import FunctionName, Member, walk
from rmacheck.ir.instructions import Instruction, MpiCall, Store, operands
from rmacheck.ir.program import Function, Unit


def make_unit(symbols: Symbols, program: CProgram, defines: tuple[str, ...], parts: Collection[str]) -> Unit:
    main = symbols.tree.main
    unit = Unit(main.path, defines=defines)
    reach = _Reach(program)
    # A template is started as it is written, and as one of its instances.
    own = {main.path, *parts}
    distinct = {
        (node.position, node.name, node.template is None, node.position.source is main or node.signature): node
        for node in symbols.definitions
        if node.kind != Kind.VARIABLE and node.position and node.position.source.path in own
    }
    for node in distinct.values():
        name = symbols.function_name(node)
        function = program.function(name) if node.name == "main" or program.may_reach_rma(name) else None
        if function is None:
            continue
        if function.name == "main":
            unit.programs.append(function)
        elif reach.has_rma(function):
            unit.entries.append(function)
            if node.kind == Kind.DESTRUCTOR and node.owner:
                unit.owners.append(Class(node.owner, symbols, program).as_owner())
    lambdas = filter(None, map(program.function, symbols.lambdas))
    unit.entries += (each for each in lambdas if each.location.path in own and reach.has_rma(each))
    unit.has_main = bool(unit.programs)
    return unit


def _is_override(step: Instruction) -> bool:
    """A constructor names all virtual methods of its class, but calls none of them."""
    return isinstance(step, Store) and isinstance(step.address, Member)


class _Reach:
    def __init__(self, program: CProgram) -> None:
        self._program = program
        self._callees: dict[Function, list[str]] = {}
        self._without_rma: set[Function] = set()

    def has_rma(self, start: Function) -> bool:
        """Whether an RMA call is in a function or beneath it."""
        seen, pending = {start}, [start]
        while pending:
            function = pending.pop()
            if any(isinstance(step, MpiCall) and CALLS[step.name].is_rma for step in function.instructions()):
                return True
            for callee in self._called_by(function):
                if callee not in seen and callee not in self._without_rma:
                    seen.add(callee)
                    pending.append(callee)
        self._without_rma |= seen
        return False

    def _called_by(self, function: Function) -> Iterator[Function]:
        if function not in self._callees:
            steps = (step for step in function.instructions() if not _is_override(step))
            parts = (part for step in steps for operand in operands(step) for part in walk(operand))
            self._callees[function] = list(dict.fromkeys(part.name for part in parts if isinstance(part, FunctionName)))
        return filter(None, map(self._program.function, filter(self._program.may_reach_rma, self._callees[function])))
