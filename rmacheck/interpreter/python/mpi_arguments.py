"""From the arguments of an mpi4py method to those of the MPI call beneath it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from rmacheck.api import constants
from rmacheck.api.mpi4py import Method
from rmacheck.api.signature import ArgumentType, CallSpec
from rmacheck.interpreter.mpi.objects import Comm, Type
from rmacheck.interpreter.python import arrays, buffers, dtypes, handles, iteration, operators, unseen
from rmacheck.interpreter.python.handles import Handle
from rmacheck.interpreter.python.objects import NONE, Collection, exact_items
from rmacheck.interpreter.python.runtime import Arguments, Python
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.ir.expressions import Unknown
from rmacheck.ir.instructions import MpiArgument
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.memory import Axis
from rmacheck.model.numbers import Affine, Number

_PREDEFINED_EXTENTS = {constants.DATATYPES[name]: layout.extent for name, layout in PREDEFINED.items()}
# The roles of each buffer's count and datatype.
_BUFFER_PARTS = {
    **{role: (f"{role}_count", f"{role}_type") for role in ("origin", "result", "compare")},
    **{f"{side}buf": (f"{side}count", f"{side}type") for side in ("send", "recv")},
    "buffer": ("count", "datatype"),
}


@dataclass(slots=True)
class Translation:
    given: dict[str, Value]  # the Python values, by role
    texts: dict[str, str]
    inputs: dict[str, Value | list[Value]] = field(default_factory=dict)
    details: dict[str, MpiArgument] = field(default_factory=dict)
    buffers: list[arrays.Array] = field(default_factory=list)


def receiver_role(kind: str, method: Method) -> str | None:
    """None for a class method."""
    named = {keyword.role for keyword in method.keywords}
    roles = (
        parameter.role
        for parameter in method.spec.parameters
        if parameter.type.name == kind.upper() and parameter.direction.name != "OUT" and parameter.length is None
    )
    return next((role for role in roles if role not in named), None)


def bind(method: Method, receiver: str | None, arguments: Arguments) -> Translation | None:
    """None if the arguments do not fit the method."""
    roles = [*filter(None, [receiver]), *(keyword.role for keyword in method.keywords)]
    by_name = {keyword.name: keyword.role for keyword in method.keywords}
    if len(arguments.positional) > len(roles) or not arguments.keywords.keys() <= by_name.keys():
        return None
    places: dict[int | str, str] = dict([*enumerate(roles), *by_name.items()])
    given = {places[key]: value for key, value in arguments.items()}
    texts = {places[key]: text for key, text in arguments.texts.items() if key in places and places[key] in given}
    for keyword in method.keywords if not arguments.spread else ():
        if keyword.is_required and keyword.role not in given:
            return None
        if given.get(keyword.role, NONE) is NONE and not keyword.is_required:
            given[keyword.role] = NONE if keyword.default is None else keyword.default
    return Translation(given, texts) if receiver is None or receiver in given else None


def handle_value(py: Python, value: Value) -> Value:
    py.rank.insist_on(value)
    known = py.shared.get(value, value) if isinstance(value, Affine) else value
    return known.value if isinstance(known, Handle) else value if isinstance(value, int | Affine) else py.unknown()


def translate(py: Python, spec: CallSpec, call: Translation) -> Steps[None]:
    parameters = {parameter.role: parameter for parameter in spec.parameters}
    if isinstance(comm := call.given.get("comm"), Affine):
        handles.adopt(py, comm, handles.COMM)
    for role, value in call.given.items():
        parameter = parameters.get(role)
        if parameter is None or parameter.type in (ArgumentType.BUFFER, ArgumentType.STATUS):
            continue
        if parameter.length is not None:
            items = None if value is NONE else (yield from _flattened(py, value))
            if items is not None:
                call.inputs[role] = [handle_value(py, x) if isinstance(x, Handle) else py.plain(x) for x in items]
                call.inputs.setdefault(parameter.length, len(items))
        elif parameter.type.name in constants.HANDLES:
            call.inputs[role] = handle_value(py, value)
        elif role == "target" and isinstance(value, Affine) and isinstance(py.plain(value), int):
            call.inputs[role] = value  # so that it still shows that only a guess made it known
        elif isinstance(plain := operators.scalar(py, value, call.texts.get(role, "")), int | str | Affine | Pointer):
            call.inputs[role] = plain
    for role, value in call.given.items():
        if role in _BUFFER_PARTS and role in parameters:
            _message(py, spec, call, role, value)
        elif role in parameters and parameters[role].type is ArgumentType.BUFFER:
            call.inputs[role], call.inputs["size"], _ = _memory(py, call, role, value)
    if "place" in call.given and "origin" in call.given:
        _place(py, call)


def _flattened(py: Python, value: Value) -> Steps[list[Value] | None]:
    items = yield from iteration.listed(py, value)
    if items is None and isinstance(value, Collection):
        known = [item for item in value.items if isinstance(item, Handle) and item.kind == handles.REQUEST]
        return [*known, py.unknown()] if known else None
    return items and [part for item in items for part in exact_items(item) or [item]]


def _memory(py: Python, call: Translation, role: str, value: Value) -> tuple[Value, Number, arrays.Array | None]:
    """The address and the size in bytes of an object's buffer."""
    if value is NONE or isinstance(value, int):
        return constants.POINTERS["BOTTOM"] if value is NONE else value, 0, None
    if isinstance(value, Affine) and value in py.copies:
        unseen.forget(py, value)
        value = py.copies[value]
    array = buffers.as_array(py, value)
    if array is None or not arrays.is_dense(py, array):
        # The call may write it, and mpi4py refuses an array with gaps.
        for each in py.heap.reach([value]):
            if isinstance(each, arrays.Array):
                py.heap.forget_block(each.at.block)
        unseen.forget(py, value)
        py.kept.append(value)
        address = py.symbols.named(("memory", value)) if isinstance(value, Affine) else py.unknown()
        if (symbol := sole_unknown(value)) and symbol.is_input and (at := py.heap.pointer(address)):
            flat = arrays.viewing(py, "ndarray", at, dtypes.unknown_dtype(py), [py.symbols.fresh(0)], NONE)
            py.buffers.setdefault(value, replace(flat, has_shape=False))
        return address, py.symbols.fresh(0), None
    block = array.at.block
    block.name = block.name or call.texts.get(role, "")
    call.buffers.append(array)
    axes = tuple(Axis(0, stride) for stride in array.strides if isinstance(stride, int))
    is_known = array.has_shape and len(axes) == len(array.strides)
    call.details[role] = MpiArgument(Unknown(), element=array.dtype.element, axes=axes if is_known else ())
    return array.at, arrays.byte_count(py, array), array


