"""The `MpiCall` instruction: reads arguments from memory as C passes them, and writes the results back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rmacheck.analysis.uses import is_never_read
from rmacheck.api.calls import CALLS
from rmacheck.api.constants import INTEGERS
from rmacheck.api.signature import ArgumentType, Direction, Parameter
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.perform import perform
from rmacheck.interpreter.values import Overflowed, Pointer, Steps, Value
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.events import MissingArgument, NarrowArgument, UnprotectedBuffer

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_ADDRESS_BYTES = INTEGERS["ADDRESS_KIND"]
_STATUS_BYTES = 4 * INTEGERS["STATUS_SIZE"]
_NEVER_WRITTEN = (ArgumentType.BUFFER, ArgumentType.ARGC, ArgumentType.ARGV)


def call_mpi(rank: Rank, step: MpiCall) -> Steps[None]:
    spec, frame = CALLS[step.name], rank.frame
    passed = {role: evaluate(rank, argument.value) for role, argument in step.arguments.items()}
    texts = {role: argument.text for role, argument in step.arguments.items() if argument.text}
    if step.error_text:
        texts["ierror"] = step.error_text
    inputs: dict[str, Value | list[Value]] = dict(passed)
    site = rank.site(spec.name, step.spelling, texts, step.written_at)
    call = Invocation(rank, spec, site, inputs, step.written_at, step.arguments, step.large, step.first_index)
    if spec.fetches_into in step.arguments:
        call.ignores_result = is_never_read(frame.function, step.arguments[spec.fetches_into].value)
    results = [
        (parameter, rank.heap.pointer(passed[parameter.role]) if parameter.role in passed else None)
        for parameter in spec.parameters
        if parameter.direction is not Direction.IN and parameter.type not in _NEVER_WRITTEN
    ]
    for parameter, at in results:
        if parameter.direction is Direction.INOUT and parameter.length is None:
            inputs[parameter.role] = rank.heap.load(at, call.item_size(parameter)) if at else rank.symbols.fresh()
    if rank.summary is None:
        if spec.is_rma and "win" in passed:
            rank.insist_on(passed["win"])  # also where it is the address of a handle
        _report_malformed(call, step, passed)
    outputs = yield from perform(call)
    for parameter, at in results:
        if at is not None:
            _write_result(call, parameter, at, outputs.get(parameter.role))
    if step.result is not None:
        returned = outputs.get("return", 0 if spec.returns == "int" else rank.symbols.fresh())
        assert not isinstance(returned, list)
        frame.temps[step.result.index] = returned


def _report_malformed(call: Invocation, step: MpiCall, passed: dict[str, Value]) -> None:
    for role in step.missing:
        call.rank.emit(MissingArgument(**call.place, role=role))
    call.rank.world.inputs.usage.has_overflowed |= Overflowed in map(type, passed.values())
    for role, argument in step.arguments.items():
        if argument.unprotected_use is not None:
            call.rank.emit(UnprotectedBuffer(**call.place, role=role, used_at=argument.unprotected_use))
    for parameter in call.spec.parameters:
        role = parameter.role
        if not parameter.needs_address_kind or role not in passed:
            continue
        argument, value = step.arguments[role], passed[role]
        if argument.width is not None and argument.width < _ADDRESS_BYTES:
            call.rank.emit(
                NarrowArgument(**call.place, role=role, width=argument.width, is_literal=argument.is_literal)
            )
        elif role == "target_disp" and isinstance(value, Pointer) and value.cut_at is not None:
            call.rank.emit(NarrowArgument(**call.place, role=role, width=4, cut_at=value.cut_at))
        elif role == "target_disp" and isinstance(value, Overflowed) and value >= 0:  # or else it is out of bounds
            call.rank.emit(NarrowArgument(**call.place, role=role, width=4, overflowed_at=value.site))


def _write_result(call: Invocation, parameter: Parameter, at: Pointer, result: Value | list[Value] | None) -> None:
    heap, size = call.rank.heap, call.item_size(parameter)
    if at.block.exposed:
        call.rank.access(at, size, True, call.site.variable(parameter.role))
    if isinstance(result, list):
        for index, item in enumerate(result):
            heap.store(at + index * size, size, item)
    elif result is not None:
        heap.store(at, size, result)
    elif parameter.length is not None or parameter.type is ArgumentType.STRING:
        length = call.number(parameter.length) if parameter.length and call.takes(parameter.length) else None
        heap.forget(
            at, None if length is None else length * size, spare_references=parameter.direction is Direction.OUT
        )
    elif parameter.type is ArgumentType.STATUS:
        heap.forget(at, _STATUS_BYTES)
    else:
        heap.store(at, size, call.rank.symbols.fresh())
