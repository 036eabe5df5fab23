"""mpi4py's methods, as natives that make the MPI calls of `api.mpi4py`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from rmacheck.api import constants
from rmacheck.api.calls import CALLS
from rmacheck.api.mpi4py import ALIASES, METHODS, PROPERTIES
from rmacheck.api.signature import ArgumentType, CallSpec, Direction, Parameter
from rmacheck.interpreter.mpi.buffers import address_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs
from rmacheck.interpreter.mpi.objects import Request, Win
from rmacheck.interpreter.mpi.perform import perform
from rmacheck.interpreter.python import arrays, handles, mpi_arguments, unseen
from rmacheck.interpreter.python.handles import Handle
from rmacheck.interpreter.python.mpi_arguments import Translation
from rmacheck.interpreter.python.objects import FLAGS, NONE, Collection, Namespace, as_flag
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.events import Drop, HandleLost, MemoryLost, RequestDropped
from rmacheck.model.location import Spelling
from rmacheck.model.memory import Death


@dataclass(eq=False, kw_only=True)
class Status(Namespace):
    kind = "MPI.Status"


def make_call(py: Python, spec: CallSpec, call: Translation) -> Steps[Outputs]:
    rank = py.rank
    site = rank.site(spec.name, Spelling.MPI4PY, call.texts)
    outputs = yield from perform(Invocation(rank, spec, site, call.inputs, site.location, call.details))
    if isinstance(status := call.given.get("status"), Status):
        fields = outputs.get("status")
        known = fields if isinstance(fields, list) and rank.summary is None else []
        status.attributes = dict(zip(("source", "tag"), known, strict=False))
    return outputs


def finalize(py: Python) -> Steps[None]:
    if not py.rank.mpi.is_finalized:
        yield from make_call(py, CALLS["Finalize"], Translation({}, {}))


def invoke(py: Python, kind: str, name: str, arguments: Arguments) -> Steps[Value]:
    method = METHODS[kind][name]
    receiver = mpi_arguments.receiver_role(kind, method)
    call = mpi_arguments.bind(method, receiver, arguments)
    if call is None:
        return unseen.hand_over(py, arguments.values(), f"the arguments of `{name}` were not understood")
    owner = call.given.get(receiver or "", NONE)
    if unseen.is_unknown(owner):
        owner = handles.adopt(py, owner, f"MPI.{kind}")
    yield from mpi_arguments.translate(py, method.spec, call)
    _complete_inputs(call)
    if method.spec.is_rma:
        call.texts = dict.fromkeys(("win", "request"), py.result_name) | call.texts
    outputs = yield from make_call(py, method.spec, call)
    if method.spec.is_rma and py.rank.summary is None:
        for array in call.buffers:
            _watch(py, array)
    if isinstance(owner, Handle) and isinstance(changed := outputs.get(receiver or ""), int):
        _change(py, owner, changed)
    if isinstance(requests := call.given.get("requests"), Collection):
        _change_all(py, requests, outputs.get("requests"))
    if result := _RESULTS.get(method.spec.name):
        return result(py, owner, call, outputs)
    returned = [each for each in method.spec.parameters if each.direction is Direction.OUT and _is_returned(each)]
    results = [wrap(py, each, outputs, call) for each in returned]
    if method.spec.returns != "int":
        results = [_single(py, outputs, "return")]
    return results[0] if len(results) == 1 else py.tuple_of(*results) if results else NONE


def _complete_inputs(call: Translation) -> None:
    """Lengths and defaults that mpi4py works out by itself."""
    inputs = call.inputs
    if call.given.get("periods") is NONE and isinstance(dims := inputs.get("dims"), list):
        inputs["periods"] = [0] * len(dims)
    if isinstance(ranges := inputs.get("ranges"), list):
        inputs["n"] = len(ranges) // 3


def _is_returned(parameter: Parameter) -> bool:
    return parameter.type not in (ArgumentType.BUFFER, ArgumentType.STATUS, ArgumentType.POINTER)


def _single(py: Python, outputs: Outputs, role: str) -> Value:
    value = outputs.get(role)
    return py.unknown() if value is None else py.sequence("list", value) if isinstance(value, list) else value


def wrap(py: Python, parameter: Parameter, outputs: Outputs, call: Translation) -> Value:
    value, name = _single(py, outputs, parameter.role), parameter.type.name.capitalize()
    if name not in handles.CLASSES:
        return as_flag(value) if parameter.type is ArgumentType.LOGICAL else value
    handle = Handle(f"MPI.{name}", value, py.heap.now(), held=list(call.buffers))
    if name == "Win" or (name == "Request" and "win" in call.given):
        py.mortals[handle] = partial(_lose, py, handle, value)
    if name == "Win" and call.buffers:
        _expose(py, handle, call.buffers[0])
    return handle


def _change(py: Python, handle: Handle, value: Value) -> None:
    if not handle.is_constant:
        handle.value = py.replacing(handle.value, value, handle.born, handle)
    if handle.value == handle.null:
        handle.held = []
        py.mortals.pop(handle, None)


def _change_all(py: Python, requests: Collection, values: Value | list[Value] | None) -> None:
    known = [each for each in requests.items if isinstance(each, Handle)]
    if isinstance(values, list) and (len(known) == len(values) or not requests.is_exact):
        for handle, value in zip(known, values, strict=False):
            _change(py, handle, value)


def _allocation_of(array: Value) -> arrays.Allocation | None:
    while isinstance(array, arrays.Array):
        array = array.owner
    return array if isinstance(array, arrays.Allocation) else None


def _watch(py: Python, array: Value) -> None:
    if allocation := _allocation_of(array):
        py.mortals.setdefault(allocation, partial(py.rank.release, allocation.block, Death.COLLECTED))


def _expose(py: Python, window: Handle, array: arrays.Array) -> None:
    """From now on the array ends twice: when the program lets go of it, and when the window does."""
    outer = _allocation_of(array)
    if outer is None or outer.inner or outer not in py.mortals:
        return

    def lose() -> None:
        if outer.block.exposed:
            py.rank.emit(MemoryLost(rank=py.rank.index, site=py.rank.site(), address=address_of(array.at)))

    outer.inner = arrays.Allocation(outer.block)
    py.mortals[outer.inner], py.mortals[outer] = py.mortals[outer], lose
    window.held = [replace(array, owner=outer.inner)]


def _lose(py: Python, handle: Handle, value: Value) -> None:
    """Collecting the Python object frees neither a window nor a request."""
    rank = py.rank
    if value in py.heap.mislaid:
        py.kept += handle.held
    elif (win := rank.mpi.find(value, Win)) and not (win.is_freed or win.has_escaped):
        rank.emit(HandleLost(rank=rank.index, site=rank.site(), window=win.model))
        py.kept += handle.held  # that its memory goes too is part of the same fault
    elif (request := rank.mpi.find(value, Request)) and request.pending:
        rank.emit(RequestDropped(rank=rank.index, site=rank.site(), request=request.pending.id, how=Drop.LOST))
        request.pending = None


_Result = Callable[[Python, Value, Translation, Outputs], Value]


def _shared_segment(py: Python, window: Value, call: Translation, outputs: Outputs) -> Value:
    memory = handles.bytes_at(py, _single(py, outputs, "baseptr"), _single(py, outputs, "size"))
    return py.tuple_of(memory or py.unknown(), _single(py, outputs, "disp_unit"))


def _allocated(py: Python, _: Value, call: Translation, outputs: Outputs) -> Value:
    return handles.bytes_at(py, _single(py, outputs, "baseptr"), call.given["size"]) or py.unknown()


def _attached(py: Python, window: Value, call: Translation, outputs: Outputs) -> Value:
    (window.held if isinstance(window, Handle) else py.kept).extend(call.buffers)
    py.kept += call.buffers if isinstance(window, Handle) and window not in py.mortals else ()
    return NONE


def _detached(py: Python, window: Value, call: Translation, outputs: Outputs) -> Value:
    if isinstance(window, Handle) and py.rank.summary is None:
        places = [array.at for array in call.buffers]
        window.held = [each for each in window.held if not isinstance(each, arrays.Array) or each.at not in places]
    return NONE


def _attribute_value(py: Python, window: Value, call: Translation, outputs: Outputs) -> Value:
    value = _single(py, outputs, "value")
    at = py.heap.pointer(value) if "value" in outputs else None
    is_address = call.given["keyval"] == constants.MPI["WIN_BASE"]
    return value if at is None or is_address or not isinstance(at.block.size, int) else py.heap.load(at, at.block.size)


def _new_position(py: Python, _: Value, call: Translation, outputs: Outputs) -> Value:
    return _single(py, outputs, "position")


_RESULTS: dict[str, _Result] = {
    "Win_shared_query": _shared_segment,
    "Alloc_mem": _allocated,
    "Win_attach": _attached,
    "Win_detach": _detached,
    "Win_get_attr": _attribute_value,
    "Win_get_name": lambda py, *_: py.unknown(),
    "Type_commit": lambda py, datatype, *_: datatype,
    **dict.fromkeys(("Wait", "Waitall", "Win_wait"), lambda *_: FLAGS[1]),
    **dict.fromkeys(("Pack", "Unpack", "Pack_external", "Unpack_external"), _new_position),
    **dict.fromkeys(
        ("Waitsome", "Testsome", "Request_get_status_some"),
        lambda py, _, call, outputs: _single(py, outputs, "indices"),
    ),
}


def _register(kind: str, name: str) -> None:
    owner = "MPI" if kind == "MPI" else f"MPI.{kind}"
    aliases = [alias for alias, meant in ALIASES.items() if meant == name]

    @native(owner, " ".join([name, *aliases]), takes_any=True)
    def method(py: Python, /, *positional: Value, **keywords: Value) -> Steps[Value]:
        return invoke(py, kind, name, py.arguments)

    for title in (title for title, getter in PROPERTIES.items() if getter == name):

        @attribute(owner, title)
        def get(py: Python, handle: Value) -> Steps[Value]:
            return invoke(py, kind, name, py.arguments)


for _kind, _methods in METHODS.items():
    for _name in _methods:
        _register(_kind, _name)
