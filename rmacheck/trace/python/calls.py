"""What the functions and methods of NumPy and the standard library do to the arrays that they are given."""

from __future__ import annotations

import sys
from types import BuiltinMethodType

from .callees import SHAPING, is_transparent
from .values import is_buffer, is_ndarray, is_numeric, is_shown_in_full

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence
    from typing import Any

    Effect = tuple[Sequence[Any], Sequence[Any]]  # what is loaded, and what is stored

_NOTHING = (), ()
UNKNOWN: Effect = [], []  # told by its identity


class _Call:
    def __init__(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> None:
        self.name, self.arguments, self.keywords, self.result = name, arguments, keywords, result


def _computes(inputs: Sequence[Any], call: _Call, outputs: Sequence[Any] = ()) -> Effect:
    """All inputs are read, except one that comes back as it is or as a view."""
    out = call.keywords.get("out")
    outputs = [each for each in (*outputs, *(out if type(out) is tuple else [out])) if each is not None]
    is_empty = is_ndarray(call.result) and not call.result.size and call.name not in _MAY_FIND_NOTHING
    holds_views = is_ndarray(call.result) and call.result.dtype.hasobject
    if is_empty or holds_views:
        return _NOTHING
    if "where" in call.keywords or not is_numeric([*inputs, *outputs]):
        return UNKNOWN
    if not outputs and is_ndarray(call.result):
        shares = sys.modules["numpy"].may_share_memory
        inputs = [each for each in inputs if type(each) in (list, tuple) or not shares(each, call.result)]
    return inputs, outputs


def _reads_one(call: _Call) -> Effect:
    return _computes(call.arguments[:1], call)


def _reads_two(call: _Call) -> Effect:
    return _computes(call.arguments[:2], call)


def _compares(call: _Call) -> Effect:
    """Arrays of different shapes are told apart unread."""
    shape = sys.modules["numpy"].shape
    first, second = call.arguments[:2]
    return _reads_two(call) if is_numeric([first, second]) and shape(first) == shape(second) else _NOTHING


def _transforms(call: _Call) -> Effect:
    """Further arguments may crop the input."""
    return _reads_one(call) if len(call.arguments) == 1 and not {"n", "s"} & set(call.keywords) else UNKNOWN


def _joins(call: _Call) -> Effect:
    parts = call.arguments[0]
    return _computes(parts if type(parts) in (list, tuple) else [parts], call)


def _takes_second(call: _Call) -> Effect:
    return call.arguments[1:2], ()


def _copies(call: _Call) -> Effect:
    return _computes(call.arguments[1:], call, call.arguments[:1]) if len(call.arguments) == 2 else UNKNOWN


def _iterates(call: _Call) -> Effect:
    """The items of a matrix are views of its rows."""
    values = call.arguments[0]
    return ([values], ()) if len(call.arguments) == 1 and not (is_ndarray(values) and values.ndim > 1) else _NOTHING


def _converts(call: _Call) -> Effect:
    return call.arguments[:1], ()


def _searches(call: _Call) -> Effect:
    """`all` and `any` stop at the first item that decides."""
    loaded, _ = _iterates(call)
    is_exhausted = call.result is (call.name == "all")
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
    return ((), part) if call.name == "pack_into" else (part, ())


def _unpickles(call: _Call) -> Effect:
    """Bytes past the pickle's end are not read. From protocol 4 on, its head gives the size of its first frame."""
    if not is_numeric(call.arguments[0]):
        return _NOTHING
    data = memoryview(call.arguments[0]).cast("B")
    is_framed = bytes(data[0:3:2]) == b"\x80\x95"  # the opcodes PROTO and FRAME
    return [data[: 11 + int.from_bytes(data[3:11], "little") if is_framed else 1]], ()


def _is_lazy(call: _Call) -> Effect:
    """The shim sees to the items as they are taken."""
    return _NOTHING


def _applies(ufunc: Any, call: _Call) -> Effect:
    return _computes(call.arguments[: ufunc.nin], call, call.arguments[ufunc.nin :])


def _reads_own(call: _Call) -> Effect:
    is_compared = call.name in ("clip", "dot")
    return _computes(call.arguments[: 1 + is_compared], call)


def _writes_own(call: _Call) -> Effect:
    return (), call.arguments[:1]


def _reads_item(call: _Call) -> Effect:
    array, *index = call.arguments
    if not all(type(each) is int for each in index):
        return _NOTHING
    position = index if len(index) > 1 else sys.modules["numpy"].unravel_index(sum(index) % array.size, array.shape)
    return [array[(*position, ...)]], ()


_REDUCTIONS = "all any argmax argmin argsort cumprod cumsum max mean min nonzero prod round std sum var"
_MAY_FIND_NOTHING = ("argwhere", "flatnonzero")

_FUNCTIONS: dict[str, dict[Callable[[_Call], Effect], str]] = {
    "builtins": {
        _converts: "abs bytearray bytes complex float int sum",
        _iterates: "frozenset list max min set sorted tuple",
        _searches: "all any",
        _tests: "bool",
        _shows: "print repr str",
        _is_lazy: "enumerate zip",
    },
    "struct": {_takes_second: "unpack", _packs: "pack_into unpack_from"},
    "pickle": {_unpickles: "loads"},
    "hashlib": {_converts: "md5 sha1 sha224 sha256 sha384 sha512"},
    "zlib": {_converts: "adler32 compress crc32"},
    "numpy": {
        _reads_one: f"""{_REDUCTIONS} amax amin argwhere around asanyarray ascontiguousarray asfortranarray average
            bincount clip copy count_nonzero diff flatnonzero gradient histogram median nanmax nanmean nanmin nansum
            pad percentile ptp quantile ravel reshape roll sort tile unique where""",
        _reads_two: "allclose append convolve cross dot inner isclose kron outer tensordot vdot",
        _compares: "array_equal",
        _joins: "array asarray column_stack concatenate dstack hstack stack vstack",
        _takes_second: "save savetxt",
        _copies: "copyto",
    },
    "numpy.fft": {_transforms: "fft fft2 fftn ifft ifft2 ifftn rfft rfft2 rfftn"},
    "numpy.linalg": {_reads_one: "det eig eigvals inv norm qr svd", _reads_two: "lstsq solve"},
    "numpy.testing": {_reads_two: "assert_allclose assert_array_almost_equal assert_array_equal assert_equal"},
}

# Here the array is the first argument.
_METHODS = {
    **dict.fromkeys(f"{_REDUCTIONS} astype clip copy dot flatten ravel reshape".split(), _reads_own),
    **dict.fromkeys(["decode", "hex", "tobytes", "tofile", "tolist"], _converts),
    **dict.fromkeys(["fill", "reverse", "sort"], _writes_own),
    "item": _reads_item,
}
_UFUNC_METHODS = {"accumulate": _reads_one, "outer": _reads_two, "reduce": _reads_one}


class Calls:
    def __init__(self, instrumented: Container[str]) -> None:
        self._instrumented = instrumented
        # By `id`, which no object of the user's can override. Holding the object keeps the number its own.
        self._known: dict[int, tuple[object, str, Callable[[_Call], Effect] | None]] = {}

    def known(self) -> dict[int, Any]:
        """The functions with a known effect in the modules imported so far, and those modules."""
        for name, groups in _FUNCTIONS.items():
            module = sys.modules.get(name)
            if module is None or id(module) in self._known:
                continue
            members = vars(module).copy()
            self._known |= {id(each): (each, "", None) for each in members.values() if _is_ufunc(each)}
            self._known[id(module)] = module, name, None
            for effect, functions in groups.items():
                for function in set(functions.split()) & set(members):
                    # What the user has put in its place does something else.
                    if str(getattr(members[function], "__module__", "")).strip("_").startswith(name.split(".")[0]):
                        self._known[id(members[function])] = members[function], function, effect
        return self._known

    def effect(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Effect:
        if _is_ufunc(function):
            return _applies(function, _Call("", arguments, keywords, result))
        if id(function) in self._known:
            _, name, effect = self._known[id(function)]
        elif not issubclass(type(function), BuiltinMethodType) or not (
            is_buffer(function.__self__) or _is_ufunc(function.__self__)
        ):
            return _NOTHING if is_transparent(function, self._instrumented) else UNKNOWN
        elif _is_ufunc(function.__self__):
            name, effect = function.__name__, _UFUNC_METHODS.get(function.__name__)
        else:
            name, effect = function.__name__, _METHODS.get(function.__name__)
            arguments = function.__self__, *arguments
        return effect(_Call(name, arguments, keywords, result)) if effect else _NOTHING if name in SHAPING else UNKNOWN


def _is_ufunc(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("numpy"), "ufunc", None)
