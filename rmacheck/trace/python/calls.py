"""What the functions and methods of NumPy and the standard library do to the arrays that they are given."""

from __future__ import annotations

import sys
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType

from ...api.arrays import Use, may_change, uses_of
from .callees import is_transparent
from .values import buffers_in, is_buffer, is_ndarray, is_numeric, is_shown_in_full

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence
    from typing import Any

    Effect = tuple[Sequence[Any], Sequence[Any]]  # what is loaded, and what is stored

_NOTHING = (), ()
UNKNOWN: Effect = [], []  # told by its identity


class Picked:
    """The items of an array that a subscript names. With `is_flat`, that counts them in C order."""

    def __init__(self, array: Any, index: Any, is_flat: bool = False) -> None:
        if is_flat:
            numpy = sys.modules["numpy"]
            is_basic = type(index) is slice or index is Ellipsis or numpy.asarray(index).dtype == bool
            places = numpy.arange(array.size)[index] if is_basic else numpy.asarray(index, int) % array.size
            index = numpy.unravel_index(places, array.shape)
        self.array, self.index = array, index


class _Call:
    def __init__(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> None:
        self.name, self.arguments, self.keywords, self.result = name, arguments, keywords, result


def _by_rule(call: _Call) -> Effect:
    given: dict[Any, Any] = {**dict(enumerate(call.arguments)), **call.keywords}
    uses = uses_of(call.name, given)
    if uses is None or (uses and any(map(_takes_over, given.values()))):
        return UNKNOWN
    result = call.result
    if is_ndarray(result) and (result.dtype.hasobject or not (result.size or call.name.endswith(_MAY_FIND_NOTHING))):
        return _NOTHING
    effect: tuple[list[Any], list[Any]] = [], []
    for key, use in uses.items():
        for array in buffers_in(given[key]):
            if use.items == "copied" and _is_view(result, array):
                continue
            if (items := _items(array, use, given.get(use.by))) is None:
                return UNKNOWN
            effect[use.is_store].append(items)
    return (effect[0], [*effect[1], *map(Unsure, effect[0])]) if may_change(call.name, given) else effect


class Unsure:
    """An array that may have been written."""

    def __init__(self, array: Any) -> None:
        self.array = array


def _takes_over(value: Any) -> bool:
    """Whether NumPy would leave the work to code of the user's."""
    kind = type(value)
    is_array_like = any({"__array_ufunc__", "__array_function__"} & vars(each).keys() for each in kind.__mro__)
    return kind in (FunctionType, MethodType) or (is_array_like and not kind.__module__.startswith("numpy"))


def _is_view(result: Any, array: Any) -> bool:
    numpy = sys.modules["numpy"]
    return issubclass(type(result), numpy.ndarray) and bool(numpy.may_share_memory(array, result))


def _items(array: Any, use: Use, picker: Any) -> Any:
    """None if it is not known which."""
    if use.items in ("all", "copied"):
        return array
    if not is_ndarray(array) or not is_numeric(picker):
        return None
    if use.items == "diagonal":
        return array.diagonal() if array.ndim == 2 else None
    if use.items == "mask":
        mask = sys.modules["numpy"].asarray(picker, bool)
        return Picked(array, mask) if mask.shape in (array.shape, ()) else None
    return None if use.items == "some" else Picked(array, picker, use.items == "flat")


def _compares(call: _Call) -> Effect:
    """Arrays of different shapes are told apart unread."""
    shape = sys.modules["numpy"].shape
    first, second = call.arguments[:2]
    return _by_rule(call) if is_numeric([first, second]) and shape(first) == shape(second) else _NOTHING


def _pickles(call: _Call) -> Effect:
    """One of mpi4py's methods, which ignores what it is given where it only receives."""
    comm, *given = call.arguments
    root = call.keywords.get("root", given[1] if len(given) > 1 else 0)
    if call.name.endswith(("bcast", "scatter")) and root != comm.Get_rank():
        return _NOTHING
    return list(buffers_in(given[:1] or [call.keywords.get("obj"), call.keywords.get("sendobj")])), ()


def _takes_second(call: _Call) -> Effect:
    return call.arguments[1:2], ()


def _iterates(call: _Call) -> Effect:
    """The items of a matrix are views of its rows."""
    values = call.arguments[0]
    return ([values], ()) if len(call.arguments) == 1 and not (is_ndarray(values) and values.ndim > 1) else _NOTHING


def _converts(call: _Call) -> Effect:
    return call.arguments[:1], ()


def _searches(call: _Call) -> Effect:
    """`all` and `any` stop at the first item that decides."""
    loaded, _ = _iterates(call)
    is_exhausted = call.result is (call.name == "builtins.all")
    return loaded if is_exhausted else [each[:1] if is_ndarray(each) else memoryview(each)[:1] for each in loaded], ()


def _tests(call: _Call) -> Effect:
    return [each for each in call.arguments if is_ndarray(each)], ()


def _shows(call: _Call) -> Effect:
    return [each for each in call.arguments if is_shown_in_full(each)], ()


def _packs(call: _Call) -> Effect:
    layout, buffer, *rest = call.arguments
    offset = rest[0] if rest else call.keywords.get("offset", 0)
    if type(offset) is not int or type(layout) is not str or not is_numeric(buffer):
        return _NOTHING
    part = [memoryview(buffer).cast("B")[offset:][: sys.modules["struct"].calcsize(layout)]]
    return ((), part) if call.name == "struct.pack_into" else (part, ())


def _unpickles(call: _Call) -> Effect:
    """Bytes past the pickle's end are not read. From protocol 4 on, its head gives the size of its first frame."""
    if not is_numeric(call.arguments[0]):
        return _NOTHING
    data = memoryview(call.arguments[0]).cast("B")
    is_framed = bytes(data[0:3:2]) == b"\x80\x95"  # the opcodes PROTO and FRAME
    return [data[: 11 + int.from_bytes(data[3:11], "little") if is_framed else 1]], ()


def _is_lazy(call: _Call) -> Effect:
    """It makes a view, or else the shim sees to the items as they are taken."""
    return _NOTHING


def _writes_own(call: _Call) -> Effect:
    return (), call.arguments[:1]


def _reads_item(call: _Call) -> Effect:
    array, *index = call.arguments
    if not all(type(each) is int for each in index):
        return _NOTHING
    return [Picked(array, tuple(index)) if len(index) > 1 else Picked(array, sum(index), is_flat=True)], ()


_MAY_FIND_NOTHING = ("argwhere", "flatnonzero")
_SENDS = "send ssend bsend isend issend ibsend sendrecv"

# Those that the rule does not cover, or of which a run shows more. A method has its object as the first argument.
_ROWS: dict[str, dict[Callable[[_Call], Effect], str]] = {
    "builtins": {
        _converts: "abs bytearray bytes complex float int sum",
        _iterates: "frozenset list max min set sorted tuple",
        _searches: "all any",
        _tests: "bool",
        _shows: "print repr str",
        _is_lazy: "enumerate filter map zip",
    },
    "buffer": {
        _converts: "decode hex tobytes tofile tolist",
        _writes_own: "reverse",
        _is_lazy: "cast release toreadonly",
    },
    "comm": {_pickles: f"{_SENDS} bcast gather scatter allgather alltoall reduce allreduce scan exscan"},
    "struct": {_takes_second: "unpack", _packs: "pack_into unpack_from"},
    "pickle": {_unpickles: "loads"},
    "numpy": {_compares: "array_equal"},
    "ndarray": {_reads_item: "item"},
}
_EFFECTS = {
    f"{owner}.{name}": effect for owner, row in _ROWS.items() for effect, names in row.items() for name in names.split()
}


class Calls:
    def __init__(self, instrumented: Container[str]) -> None:
        self._instrumented = instrumented
        # By `id`, which no object of the user's can override. Holding the object keeps the number its own.
        self._known: dict[int, object] = {}

    def known(self) -> dict[int, Any]:
        """The functions of Python and NumPy that load or store, as far as they are imported."""
        for name in ("builtins", "struct", "numpy"):
            if (module := sys.modules.get(name)) is not None:
                members = ((f"{name}.{key}", value) for key, value in vars(module).copy().items())
                self._known |= {id(value): value for key, value in members if key in _EFFECTS or uses_of(key, [0])}
        return self._known

    def effect(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Effect:
        name, own = _named(function)
        call = _Call(name, (*own, *arguments), keywords, result)
        effect = _EFFECTS.get(name, _by_rule)(call)
        is_hidden = effect is UNKNOWN and (
            name.startswith("buffer.") or not is_transparent(function, self._instrumented)
        )
        return effect if effect is not UNKNOWN or is_hidden else _NOTHING


def _named(function: Any) -> tuple[str, tuple[Any, ...]]:
    """Its name in `api.arrays`, and the object that it takes as its first argument. No code of the user's may run."""
    kind = type(function)
    if kind is MethodType or issubclass(kind, BuiltinMethodType):
        owner = function.__self__
        if owner is not None and type(owner) is not ModuleType:
            inner = function.__func__ if kind is MethodType else function
            is_compiled = kind is not MethodType or type(inner).__module__.startswith("_cython_")
            return _method(owner, inner.__name__) if is_compiled else ("", ())
    elif kind is getattr(sys.modules.get("numpy"), "ufunc", None):
        return f"{getattr(function, '__module__', 'numpy')}.{function.__name__}", ()
    elif kind not in (FunctionType, type) and not str(kind.__module__).startswith(("numpy", "_cython_")):
        return "", ()
    module = str(getattr(function, "__module__", "")).lstrip("_").partition("._")[0]
    return f"{module}.{getattr(function, '__name__', '')}", ()


def _method(owner: Any, name: str) -> tuple[str, tuple[Any, ...]]:
    module = str(type(owner).__module__)
    if is_buffer(owner):
        return f"{'ndarray' if is_ndarray(owner) else 'buffer'}.{name}", (owner,)
    if module.startswith("numpy"):  # a ufunc, or a generator of random numbers
        return f"{'numpy.random' if 'random' in module else 'numpy.ufunc'}.{name}", ()
    is_comm = module == "mpi4py.MPI" and type(owner).__name__.lower().endswith("comm")
    return f"{'file' if module == '_io' else 'comm' if is_comm else ''}.{name}", (owner,)
