"""Operators, comparisons and truth."""

from __future__ import annotations

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.python import (
    aliases,
    arrays,
    attributes,
    calls,
    containers,
    dictionaries,
    dtypes,
    elementwise,
    handles,
    library_calls,
    steppers,
    unseen,
)
from rmacheck.interpreter.python.cursors import Cursor, Failing, Yielded
from rmacheck.interpreter.python.objects import (
    NONE,
    Collection,
    Dictionary,
    External,
    Flag,
    Instance,
    Object,
    Series,
    as_flag,
    type_name,
)
from rmacheck.interpreter.python.runtime import MOST_ITEMS, NATIVES, Arguments, Python, as_number, intrinsic
from rmacheck.interpreter.symbols import settled, sole_unknown
from rmacheck.interpreter.values import Pointer, Sampled, Steps, Value
from rmacheck.ir.expressions import COMPARISONS
from rmacheck.model.numbers import Affine, Number

_METHODS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
    "==": "eq",
    "!=": "ne",
    "<": "lt",
    "<=": "le",
    ">": "gt",
    ">=": "ge",
}
_UNARY_METHODS = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
# With these, which most steps are, no rule of Python's own applies.
_NUMBERS, _ARITHMETIC = (int, float, Affine), frozenset({"+", "-", "*", "//", "<", "<=", ">", ">="})
_TESTS = COMPARISONS | {"is", "is not", "in", "not in"}


def scalar(py: Python, value: Value, text: str = "") -> Value:
    """An operand, with an array of one item read as that item."""
    return arrays.sole_item(py, value, text) if isinstance(value, arrays.Array) else py.plain(value)


@intrinsic("number")
def number_of(py: Python, value: Value) -> Number:
    number = as_number(scalar(py, value))
    return py.unknown() if number is None else number


@intrinsic("truth")
def _truth_quickly(py: Python, value: Value) -> Steps[Value] | Value:
    return int(value != 0) if type(value) is int or type(value) is Flag else truth(py, value)


def truth(py: Python, value: Value) -> Steps[Value]:
    if isinstance(value, Instance | arrays.Array | handles.Handle):
        method = attributes.special(value, "__bool__") or attributes.special(value, "__len__")
        value = (yield from calls.call(py, method, Arguments(texts={-1: py.text()}))) if method else 1
    value = py.plain(value)
    if isinstance(value, str):
        return int(bool(value))
    if py.shrinking and value in py.shrinking:
        return py.either()
    known = py.symbols.truth(value)
    return int(known) if known is not None else value if isinstance(value, Affine) else py.either()


@intrinsic("flag")
def _flag(py: Python, condition: Value) -> Value:
    return as_flag(condition)


def negation(py: Python, condition: Value) -> Value:
    return arithmetic.unary(py.symbols, "not", condition)


@intrinsic("unary")
def _unary(py: Python, operator: str, operand: Value) -> Steps[Value] | Value | None:
    if isinstance(operand, Instance) and (method := attributes.special(operand, _UNARY_METHODS[operator])):
        return calls.apply(py, method)
    if isinstance(operand, arrays.Array):
        return elementwise.combine(py, operator, [operand], py.texts)
    operand = py.plain(operand)
    if operator == "~" and dtypes.scalar_type(operand) == dtypes.BOOL:
        return dtypes.typed(int(not operand), dtypes.BOOL)
    if not isinstance(operand, int | float | Affine):
        return None
    operand = int(operand) if isinstance(operand, Flag) else operand
    return operand if operator == "+" else arithmetic.unary(py.symbols, operator, operand)


@intrinsic("update")
def _update_quickly(py: Python, operator: str, left: Value, right: Value) -> Steps[Value] | Value:
    if type(left) is Affine and type(left := unseen.as_used(py, left)) is Affine:
        unseen.use_items(py, left, may_store=True)
        if isinstance(right, Collection | Dictionary):
            aliases.change_items(py, left, *right.holds())
    return _operate(py, operator, left, right) if type(left) in _NUMBERS else _update(py, operator, left, right)


def _update(py: Python, operator: str, left: Value, right: Value) -> Steps[Value]:
    if isinstance(left, arrays.Array) and left.kind == "ndarray":
        return elementwise.update(py, operator, left, right)
    if method := attributes.special(left, f"__i{_METHODS[operator]}__"):
        return (yield from calls.apply(py, method, right))
    result = yield from binary(py, operator, left, right)
    is_mutable = type_name(left) in ("list", "set", "dict") and not isinstance(left, dictionaries.View)
    return containers.become(py, left, result) if is_mutable else result


@intrinsic("binary")
def _operate(py: Python, operator: str, left: Value, right: Value) -> Steps[Value] | Value:
    if type(left) in _NUMBERS and type(right) in _NUMBERS and operator in _ARITHMETIC:
        result = arithmetic.binary(py.symbols, operator, left, right, is_float=float in (type(left), type(right)))
        return as_flag(result) if operator in COMPARISONS else result
    return binary(py, operator, left, right)


