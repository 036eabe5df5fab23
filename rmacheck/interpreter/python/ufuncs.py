"""NumPy's functions that work item by item, of whose results only the shape and the type are known."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.interpreter.python import arrays, dtypes, elementwise, folding, library_calls, unseen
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


@native("numpy", "where")
def _where(py: Python, condition: Value, x: Value, y: Value) -> Value:
    library_calls.access_arguments(py)
    if (folded := folding.fold(py, py.native_name, py.arguments)) is not None:
        return folded
    # Either side may be the one that gives the result its shape and type.
    if any(map(unseen.is_unknown, (condition, x, y))) or not (shape := elementwise.broadcast([condition, x, y])):
        return library_calls.new_result(py, [condition, x, y])
    return arrays.allocate(py, "ndarray", elementwise.result_type(py, [x, y]), shape, arrays.order_of(condition, x, y))


@native("numpy.fft", "fft ifft fft2 ifft2 fftn ifftn")
def _transform(py: Python, a: Value, *, axis: Value = -1, axes: Value = NONE, norm: Value = NONE) -> Value:
    """What becomes of single precision depends on the version of NumPy."""
    library_calls.access_arguments(py)
    if not isinstance(a, Array) or not a.has_shape or a.dtype.code not in ("d", "D") or arrays.order_of(a) != "C":
        return library_calls.new_result(py, [a])
    return arrays.allocate(py, "ndarray", dtypes.dtype_of(py, "D"), a.shape)


@native("numpy ndarray", "dot matmul")
def _product(py: Python, a: Value, b: Value, /) -> Value:
    library_calls.access_arguments(py)
    if (folded := folding.fold(py, py.native_name, py.arguments)) is not None:
        return folded
    if not isinstance(a, Array) or not isinstance(b, Array) or not (shape := elementwise.product_shape([a, b])):
        return library_calls.new_result(py, [a, b])
    return arrays.allocate(py, "ndarray", elementwise.result_type(py, [a, b]), shape)


@native("numpy", "bincount")
def _count_bins(py: Python, x: Value, /, weights: Value = NONE, minlength: Value = 0) -> Value:
    library_calls.access_arguments(py)
    if (folded := folding.fold(py, py.native_name, py.arguments)) is not None:
        return folded
    kind = dtypes.INT if weights is NONE else dtypes.unknown_dtype(py) if unseen.is_unknown(weights) else dtypes.FLOAT
    return arrays.allocate(py, "ndarray", kind, [py.some_count(minlength if isinstance(minlength, int) else 0)])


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
