"""NumPy's functions that work item by item, of whose results only the shape and the type are known."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.interpreter.python import arrays, dtypes, elementwise, folding, library_calls
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import NONE
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Value


def _elementwise(py: Python, operands: Sequence[Value], out: Value, result: str) -> Value:
    library_calls.access_arguments(py)
    if out is not NONE:
        return out
    if not any(isinstance(each, Array) for each in operands):
        folded = folding.fold(py, py.native_name, py.arguments)
        return py.unknown() if folded is None else folded
    shape = elementwise.broadcast(operands)
    kind = elementwise.result_type(py, operands, is_fractional=result == "fraction")
    if not shape or "complex" in kind.name:
        return py.unknown()
    return arrays.allocate(py, "ndarray", dtypes.BOOL if result == "truth" else kind, shape, arrays.order_of(*operands))


def _register(unary: str, binary: str, result: str) -> None:
    @native("numpy", unary)
    def of_one(py: Python, operand: Value, /, out: Value = NONE) -> Value:
        return _elementwise(py, [operand], out, result)

    @native("numpy", binary)
    def of_two(py: Python, first: Value, second: Value, /, out: Value = NONE) -> Value:
        return _elementwise(py, [first, second], out, result)


_register("abs absolute negative square floor ceil", "add subtract multiply maximum minimum", "same")
_register(
    "arccos arcsin arctan cos cosh deg2rad exp expm1 fabs log log10 log1p rad2deg sin sinh sqrt tan tanh",
    "arctan2 divide hypot true_divide",
    "fraction",
)
_register(
    "isfinite isinf isnan logical_not",
    "equal greater greater_equal less less_equal logical_and logical_or logical_xor not_equal",
    "truth",
)