def binary(py: Python, operator: str, left: Value, right: Value) -> Steps[Value]:
    result = yield from _binary(py, operator, left, right)
    is_logical = operator in ("&", "|", "^") and isinstance(left, Flag) and isinstance(right, Flag)
    return as_flag(result) if is_logical or operator in _TESTS else result


def _binary(py: Python, operator: str, left: Value, right: Value) -> Steps[Value]:
    if operator in ("is not", "not in"):
        return negation(py, (yield from binary(py, operator.replace("not", "").strip(), left, right)))
    if operator == "is":
        return _identical(py, left, right)
    if operator == "in":
        is_environment = right == External("os.environ")
        method = External("os.environ.__contains__") if is_environment else attributes.special(right, "__contains__")
        return (yield from calls.apply(py, method, left)) if method else contains(py, right, left)
    for owner, prefix, other in ((left, "", right), (right, "r", left)):
        if isinstance(owner, Instance) and (method := attributes.special(owner, f"__{prefix}{_METHODS[operator]}__")):
            return (yield from calls.apply(py, method, other))
    if operator == "!=" and isinstance(left, Instance) and left.cls.find("__eq__"):
        return negation(py, (yield from truth(py, (yield from binary(py, "==", left, right)))))
    if isinstance(left, arrays.Array) or isinstance(right, arrays.Array):
        return elementwise.combine(py, operator, [left, right], py.texts)
    if operator in ("==", "!="):
        same = 0 if _meets_marker(py, left, right) else equal(py, left, right)
        return same if operator == "==" else negation(py, same)
    if isinstance(left, External) and (name := f"{left.name}.__{_METHODS[operator]}__") in NATIVES:
        return (yield from calls.apply(py, External(name), right))
    if operator == "|" and isinstance(left, Dictionary):
        return (yield from dictionaries.merged(py, left, right))
    if isinstance(left, Collection | str) or isinstance(right, Collection | str):
        return _on_sequences(py, operator, py.plain(left), py.plain(right))
    return on_numbers(py, operator, left, right)


def _meets_marker(py: Python, left: Value, right: Value) -> bool:
    """Whether data is compared with a variable that holds None for "nothing yet", as in `owner != previous`."""
    has_both = (left is NONE and isinstance(right, Affine)) or (right is NONE and isinstance(left, Affine))
    return has_both and "None" not in py.texts


def on_numbers(py: Python, operator: str, left: Value, right: Value) -> Value:
    left, right = py.plain(left), py.plain(right)
    numbers = int | float | Affine | Pointer
    if not isinstance(left, numbers) or not isinstance(right, numbers) or operator == "@":
        return py.either() if operator in COMPARISONS else py.unknown()
    is_float = operator == "/" or isinstance(left, float) or isinstance(right, float)
    py.rank.world.inputs.note_comparison(operator, left, right)
    result = arithmetic.binary(py.symbols, "mod" if operator == "%" else operator, left, right, is_float=is_float)
    types = {each for each in map(dtypes.scalar_type, (left, right)) if each}
    if not types or operator in COMPARISONS:
        return result
    if isinstance(result, int) and any(dtypes.wrapped(result, each) != result for each in types if each.is_integer):
        return py.unknown()  # whether it overflows depends on the version of NumPy
    is_kept = len(types) == 1 and not (is_float and any(each.is_integer for each in types))
    return dtypes.typed(result, types.pop() if is_kept else dtypes.unknown_dtype(py))


def _on_sequences(py: Python, operator: str, left: Value, right: Value) -> Value:
    match operator, left, right:
        case "+", str(), str() if len(left) + len(right) <= MOST_ITEMS:
            return left + right
        case "|" | "&" | "-" | "^", Collection(kind="set"), Collection(kind="set"):
            return containers.combine_sets(py, operator, left, right)
        case "%", str(), _:
            _show(py, right)
            return py.unknown()
        case "+", Collection(), Collection():
            is_exact = left.is_exact and right.is_exact and len(left.items) + len(right.items) <= MOST_ITEMS
            return py.sequence(left.kind, [*left.items, *right.items][: 2 * MOST_ITEMS], is_exact=is_exact)
        case "*", int() | Affine(), Collection() | str():
            return _on_sequences(py, operator, right, left)
        case "*", str(), int() if len(left) * right <= MOST_ITEMS:
            return left * right
        case "*", Collection(), int() if len(left.items) * right <= MOST_ITEMS:
            return py.sequence(left.kind, left.items * right, is_exact=left.is_exact)
        case "*", Collection(items=[item], is_exact=True), int() | Affine():
            return py.sequence(left.kind, [item], is_exact=False)
        case "<" | "<=" | ">" | ">=", Collection(kind="tuple", is_exact=True), Collection(kind="tuple", is_exact=True):
            return _in_order(py, operator, left.items, right.items)
    return py.either() if operator in COMPARISONS else py.unknown([left, right])


