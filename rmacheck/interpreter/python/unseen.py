"""Values and callees that are not known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rmacheck.api.other_calls import is_local
from rmacheck.interpreter.python import (
    aliases,
    arrays,
    dtypes,
    exceptions,
    folding,
    library_calls,
    lifetimes,
    program_inputs,
)
from rmacheck.interpreter.python.cursors import Yielded
from rmacheck.interpreter.python.handles import COMM, WIN, Handle
from rmacheck.interpreter.python.objects import External, Function, Instance, Object, Wrapper, type_name
from rmacheck.interpreter.python.runtime import NATIVES, Arguments, Python, intrinsic
from rmacheck.interpreter.symbols import sole_unknown, unknowns
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Value
from rmacheck.model.numbers import Affine, Number

_REFERENCE_SIZE = 8
# Libraries that neither keep what they are given, nor change it, nor call it.
_PURE = ("builtins.", "logging.", "warnings.", "time.", "os.", "sys.", "json.", "re.", "typing.", "str.")
_CHANGING = ("builtins.list.", "builtins.dict.", "builtins.set.", "builtins.bytearray.")  # but for these methods
_INSPECTING = ("builtins.id", "sys.getsizeof", "sys.getrefcount")  # and these do not even read it
# Methods of unknown objects that do no more than that.
_REPORTING = ("assert", "debug", "info", "warn", "error", "write", "flush", "format")
# These apply an object of SciPy to data, as a call of it does. Its other methods may be those of an array.
_APPLYING = ("", "dot", "matvec", "rmatvec", "multiply", "solve", "query", "query_ball_point", "ev", "pdf", "cdf")
_COPYING = ("astype", "flatten", "tobytes")


def is_unknown(value: Value) -> bool:
    return isinstance(value, Affine) or value is UNINITIALIZED


def _place(py: Python, owner: Value, name: str) -> Pointer | None:
    at = py.heap.pointer(owner) if sole_unknown(owner) else None
    return py.heap.member(at, name, _REFERENCE_SIZE) if at else None


def load(py: Python, owner: Value, name: str, default: Value | None = None) -> Value:
    """An attribute or item of an unknown object, which is the same each time until the object may have changed."""
    if isinstance(owner, Affine) and owner in py.copies:
        py.kept.append(py.copies[owner])  # the result may be a view
    place = _place(py, owner, name)
    if place:
        py.note_read(place.block)
    value = py.heap.load(place, _REFERENCE_SIZE) if place else py.unknown()
    if isinstance(value, Affine):
        py.origins.setdefault(value, (owner, name))
    if (source := sole_unknown(owner)) and source.candidates and (symbol := sole_unknown(value)):
        if viewed := _viewed(owner) if name.startswith("[") else []:
            use_items(py, owner, may_store=False)
        py.heap.mislay(parts := aliases.parts_of(owner, name))
        symbol.candidates = symbol.candidates or (*viewed, *parts)
    return program_inputs.part_of(py, owner, name, value, default) if sole_unknown(value) else value


def as_used(py: Python, value: Value) -> Value:
    """The array that an unknown has proved to be by serving as a buffer of RMA, or else the value itself."""
    array = py.copies.get(value) or py.buffers.get(value) if type(value) is Affine else None
    return array if isinstance(array, arrays.Array) and array.at.block.is_watched else value


def product_of(py: Python, factors: Value) -> Number | None:
    """Of a sequence that comes from outside, which may be the shape of an array. It is the same each time."""
    symbol = sole_unknown(factors)
    if not isinstance(factors, Affine) or not symbol or symbol.candidates or factors in py.buffers:
        return None
    owner, name = py.origins.get(factors, (0, ""))
    py.shapes.add(factors)
    size = load(py, owner, "size") if name == "shape" and is_unknown(owner) else py.symbols.derived(("prod", factors))
    return size if isinstance(size, int | Affine) else None


def _viewed(value: Value) -> list[arrays.Array]:
    """The arrays that an unknown may be, or be a view of."""
    symbol = sole_unknown(value)
    candidates = aliases.objects_among(value) if symbol and symbol.candidates else ()
    return [each for each in candidates if isinstance(each, arrays.Array)]


def use_items(py: Python, value: Value, *, may_store: bool) -> None:
    """An unknown is read or changed in place, and with it any array that it may be a view of."""
    if not (viewed := _viewed(value)):
        return
    arrays.touch_unseen(py, viewed, "a value that is not known may be a view of it", may_store=may_store)
    for array in viewed if may_store else ():
        py.heap.forget_block(array.at.block)


def store(py: Python, owner: Value, name: str, value: Value) -> None:
    if isinstance(value, Object):
        py.kept.append(value)
    elif isinstance(value, Affine):
        py.options.setdefault(value, value)  # what the program stores is none of its inputs
    if place := _place(py, owner, name):
        py.heap.store(place, _REFERENCE_SIZE, value)


def forget(py: Python, owner: Value) -> None:
    if sole_unknown(owner) and (at := py.heap.pointer(owner)):
        py.heap.forget_block(at.block)


def call_unknown(py: Python, callee: Value, arguments: Arguments) -> Value:
    exceptions.may_fail(py, *arguments.values())
    result = _call_unknown(py, callee, arguments)
    for each in arguments.values():
        if isinstance(each, Yielded):
            each.accesses.give_up()
    is_scipy = (isinstance(callee, External) and callee.name.startswith("scipy.")) or _is_of_scipy(py, callee)
    if is_scipy and not library_calls.may_call_back(arguments.values()):
        py.of_scipy.add(result)
    return result


def _is_of_scipy(py: Python, callee: Value) -> bool:
    """Whether it is a result of SciPy, or a method of one."""
    return isinstance(callee, Affine) and (callee in py.of_scipy or py.origins.get(callee, (0, ""))[0] in py.of_scipy)


def _call_unknown(py: Python, callee: Value, arguments: Arguments) -> Value:
    receiver, method = py.origins.get(callee, (callee, "")) if isinstance(callee, Affine) else (callee, "")
    name = callee.name if isinstance(callee, External) else ""
    if method.startswith(("pop", "remove", "clear")):
        py.shrinking.add(receiver)
    if method and (result := program_inputs.call_method(py, receiver, method, arguments)) is not None:
        return result
    if method in ("Dup", "Clone") and (symbol := sole_unknown(receiver)) and symbol.is_input:
        py.positions[receiver] += 1  # as much the caller's as the original, which may be a communicator
        py.origins[copy := py.symbols.fresh()] = receiver, f"{method} {py.positions[receiver]}"
        unknowns(copy)[0].is_input = True
        return copy
    if method and not isinstance(receiver, Pointer):
        name = f"{'file' if isinstance(receiver, Affine) and receiver in py.files else type_name(receiver)}.{method}"
    if f"ndarray.{method}" in NATIVES and isinstance(arguments.keywords.get("out"), arrays.Array):
        name = f"ndarray.{method}"  # whatever the receiver is, it is used as an array
    whole = arguments.after(receiver) if method else arguments
    if method in _APPLYING and _is_of_scipy(py, callee):
        name = "scipy.object.apply"
    if (result := library_calls.call(py, name, whole)) is not None:
        return result
    if not name.startswith(("numpy.", "ndarray.")) and (result := folding.fold(py, name, whole)) is not None:
        return result
    if method in _COPYING and "copy" not in arguments.keywords and not arguments.spread:
        return new_memory(py, arguments.positional[0] if method == "astype" and arguments.positional else None)
    if name in ("builtins.eval", "builtins.exec"):
        py.rank.access_unseen(
            map(Pointer, py.heap.used_by_rma), f"the text given to `{arguments.callee_text}` is not read"
        )
    if isinstance(receiver, Handle) and receiver.kind != WIN and _is_local(receiver, method, arguments):
        return py.unknown()
    is_reporting = method.startswith(_REPORTING) and not method.startswith("assertRaises")
    if is_reporting or (name.startswith(_PURE) and name not in NATIVES and not name.startswith(_CHANGING)):
        what = f"it is given to `{arguments.callee_text or name}`"
        if name not in _INSPECTING:
            arrays.touch_unseen(py, library_calls.parts(*arguments.values()), what, may_store=False)
        return py.unknown(() if is_reporting else arguments.values())
    given = [receiver, *arguments.values(), *_entrusted_to(py, callee)]
    return hand_over(py, given, f"it is given to `{arguments.callee_text or name}`, whose code was not followed")


def _is_local(handle: Handle, method: str, arguments: Arguments) -> bool:
    """Whether a method of mpi4py that has no model leaves other ranks, and its arguments, alone."""
    prefix = handle.kind.removeprefix("MPI.").replace("Datatype", "Type")
    names = f"{prefix}_{method}", f"{prefix}_{method.removeprefix('Get_')}", method
    is_plain = not any(isinstance(each, Object) and not isinstance(each, Handle) for each in arguments.values())
    return is_plain and any(is_local(f"MPI_{name}") for name in names)


def new_memory(py: Python, description: Value | None = None) -> Value:
    """A result that shares no memory with anything. It stays unknown, since it may be a scalar or a table."""
    dtype = dtypes.unknown_dtype(py) if description is None else dtypes.dtype_of(py, description)
    array = arrays.allocate(py, "ndarray", dtype, None)
    py.copies[result := py.unknown([array])] = array
    return result


def _entrusted_to(py: Python, value: Value) -> Iterable[Value]:
    while isinstance(value, Affine):
        yield from py.entrusted.get(value, ())
        value = py.origins.get(value, (0, ""))[0]


def hand_over(py: Python, values: Sequence[Value], reason: str) -> Value:
    """Code that is not followed gets these values. It may change them, call them and keep them."""
    exceptions.may_fail(py, *values)
    reached = (py.shared.get(each, each) if isinstance(each, Affine) else each for each in py.heap.reach(values))
    objects = [value for value in reached if isinstance(value, Object)]
    for value in values:
        if isinstance(value, Affine):
            py.documents.pop(value, None)  # what it holds from now on may come from anywhere
    handles: list[Value] = [each for each in objects if isinstance(each, Handle) and each.kind in (COMM, WIN)]
    calls_back = any(map(communicates, objects))
    result = call_unseen(
        py.rank,
        values,
        reason,
        may_use_any_window=calls_back,
        out_of_reach=_local_windows(py) if calls_back else (),
        may_communicate=calls_back or bool(handles),
    )
    if any(isinstance(each, Function) for each in objects):
        what = f"a function that is not run may use it: {reason}"
        # A buffer that is not known leaves its operation undecided anyway, and each call has another.
        known = (block for block in py.heap.used_by_rma if not block.is_foreign or block.exposed)
        py.rank.access_unseen(map(Pointer, known), what)
    let_go(py, objects)
    if handles:
        py.entrusted[result] = handles
    return result


def _local_windows(py: Python) -> set[Value]:
    """The handles that only variables of running functions hold, which no callback can name."""
    local, reachable = (
        {each.value for each in objects if isinstance(each, Handle) and each.kind == WIN}
        for objects in (lifetimes.in_variables(py), lifetimes.reachable_by_name(py))
    )
    return local - reachable - py.heap.mislaid


def let_go(py: Python, objects: Iterable[Object]) -> None:
    """Code that was not run may have changed these, and may keep them."""
    for each in objects:
        each.forget()
        py.given_away[id(each)] = each


def communicates(value: Value) -> bool:
    if isinstance(value, Instance):
        return any(communicates(each) for cls in value.cls.ancestry() for each in cls.attributes.values())
    if isinstance(value, Wrapper):
        return any(map(communicates, value.first))
    return isinstance(value, Function) and value.signature.communicates


@intrinsic("postpone")
def _postpone(py: Python) -> Value:
    reason = "it is not known when this generator expression runs"
    return call_unseen(py.rank, (), reason, may_use_any_window=True)


@intrinsic("abandon")
def _abandon(py: Python, value: Value) -> None:
    hand_over(py, [value], "a test expects this use of it to fail")
