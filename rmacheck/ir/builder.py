"""Assembles a function block by block, for the front ends."""

from __future__ import annotations

from rmacheck.ir.expressions import Constant, Expression, FunctionName, Local, Temp
from rmacheck.ir.instructions import Branch, Call, Instruction, Jump, Return, Set, Terminator
from rmacheck.ir.jumps import simplified
from rmacheck.ir.program import BasicBlock, Function, Variable
from rmacheck.model.location import Location


class FunctionBuilder:
    """Code emitted after a terminator is unreachable, and `finish` drops it."""

    def __init__(self, name: str, location: Location) -> None:
        self.name = name
        self.location = location
        self.locals: list[Variable] = []
        self._parameter_count = 0
        self._temp_count = 0
        self._instructions: list[list[Instruction]] = []
        self._terminators: dict[int, Terminator] = {}
        self.current = self.new_block()

    def add_parameter(self, variable: Variable) -> Local:
        assert self._parameter_count == len(self.locals), "parameters come before other locals"
        self._parameter_count += 1
        return self.add_local(variable)

    def add_local(self, variable: Variable) -> Local:
        self.locals.append(variable)
        return Local(len(self.locals) - 1)

    def new_temp(self) -> Temp:
        self._temp_count += 1
        return Temp(self._temp_count - 1)

    def new_block(self) -> int:
        self._instructions.append([])
        return len(self._instructions) - 1

    def emit(self, instruction: Instruction) -> None:
        self._instructions[self.current].append(instruction)

    def hold(self, location: Location, value: Expression) -> Expression:
        """Evaluate now, so that later stores do not change the value."""
        if isinstance(value, Constant | Temp):
            return value
        self.emit(Set(location, temp := self.new_temp(), value))
        return temp

    def call(self, location: Location, name: str, *arguments: Expression) -> Temp:
        self.emit(Call(location, temp := self.new_temp(), FunctionName(name), arguments))
        return temp

    def terminate(self, terminator: Terminator) -> None:
        self._terminators[self.current] = terminator
        self.current = self.new_block()

    def jump(self, location: Location, target: int) -> None:
        self.terminate(Jump(location, target))

    def branch(self, location: Location, condition: Expression, then: int, otherwise: int, text: str = "") -> None:
        if isinstance(condition, Constant) and isinstance(condition.value, int):
            self.jump(location, then if condition.value else otherwise)
        else:
            self.terminate(Branch(location, condition, then, otherwise, text))

    def enter(self, location: Location, block: int) -> None:
        """Go on in `block`, falling through to it from the current one."""
        self._terminators[self.current] = Jump(location, block)
        self.current = block

    def finish(self, end: Location, *, is_library: bool = False) -> Function:
        """Blocks that were left open return at `end`."""
        terminators = [self._terminators.get(index) or Return(end) for index in range(len(self._instructions))]
        blocks = simplified([BasicBlock(*each) for each in zip(self._instructions, terminators, strict=True)])
        return Function(self.name, self.location, self._parameter_count, self.locals, blocks, is_library)
