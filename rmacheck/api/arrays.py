"""What the functions of NumPy and of other numerical modules do to the arrays that they are given.

A function reads each of them, and writes the one named `out`. Only the exceptions are listed. The scan and the tracer
share this file, so it runs inside the ranks too: under CPython 3.9, and with no import.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    Key = int | str  # an argument's position or keyword

# A method goes by its type, and has its object as the first argument. Those of NumPy's generators are `numpy.random`'s,
# and those of what SciPy returns, such as a sparse matrix or a spline, are `scipy.object`'s.
_MODULES = """numpy ndarray math statistics copy pickle hashlib zlib gzip bz2 lzma base64 binascii matplotlib.pyplot
    scipy.fft scipy.fftpack scipy.integrate scipy.io scipy.linalg scipy.ndimage scipy.signal scipy.spatial.distance
    scipy.sparse.linalg scipy.special scipy.object file"""
_PREFIXES = tuple(f"{module}." for module in _MODULES.split())

# Classes and the like, whose results may use the array at any later time.
_KEEPING = """as_array as_ctypes broadcast from_dlpack frompyfunc memmap ndenumerate nditer nested_iters poly1d
    vectorize"""
# They look only at the shape, or make a view.
_SHAPING = """array_split as_strided asmatrix atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_to can_cast
    common_type diag_indices_from diagonal dsplit empty_like expand_dims flip fliplr flipud frombuffer full_like
    getdata getfield getmask getmaskarray hsplit imag iscomplexobj isfortran ismasked isrealobj isscalar iterable ix_
    masked_array matrix_transpose may_share_memory min_scalar_type moveaxis ndarray ndim ones_like permute_dims real
    recarray result_type rollaxis rot90 setflags shape shares_memory size sliding_window_view split squeeze swapaxes
    to_device transpose tril_indices_from triu_indices_from unstack view vsplit zeros_like"""
# They read the array unless they can return it, or a view of it.
_COPYING = """array asanyarray asarray ascontiguousarray asfortranarray astype bool complex64 complex128 conj conjugate
    diag double float32 float64 int32 int64 int_ intc intp long matrix ravel require reshape single"""
# They read it, and may return it too.
_RETURNING = """apply_over_axes around asarray_chkfinite diff einsum fix_invalid histogram histogram2d
    histogram_bin_edges histogramdd matrix_power meshgrid nan_to_num real_if_close round trim_zeros"""

# The first parameters: `>` is written. After a colon, which items; then the parameter that picks them.
_SIGNATURES = {
    "copyto": ">dst src",
    "ndarray.fill ndarray.setfield shuffle": ">x",
    "ndarray.partition ndarray.sort": ">a",
    "file.readinto file.readinto1": "file >buffer",
    "fill_diagonal": ">a:diagonal val",
    "trace": "a:diagonal offset axis1 axis2 dtype >out",
    "at": ">a:subscript:indices indices b",
    "put": ">a:flat:ind ind v:some",
    "take": "a:flat:indices indices axis >out",
    "place putmask": ">a:mask:mask mask values:some",
    "extract": "condition arr:mask:condition",
    "put_along_axis": ">arr:some",
    "compress": "condition a:some axis >out",
    "choose ndarray.compress": "a choices:some >out",
    "select": "condlist choicelist:some",
    "delete resize take_along_axis trim_zeros ndarray.item ndarray.resize choice": "a:some",
}
# By the position of `out`. A ufunc has it after its operands.
_OUTS = {
    1: """abs absolute acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh bitwise_count
        bitwise_invert bitwise_not cbrt ceil conj conjugate cos cosh deg2rad degrees exp exp2 expm1 fabs fix floor frexp
        invert isfinite isinf isnan isnat isneginf isposinf log log10 log1p log2 logical_not modf negative positive
        rad2deg radians reciprocal rint sign signbit sin sinh spacing sqrt square tan tanh trunc""",
    2: """add arctan2 atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor copysign divide
        divmod equal float_power floor_divide fmax fmin fmod gcd greater greater_equal heaviside hypot lcm ldexp
        left_shift less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor matmul matvec maximum minimum
        mod multiply nextafter not_equal pow power remainder right_shift subtract true_divide vecdot vecmat
        all amax amin any argmax argmin around concat concatenate dot max median min nanargmax nanargmin nanmax
        nanmedian nanmin outer ptp round stack""",
    3: """accumulate clip cumprod cumsum mean nancumprod nancumsum nanmean nanpercentile nanprod nanquantile nanstd
        nansum nanvar percentile prod quantile reduce std sum var""",
}
# With one of these, a function that picks reaches other items than it does without.
_RESHAPING = ("axis", "axis1", "axis2", "offset")


class Use:
    """`items` is `all`, `some` that are not known, `copied` (all, unless the result is a view), or the `diagonal`.

    Or else the argument `by` picks them: as a `subscript`, as indexes into the `flat` array, or as a `mask`.
    """

    def __init__(self, is_store: bool = False, items: str = "all", by: Key = "") -> None:
        self.is_store, self.items, self.by = is_store, items, by


_KEEPERS, _SHAPERS, _COPIERS, _RETURNERS = (
    frozenset(names.split()) for names in (_KEEPING, _SHAPING, _COPYING, _RETURNING)
)
_ROWS = {name: row.split() for names, row in _SIGNATURES.items() for name in names.split()}
_OUT_AT = {name: at for at, names in _OUTS.items() for name in names.split()}


def uses_of(function: str, given: Collection[Key]) -> dict[Key, Use] | None:
    """What a call does to each argument, should it be an array or hold some. None if that is not known."""
    module, _, name = function.rpartition(".")
    if not function.startswith(_PREFIXES) or name in _KEEPERS or not name[:1].islower():
        return None
    is_numpy = function.startswith(("numpy.", "ndarray."))
    if is_numpy and (name in _SHAPERS or function in ("numpy.ma.array", "numpy.ma.core.array")):
        return {}
    uses = {key: Use(key in ("out", "output")) for key in given if key != "like"}
    row = _ROWS.get(function) or (_ROWS.get(name, []) if is_numpy else [])
    names = [word.lstrip(">").partition(":")[0] for word in row]
    keys: dict[str, Key] = {each: at if at in given else each for at, each in enumerate(names)}
    is_plain = all(key in keys.values() for key in given) and all(keys.get(each) not in given for each in _RESHAPING)
    for word, key in zip(row, keys.values()):
        _, items, by, *_ = *word.split(":"), "", ""
        if items and not (is_plain and (not by or keys[by] in given)):
            items = "some"
        if key in given:
            uses[key] = Use(word[0] == ">", items or "all", keys.get(by, ""))
    if is_numpy and not module.endswith("random") and _OUT_AT.get(name) in given:
        uses[_OUT_AT[name]] = Use(True)
    if 0 in given and (first := _first_use(function, given) if is_numpy or "fft" in module else None):
        uses[0] = first
    if "where" in given:
        uses = {key: Use(use.is_store, "mask", "where") for key, use in uses.items()} | {"where": Use()}
    return uses


def _first_use(function: str, given: Collection[Key]) -> Use | None:
    """Where it depends on which other arguments there are."""
    module, _, name = function.rpartition(".")
    if "fft" in module and any(key in given for key in (1, "n", "s")):
        return Use(items="some")  # they may crop it
    if name == "byteswap" and len(given) > 1:
        return Use(True, "some")
    is_ufunc = module == "numpy" and name in _OUT_AT
    return Use(items="copied") if name in _COPIERS and not is_ufunc else None


def may_change(function: str, given: Collection[Key]) -> bool:
    """Whether it may also use what it reads as room to work in, or for its result."""
    is_told = any(key in ("copy", "inplace") or str(key).startswith("overwrite") for key in given)
    return is_told or function.startswith(("scipy.", "numpy.ma."))


def may_return_argument(function: str) -> bool:
    """Whether the result may share memory with an array that it is given, other than `out`."""
    name = function.rpartition(".")[2]
    is_listed = name in _SHAPERS or name in _COPIERS or name in _RETURNERS or name == "byteswap"
    return is_listed or function.startswith(("scipy.", "numpy.ma.", "numpy.rec.", "numpy.lib.", "copy.", "matplotlib."))