def _in_order(py: Python, operator: str, left: list[Value], right: list[Value]) -> Value:
    """The first items that differ decide, as in a test of a version."""
    for ours, theirs in zip(left, right, strict=False):
        if (is_same := py.symbols.truth(on_numbers(py, "==", ours, theirs))) is None:
            return py.either()
        if not is_same:
            return on_numbers(py, operator, ours, theirs)
    return on_numbers(py, operator, len(left), len(right))


def _identical(py: Python, left: Value, right: Value) -> Value:
    if left is right or (isinstance(left, External) and left == right):
        return 1
    left, right = (each if isinstance(each, Affine) else py.plain(each) for each in (left, right))
    if isinstance(left, Affine) or isinstance(right, Affine):
        return _same_as_unknown(py, left, right)
    return 0 if isinstance(left, Object) or isinstance(right, Object) else int(left == right)


def _same_as_unknown(py: Python, left: Value, right: Value) -> Value:
    unknown, other = (left, right) if isinstance(left, Affine) else (right, left)
    assert isinstance(unknown, Affine)
    if isinstance(other, int | Affine):
        return arithmetic.binary(py.symbols, "==", unknown, other)
    symbol = sole_unknown(unknown)
    if symbol is None:
        return 0 if isinstance(other, Object | str) else py.either()
    if isinstance(other, str):
        return arithmetic.binary(py.symbols, "==", unknown, other)
    if other is NONE:
        # As `x == 0`, so that what is decided about `x is None` also holds for `if x:`.
        if symbol.low == 0 and not symbol.is_optional:
            return 0  # a count
        symbol.is_optional = True
        return py.symbols.compare("==", unknown)
    key = containers.key_of(other)
    return py.either() if key is None else py.symbols.derived(("equals", unknown, key), 0, 1)


def equal(py: Python, left: Value, right: Value) -> Value:
    if left is right:
        return 1
    left, right = (py.plain(each.value if isinstance(each, handles.Handle) else each) for each in (left, right))
    if unseen.is_unknown(left) or unseen.is_unknown(right):
        return _same_as_unknown(py, left, right)
    if {type(left), type(right)} == {Sampled, str}:  # the input was a text after all
        return py.either()
    if (same := dtypes.are_equal(py, left, right)) is not None:
        return same
    if isinstance(left, dictionaries.View | Yielded) or isinstance(right, dictionaries.View | Yielded):
        return 0 if left is NONE or right is NONE else py.either()
    if {type_name(left), type_name(right)} == {"list", "tuple"}:
        return 0
    keys = containers.key_of(left), containers.key_of(right)
    if None in keys or isinstance(left, Dictionary):
        return 0 if left is NONE or right is NONE else py.either()
    return int(keys[0] == keys[1])


def contains(py: Python, container: Value, item: Value) -> Value:
    if isinstance(container, str) and isinstance(item, str):
        return int(item in container)
    if isinstance(container, Series) and container.numbers is not None and isinstance(item, int):
        return int(int(item) in container.numbers)
    if isinstance(container, arrays.Array):
        arrays.touch(py, container, False, py.text(1))
    if isinstance(container, Dictionary):
        container = dictionaries.keys(py, container)
    if steppers.around(py, container) or isinstance(container, Failing):
        unseen.hand_over(py, [container], "it is not known where `in` stops")
    if isinstance(container, Cursor | Yielded):
        container.forget()
    if not isinstance(container, Collection) or not container.is_exact:
        key = containers.key_of(item) or item
        is_stable = isinstance(container, Affine | External | str) and not isinstance(key, Collection)
        return py.symbols.named(("in", container, key), 0, 1) if is_stable else py.either()
    found: Value = 0
    for each in container.items:
        found = py.symbols.connect("or", found, equal(py, each, item))
    return found


def _show(py: Python, value: Value) -> None:
    for each in library_calls.parts(value):
        scalar(py, each)


def text_of(value: Value) -> str | None:
    """What `str` gives, if that is known."""
    if isinstance(value, Flag) or dtypes.scalar_type(value) == dtypes.BOOL:
        return str(bool(value))
    is_vague = isinstance(value, Affine | Sampled)  # it has come to be a number, but may be a truth value
    value = settled(value)
    return str(value) if isinstance(value, int | str) and not (is_vague and value in (0, 1)) else None


@intrinsic("format")
def _format(py: Python, *parts: Value) -> Value | None:
    texts = [text_of(part if isinstance(part, Affine) else scalar(py, part)) for part in parts]
    for part in parts:
        if isinstance(part, Collection | Dictionary):
            _show(py, part)
    text = "".join(filter(None, texts))
    return text if None not in texts and len(text) <= MOST_ITEMS else None
