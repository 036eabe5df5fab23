"""The counter, the mutex and the sequential section of `mpi4py.util.sync`, as MPI calls with the same effect on order.

Its other classes, and a mutex that is only tried, count as code without source.
"""

from __future__ import annotations

from dataclasses import dataclass

from rmacheck.api.constants import MPI
from rmacheck.interpreter.python import arrays, dtypes, handles, unseen
from rmacheck.interpreter.python.mpi_calls import invoke
from rmacheck.interpreter.python.objects import NONE, Object
from rmacheck.interpreter.python.runtime import Arguments, Python, native
from rmacheck.interpreter.values import Steps, Value

_MODULE = "mpi4py.util.sync"


@dataclass(eq=False)
class Tool(Object):
    kind: str
    handle: Value  # its window, or the communicator of a section
    number: Value = 0  # the root of a counter, or the tag of a section
    depth: int = 0  # how often this rank holds the mutex

    def holds(self) -> list[Value]:
        return [self.handle]


def _call(py: Python, kind: str, name: str, *arguments: Value) -> Steps[Value]:
    return invoke(py, kind, name, Arguments(arguments))


def _word(py: Python, count: int = 1) -> arrays.Array:
    return arrays.allocate(py, "array", dtypes.INT, [count])


def _make(py: Python, kind: str, comm: Value, root: Value) -> Steps[Value]:
    """On a shared window a lock is held as soon as the call returns, as a mutex is."""
    comm = handles.constant(py, handles.COMM, MPI["COMM_SELF"]) if comm is NONE else comm
    node = yield from _call(py, "Comm", "Split_type", comm, MPI["COMM_TYPE_SHARED"])
    py.result_name = ""
    window = yield from _call(py, "Win", "Allocate_shared", dtypes.INT.size, dtypes.INT.size, NONE, node)
    return Tool(kind, window, root)


@native(_MODULE, "Mutex")
def _mutex(py: Python, *, recursive: Value = 0, comm: Value = NONE, info: Value = NONE) -> Steps[Value]:
    return _make(py, "sync.Mutex", comm, 0)


@native(_MODULE, "Counter")
def _counter(py: Python, *numbers: Value, comm: Value = NONE, root: Value = 0, **options: Value) -> Steps[Value]:
    return _make(py, "sync.Counter", comm, root)


@native("sync.Mutex", "acquire __enter__")
def _acquire(py: Python, mutex: Tool, blocking: Value = 1) -> Steps[Value]:
    if blocking != 1:
        return unseen.hand_over(py, [mutex], "it is not known whether the mutex is free")
    py.insist_on_path()
    mutex.depth += 1
    is_entered = py.native_name.endswith("__")
    if mutex.depth == 1:
        yield from _call(py, "Win", "Lock", mutex.handle, 0)
    return mutex if is_entered else 1


@native("sync.Mutex", "release __exit__")
def _release(py: Python, mutex: Tool, *exception: Value) -> Steps[Value]:
    py.insist_on_path()
    mutex.depth = max(mutex.depth - 1, 0)
    return NONE if mutex.depth else (yield from _call(py, "Win", "Unlock", mutex.handle, 0))


@native("sync.Counter", "next __next__")
def _next(py: Python, counter: Tool, incr: Value = NONE) -> Steps[Value]:
    py.kept += (step := _word(py), previous := _word(py))
    yield from _call(py, "Win", "Lock", counter.handle, counter.number, MPI["LOCK_SHARED"])
    yield from _call(py, "Win", "Fetch_and_op", counter.handle, step, previous, counter.number)
    yield from _call(py, "Win", "Unlock", counter.handle, counter.number)
    return dtypes.untyped(arrays.sole_item(py, previous))


@native("sync.Mutex sync.Counter", "free")
def _free(py: Python, tool: Tool) -> Steps[Value]:
    if tool.depth:
        tool.depth = 1
        yield from _release(py, tool)
    is_freed = isinstance(tool.handle, handles.Handle) and tool.handle.value == tool.handle.null
    return NONE if is_freed else (yield from _call(py, "Win", "Free", tool.handle))


@native(_MODULE, "Sequential")
def _section(py: Python, comm: Value, tag: Value = 0) -> Value:
    return Tool("sync.Sequential", comm, tag)


@native("sync.Sequential", "begin __enter__ end __exit__")
def _pass_turn(py: Python, section: Tool, *exception: Value) -> Steps[Value]:
    is_end = py.native_name.endswith(("end", "__exit__"))
    rank = yield from _call(py, "Comm", "Get_rank", section.handle)
    size = yield from _call(py, "Comm", "Get_size", section.handle)
    if not isinstance(rank, int) or not isinstance(size, int):
        unseen.hand_over(py, [section], "its communicator is not known")
    elif 0 <= (peer := rank + 1 if is_end else rank - 1) < size:
        yield from _call(py, "Comm", "Send" if is_end else "Recv", section.handle, _word(py, 0), peer, section.number)
    return NONE if is_end else section
