"""mpi4py's lower-case methods, which carry a copy of any object to other ranks."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.api.mpi4py import PICKLING
from rmacheck.interpreter.contents import unknown_fill
from rmacheck.interpreter.python import (
    iteration,
    mpi_arguments,
    mpi_calls,
    unseen,
)
from rmacheck.interpreter.python.copying import copied
from rmacheck.interpreter.python.handles import COMM, REQUEST, Handle
from rmacheck.interpreter.python.objects import (
    NONE,
    exact_items,
)
from rmacheck.interpreter.python.runtime import Arguments, Python, native
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.model.memory import Storage

# Each object travels as one address-sized item.
_SIZE = 8
_DATATYPE = constants.DATATYPES["AINT"]


def _cells(py: Python, values: list[Value]) -> Pointer:
    at = Pointer(py.heap.allocate(None, Storage.HEAP, "the pickled object", fill=unknown_fill()))
    for index, value in enumerate(values):
        py.heap.store(at + index * _SIZE, _SIZE, value)
    return at


def _received(py: Python, at: Pointer, index: int = 0) -> Value:
    return copied(py, py.heap.load(at + index * _SIZE, _SIZE), is_received=True)


def _communicate(py: Python, name: str, arguments: Arguments) -> Steps[Value]:
    spec = PICKLING[name].spec
    call = mpi_arguments.bind(PICKLING[name], "comm", arguments)
    if call is None or arguments.spread:
        return unseen.hand_over(py, arguments.values(), f"the arguments of `{name}` were not understood")
    comm = Arguments([call.given["comm"]])
    me, size = (
        (yield from mpi_calls.invoke(py, "Comm", "Get_rank", comm)),
        (yield from mpi_calls.invoke(py, "Comm", "Get_size", comm)),
    )
    yield from mpi_arguments.translate(py, spec, call)
    root = call.inputs.get("root", me)
    is_root = root == me or (None if not isinstance(root, int) or not isinstance(me, int) else False)
    sent: list[Value] | None = [call.given.get("obj", NONE)]
    if name in ("scatter", "alltoall"):
        sent = (yield from iteration.listed(py, call.given["obj"])) if is_root else None
    is_read = is_root or name not in ("bcast", "scatter")
    outgoing = _cells(py, [copied(py, each, call.texts.get("obj", "")) for each in sent or () if is_read])
    incoming = outgoing if name == "bcast" else _cells(py, [])
    call.inputs |= {"sendbuf": outgoing, "recvbuf": incoming, "buffer": incoming}
    call.inputs |= dict.fromkeys(("count", "sendcount", "recvcount"), 1)
    call.inputs |= dict.fromkeys(("datatype", "sendtype", "recvtype"), _DATATYPE)
    outputs = yield from mpi_calls.make_call(py, spec, call)
    if spec.parameters[-1].role == "request":
        request = mpi_calls.wrap(py, spec.parameters[-1], outputs, call)
        assert isinstance(request, Handle)
        request.reply = incoming
        return request
    if py.rank.summary is not None or (name in ("gather", "reduce") and is_root is None):
        return py.unknown()
    if (name in ("gather", "reduce") and not is_root) or (name == "exscan" and me == 0):
        return NONE
    if name in ("gather", "allgather", "alltoall"):
        known = [_received(py, incoming, peer) for peer in range(size)] if isinstance(size, int) else []
        return py.sequence("list", known, is_exact=isinstance(size, int))
    return NONE if call.inputs.get("source") == constants.MPI["PROC_NULL"] else _received(py, incoming)


def _register(name: str) -> None:
    @native(COMM, name, takes_any=True)
    def method(py: Python, /, *positional: Value, **keywords: Value) -> Steps[Value]:
        return _communicate(py, name, py.arguments)


for _name in PICKLING:
    _register(_name)


def _reply(py: Python, request: Value) -> Value:
    return _received(py, request.reply) if isinstance(request, Handle) and request.reply else py.unknown()


@native(REQUEST, "wait")
def _wait(py: Python, request: Value, status: Value = NONE) -> Steps[Value]:
    yield from mpi_calls.invoke(py, "Request", "Wait", py.arguments)
    return _reply(py, request)


@native(REQUEST, "test")
def _test(py: Python, request: Value, status: Value = NONE) -> Steps[Value]:
    return py.tuple_of((yield from mpi_calls.invoke(py, "Request", "Test", py.arguments)), _reply(py, request))


@native(REQUEST, "waitall")
def _wait_for_all(py: Python, requests: Value, statuses: Value = NONE) -> Steps[Value]:
    yield from mpi_calls.invoke(py, "Request", "Waitall", py.arguments)
    replies = yield from iteration.gathered(py, "list", requests)
    replies.items = [_reply(py, request) for request in replies.items]
    return replies


@native(REQUEST, "waitany testany testall waitsome testsome")
def _wait_for_some(py: Python, requests: Value, status: Value = NONE, statuses: Value = NONE) -> Steps[Value]:
    """They return what their upper-case forms do, and then the objects."""
    name = py.native_name.rpartition(".")[2]
    result = yield from mpi_calls.invoke(py, "Request", name.capitalize(), py.arguments)
    return py.tuple_of(*(exact_items(result) or () if name == "testany" else [result]), py.unknown())
