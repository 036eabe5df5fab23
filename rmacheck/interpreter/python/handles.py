"""mpi4py's objects and constants."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from rmacheck.api import constants
from rmacheck.api.mpi4py import METHODS, PICKLING, WINDOW_ONLY
from rmacheck.interpreter.mpi.handles import of_all_ranks
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.python import arrays, dtypes
from rmacheck.interpreter.python.objects import NONE, Object
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.numbers import Affine

CLASSES = ("Win", "Comm", "Group", "Datatype", "Op", "Info", "Request", "Message", "Errhandler")
WIN, COMM, REQUEST = "MPI.Win", "MPI.Comm", "MPI.Request"

_COMMUNICATOR_CLASS = re.compile(r"^(MPI|mpi4py\.util\.pkl5)\.(Intra|Inter|Cart|Graph|Distgraph|Topo)?[cC]omm\b")
_OTHERS = {name for kind, methods in METHODS.items() if kind != "Comm" for name in methods}
_COMMUNICATOR_ONLY = (METHODS["Comm"].keys() - _OTHERS) | {"Get_rank", "rank", "barrier"}
_COMMUNICATOR_ONLY |= PICKLING.keys() - {"send", "recv", "gather", "scatter", "reduce", "scan"}


@dataclass(eq=False)
class Handle(Object):
    kind: str  # the class, such as `MPI.Win`
    value: Value
    born: int = 0
    is_constant: bool = False
    is_known: bool = True  # if not, code that was not followed may have freed it
    held: list[Value] = field(default_factory=list)  # the buffers that it keeps alive
    reply: Pointer | None = None  # of a request: where the object that it receives is put

    def holds(self) -> Iterable[Value]:
        return self.value, *self.held

    def key(self) -> Hashable | None:
        return self.value if isinstance(self.value, int) else None

    def forget(self) -> None:
        self.is_known &= self.is_constant or self.kind != WIN

    @property
    def null(self) -> int:
        return constants.MPI[f"{self.kind.removeprefix('MPI.').upper()}_NULL"]


def canonical_name(name: str) -> str:
    """One name for each thing of mpi4py, with every kind of communicator a `Comm`."""
    if name.endswith(".MPI") or name.startswith("mpi4py.MPI"):  # other libraries pass that module on
        name = name[name.index(".MPI") + 1 :] if name.startswith("mpi4py.") else "MPI"
    return _COMMUNICATOR_CLASS.sub(COMM, name).replace("MPI.Prequest", REQUEST)


def constant(py: Python, kind: str, value: int) -> Value:
    return py.shared.setdefault(value, Handle(kind, value, is_constant=True))


def _register_constant(name: str, value: int, kind: str | None) -> None:
    @attribute("MPI", name)
    def get(py: Python) -> Value:
        return constant(py, kind, value) if kind else value


for _name, _value in (constants.INTEGERS | constants.POINTERS).items():
    _register_constant(_name, _value, None)
for _class in CLASSES:
    for _name, _value in constants.HANDLES[_class.upper()].items():
        _register_constant(_name, _value, f"MPI.{_class}")
for _alias, _name in {"BOOL": "C_BOOL", "SIGNED_INT": "INT", "UNSIGNED_INT": "UNSIGNED", "TWOINT": "2INT"}.items():
    _register_constant(_alias, constants.DATATYPES[_name], "MPI.Datatype")


def _register_constructor(name: str) -> None:
    @native("MPI", name)
    def copy(py: Python, original: Value | None = None) -> Value | None:
        """It names the same MPI object, or the null one."""
        if original is None:
            return Handle(f"MPI.{name}", constants.MPI[f"{name.upper()}_NULL"], py.heap.now())
        return (
            Handle(f"MPI.{name}", original.value, py.heap.now(), held=[original])
            if isinstance(original, Handle)
            else None
        )


for _class in CLASSES:
    _register_constructor(_class)


@native(" ".join(f"MPI.{name}" for name in CLASSES), "__bool__")
def is_set(py: Python, handle: Handle) -> Value:
    if not handle.is_known and handle.value != handle.null:
        return py.symbols.named(handle, 0, 1)
    return (
        py.symbols.compare("!=", handle.value) if isinstance(handle.value, Affine) else int(handle.value != handle.null)
    )


def from_outside(py: Python, unknown: Value, method: str) -> Handle | None:
    """The MPI object that an unknown value must be, given that this method of it is used."""
    kind = WIN if method in WINDOW_ONLY else COMM if method in _COMMUNICATOR_ONLY else None
    known = py.shared.get(unknown) if isinstance(unknown, Affine) else None
    return known if isinstance(known, Handle) else adopt(py, unknown, kind) if kind else None


def adopt(py: Python, unknown: Value, kind: str) -> Handle:
    known = py.shared.get(unknown) if isinstance(unknown, Affine) else None
    if isinstance(known, Handle):
        return known
    symbol, size = sole_unknown(unknown), py.rank.world.size
    handle = Handle(kind, unknown if symbol else py.unknown([unknown]))
    py.shared[handle.value] = handle
    is_given = py.mode in ("life", "test") and size and symbol and symbol.is_input
    if kind == COMM and is_given and not py.rank.mpi.has_all_ranks:
        py.rank.mpi.adopt(unknown, of_all_ranks(py.rank, _provenance(py, unknown)))
    return handle


def _provenance(py: Python, unknown: Value) -> Hashable:
    """What is the same on all ranks for an argument that a driver made up, and for its attributes."""
    owner, name = py.origins.get(unknown, (None, ""))
    return py.made_up.get(unknown) or ((_provenance(py, owner), name) if isinstance(owner, Affine) else unknown)


def memory_of(py: Python, window: Handle) -> arrays.Array | None:
    win = py.rank.mpi.find(window.value, Win)
    if win is None or win.own is None:
        return None
    return bytes_at(py, win.own.base, win.own.size, window)


def bytes_at(py: Python, base: Value | None, size: Value | None, owner: Value = NONE) -> arrays.Array | None:
    """An `MPI.buffer`. One of no memory is empty."""
    at = None if base is None else py.heap.pointer(base)
    if at is None:
        return arrays.allocate(py, "memoryview", dtypes.BYTE, [0]) if size == 0 else None
    length = size if isinstance(size, int | Affine) else py.symbols.fresh(0)
    return arrays.viewing(py, "memoryview", at, dtypes.BYTE, [length], owner)