def _parts(py: Python, items: list[Value]) -> tuple[Value, Value, Value]:
    """The count, displacement and datatype of `[buffer, ...]`, each `None` if it is left out."""
    if len(items) == 1 and isinstance(items[0], Affine):  # either a count or a datatype
        return py.unknown(), NONE, py.unknown()
    *numbers, datatype = items if len(items) > 1 or (items and isinstance(items[0], Handle)) else [*items, NONE]
    if len(numbers) == 1 and (pair := exact_items(numbers[0])) is not None and len(pair) == 2:
        numbers = pair
    count, displacement, *_ = *numbers, NONE, NONE
    return count, displacement, datatype


def _message(py: Python, spec: CallSpec, call: Translation, role: str, message: Value) -> None:
    count_role, type_role = _BUFFER_PARTS[role]
    py.rank.insist_on(message)
    count, displacement, datatype = _parts(py, [])
    if isinstance(message, Collection) and message.is_exact and 2 <= len(message.items) <= 4:
        count, displacement, datatype = _parts(py, message.items[1:])
        if len(message.texts) == len(message.items):
            call.texts[role] = message.texts[0]
            call.texts |= {type_role: message.texts[-1]} if datatype is not NONE else {}
        message = message.items[0]
    datatype = call.given.get("datatype", datatype)  # the receiver of `Pack`
    address, size, array = _memory(py, call, role, message)
    inferred = array and array.dtype.datatype
    handle = handle_value(py, constants.DATATYPES[inferred] if datatype is NONE and inferred else datatype)
    extent = _extent(py, handle, array if datatype is NONE else None)
    if displacement is not NONE and isinstance(address, Pointer) and f"{count_role}s" not in _roles(spec):
        skipped = arrays.times(py, operators.number_of(py, displacement), extent)
        address, size = address + skipped, size - skipped
    number = arrays.divided(py, size, extent) if count is NONE else operators.number_of(py, count)
    if count is NONE and _is_per_peer(spec, role):
        comm = py.rank.mpi.find(call.inputs["comm"], Comm) if not isinstance(call.inputs["comm"], list) else None
        number = arrays.divided(py, number, comm.size if comm else py.rank.world.size or py.unknown())
    call.inputs |= {role: address, count_role: number, type_role: handle}
    if message != constants.POINTERS["IN_PLACE"] and message is not NONE:
        call.inputs.setdefault("count", number)
        call.inputs.setdefault("datatype", handle)
        call.texts.setdefault("datatype", call.texts.get(type_role, ""))


def _roles(spec: CallSpec) -> set[str]:
    return {parameter.role for parameter in spec.parameters}


def _is_per_peer(spec: CallSpec, role: str) -> bool:
    name = spec.base.lower()
    return "toall" in name or ("gather" if role == "recvbuf" else "scatter") in name


def _extent(py: Python, handle: Value, inferred_from: arrays.Array | None) -> Number:
    if inferred_from is not None:
        return inferred_from.dtype.size
    if isinstance(handle, int) and handle in _PREDEFINED_EXTENTS:
        return _PREDEFINED_EXTENTS[handle]
    known = py.rank.mpi.find(handle, Type)
    return known.layout.extent if known and known.layout else py.symbols.fresh(1)


def _place(py: Python, call: Translation) -> None:
    """What `target` leaves out is 0 and the origin's count and type. An unknown one is taken for a number."""
    target, text = call.given["place"], call.texts.get("place", "")
    py.rank.insist_on(target)
    items = [] if target is NONE else exact_items(target) if isinstance(target, Collection) else [target]
    if items is None:
        return
    roles = ("target_disp", "target_count", "target_type")
    call.inputs |= dict(zip(roles, (0, call.inputs["origin_count"], call.inputs["origin_type"]), strict=True))
    for role, item in zip(roles, items, strict=False):
        call.inputs[role] = handle_value(py, item) if role == "target_type" else operators.scalar(py, item)
    call.texts |= dict(
        zip(roles, target.texts if isinstance(target, Collection) else [text][: len(items)], strict=False)
    )
