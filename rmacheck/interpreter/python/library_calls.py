"""Calls of NumPy and its kin, whose loads and stores `api.arrays` knows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rmacheck.api.arrays import Use, may_change, may_return_argument, uses_of
from rmacheck.interpreter.python import arrays, folding, picking, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.cursors import Cursor, Yielded, make_accesses
from rmacheck.interpreter.python.objects import NONE, Collection, Dictionary, Function, Instance, Partial, Series
from rmacheck.interpreter.python.runtime import Arguments, Python
from rmacheck.interpreter.symbols import is_forgotten, sole_unknown
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine

_DEEPEST = 4  # containers within each other


def call(py: Python, function: str, arguments: Arguments) -> Value | None:
    """For a function without a model. None if it is not one of those, or if it may run the program's own code."""
    given = dict(arguments.items())
    uses = None if arguments.spread else uses_of(function, given)
    if uses is None or may_call_back(given.values()):
        return None
    make_accesses(py, *given.values())
    _access(py, function, arguments, uses)
    if given.get("out", NONE) is not NONE:
        return given["out"]
    written = [given[key] for key, use in uses.items() if use.is_store]
    if not written and (folded := folding.fold(py, function, arguments)) is not None:
        return folded
    for each in given.values():
        if isinstance(each, Cursor | Yielded):
            each.forget()
    if written or may_return_argument(function):
        return py.unknown(given.values())
    return new_result(py, given.values())


def new_result(py: Python, operands: Iterable[Value]) -> Value:
    result = unseen.new_memory(py)
    if (symbol := sole_unknown(result)) and any(_holds_data(py, each) for each in parts(*operands)):
        symbol.is_forgotten = False
    return result


def may_call_back(values: Iterable[Value]) -> bool:
    return any(isinstance(each, Function | Partial | Instance) for each in parts(*values))


def _holds_data(py: Python, value: Value) -> bool:
    """What is computed from a rank's own data is that too."""
    first = arrays.load(py, value.at, value.dtype) if isinstance(value, Array) else 0
    return isinstance(first, Affine) and not is_forgotten(first)


def access_arguments(py: Python) -> None:
    """For the running native, which reads all that it is given unless more is known."""
    given = dict(py.arguments.items())
    uses = uses_of(py.native_name, given)
    _access(py, py.native_name, py.arguments, dict.fromkeys(given, Use()) if uses is None else uses)


def _access(py: Python, function: str, arguments: Arguments, uses: dict[int | str, Use]) -> None:
    given, what = dict(arguments.items()), f"it is not known which items `{arguments.callee_text or function}` uses"
    for key, use in sorted(uses.items(), key=lambda pair: pair[1].is_store):
        if use.is_store and not isinstance(given[key], Array | int | float) and given[key] is not NONE:
            unseen.hand_over(py, [given[key]], what)
            continue
        for value in parts(given[key]):
            array = py.copies.get(value) or py.buffers.get(value) if isinstance(value, Affine) else value
            views = _items(py, array, use, given.get(use.by, NONE)) if isinstance(array, Array) else None
            for view in views or ():
                if use.is_store:
                    arrays.write(py, view, None, arguments.texts.get(key, ""))
                else:
                    arrays.touch(py, view, False, arguments.texts.get(key, ""))
            if views is None and isinstance(value, Array | Affine | Series | Cursor):
                arrays.touch_unseen(py, py.heap.reach([value]), what, may_store=use.is_store)
            if isinstance(array, Array) and (use.items != "all" if use.is_store else may_change(function, given)):
                py.heap.forget_block(array.at.block)
            if isinstance(array, Array) and key == 0 and _works_in_place(function, given):
                arrays.touch_unseen(py, [array], what, may_store=True)
                py.heap.forget_block(array.at.block)


def _works_in_place(function: str, given: dict[int | str, Value]) -> bool:
    """Whether it is told to change those items of its first argument that it sees fit."""
    if function == "numpy.nan_to_num":
        return given.get("copy", given.get(1, 1)) != 1
    return any(str(key).startswith(("inplace", "overwrite")) and value != 0 for key, value in given.items())


def _items(py: Python, array: Array, use: Use, picker: Value) -> list[Array] | None:
    match use.items:
        case "all":
            return [array]
        case "subscript":
            return picking.by_subscript(py, array, picker)
        case "flat":
            return picking.by_position(py, array, picker)
        case "mask":
            return picking.by_mask(py, array, picker)
        case "diagonal":
            return [diagonal] if (diagonal := picking.diagonal(py, array)) else None
    return None


def parts(*values: Value, depth: int = _DEEPEST) -> Iterator[Value]:
    """The objects and unknowns among the values, with each container replaced by what it holds."""
    for value in values:
        if isinstance(value, Collection | Dictionary) and depth:
            yield from parts(*value.holds(), depth=depth - 1)
        elif not isinstance(value, int | float | str):
            yield value
