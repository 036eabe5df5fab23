"""Python's built-in functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.python import (
    arrays,
    attributes,
    calls,
    containers,
    cursors,
    dtypes,
    folding,
    hooks,
    iteration,
    library_calls,
    operators,
    ordering,
    program_inputs,
    steppers,
    subclasses,
    subscripts,
    unseen,
    words,
)
from rmacheck.interpreter.python.cursors import Failing, Yielded
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Collection,
    Descriptor,
    Dictionary,
    External,
    Instance,
    Object,
    Series,
    as_flag,
    exact_items,
    type_name,
)
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.values import Pointer, Sampled, Steps, Value
from rmacheck.model.numbers import Affine


@native("builtins", "len")
def _length(py: Python, value: Value) -> Steps[Value]:
    if method := attributes.special(value, "__len__"):
        return (yield from calls.apply(py, method))
    if value == External("sys.argv"):
        return program_inputs.argument_count(py)
    is_listed = isinstance(value, Class) or (isinstance(value, Instance) and value.cls.is_tuple)
    if is_listed or isinstance(value, Collection | Dictionary | Series | str):
        return (yield from iteration.series_of(py, value)).count
    return iteration.length_of_unknown(py, py.plain(value))


def _register_collection(kind: str, names: str) -> None:
    @native("builtins", names)
    def make(py: Python, iterable: Value | None = None) -> Steps[Value]:
        return py.sequence(kind, ()) if iterable is None else (yield from iteration.gathered(py, kind, iterable))


_register_collection("list", "list")
_register_collection("tuple", "tuple")
_register_collection("set", "set frozenset")


def _unordered(py: Python, iterable: Value) -> Value:
    """For a use to which the order of a set does not matter."""
    return replace(iterable, kind="list") if isinstance(iterable, Collection) and iterable.kind == "set" else iterable


@native("builtins", "sorted")
def _sorted(py: Python, iterable: Value, *, key: Value = NONE, reverse: Value = 0) -> Steps[Value]:
    result = yield from iteration.gathered(py, "list", iterable if key is not NONE else _unordered(py, iterable))
    yield from ordering.sort(py, result, key=key, reverse=reverse)
    return result


def _stop_early(py: Python, items: Yielded, *, at: bool) -> None:
    """No item is taken after the first with this truth."""
    truths = [py.symbols.truth(each) if isinstance(each, int | float) else None for each in exact_items(items) or ()]
    if at in truths:
        items.accesses.drop(truths.index(at) + 1)


def _before_failure(py: Python, items: Failing, *, at: bool) -> Steps[Value]:
    """Only an item with this truth keeps the error from being raised."""
    while (item := (yield from cursors.take(py, items, None))) is not None:
        if (truth := py.symbols.truth((yield from operators.truth(py, item)))) is None:
            return unseen.hand_over(py, [items], "it is not known how many of its items are taken")
        if truth is at:
            return at
    return not at


def _register_fold(name: str, operator: str, empty: Value | None) -> None:
    @native("builtins math", name)
    def fold(py: Python, *operands: Value, key: Value = NONE) -> Steps[Value | None]:
        if operator in ("and", "or") and operands and isinstance(operands[0], Failing):
            return (yield from _before_failure(py, operands[0], at=operator == "or"))
        if operator in ("and", "or") and any(steppers.runs_code(py, each) for each in operands):
            return unseen.hand_over(py, operands, f"it is not known where `{name}` stops")
        if operator in ("and", "or") and operands and isinstance(operands[0], Yielded):
            _stop_early(py, operands[0], at=operator == "or")
        if key is not NONE:
            whole = operands[0] if len(operands) == 1 else py.tuple_of(*operands)
            ranked = yield from _sorted(py, whole, key=key, reverse=int(name == "max"))
            return (yield from subscripts.get_item(py, ranked, 0))
        if any(isinstance(each, Collection) for whole in operands for each in exact_items(whole) or ()):
            return folding.fold(py, py.native_name, py.arguments)
        if len(operands) == 1 and isinstance(operands[0], arrays.Array):
            items = arrays.read(py, operands[0], py.arguments.texts.get(0, ""))
        elif len(operands) == 1 or (operands and empty is not None):
            items = yield from iteration.listed(py, _unordered(py, operands[0]))
            items = None if items is None else [*items, *operands[1:]]
        else:
            items = list(operands)
        if items is None:
            return (
                unseen.product_of(py, operands[0]) if operator == "*" and len(operands) == 1 else None
            ) or py.unknown()
        total = empty
        for item in items:
            if isinstance(item, arrays.Array) and operator in "+*" and total is not None:
                total = yield from operators.binary(py, operator, total, item)
                continue
            value = (yield from operators.truth(py, item)) if operator in ("and", "or") else operators.scalar(py, item)
            total = value if total is None else operators.on_numbers(py, operator, total, value)
        return as_flag(total) if total is not None and operator in ("and", "or") else total


_register_fold("sum", "+", 0)
_register_fold("prod", "*", 1)
_register_fold("min", "min", None)
_register_fold("max", "max", None)
_register_fold("all", "and", 1)
_register_fold("any", "or", 0)


def _register_numeric(owner: str, name: str, function: Callable[..., object]) -> None:
    """It is computed if its argument is known, and else is the same unknown for the same argument."""

    @native(owner, name)
    def apply(py: Python, argument: Value = 0) -> Value:
        value = words.as_number(py, operators.scalar(py, argument, py.arguments.texts.get(0, "")))
        if isinstance(value, Affine | Pointer | Sampled) and name in ("int", "index"):
            return value
        if isinstance(value, Affine | Pointer):
            return py.symbols.derived((name, value))
        try:
            result = function(value) if isinstance(value, int | float | str) else None
        except (ArithmeticError, TypeError, ValueError):
            result = None
        return result if isinstance(result, int | float | str) else py.unknown()


for _function in (int, float, abs, round, ord, chr):
    _register_numeric("builtins", _function.__name__, _function)
for _name in ("ceil", "floor", "sqrt", "isqrt", "log2"):
    _register_numeric("math", _name, getattr(math, _name))
_register_numeric("operator", "index", int)


@native("builtins", "bool")
def _bool(py: Python, value: Value) -> Steps[Value]:
    return as_flag(arithmetic.binary(py.symbols, "!=", (yield from operators.truth(py, value)), 0))


@native("builtins", "divmod")
def _divmod(py: Python, left: Value, right: Value) -> Steps[Value]:
    quotient = yield from operators.binary(py, "//", left, right)
    return py.tuple_of(quotient, (yield from operators.binary(py, "%", left, right)))


@native("builtins", "pow")
def _power(py: Python, base: Value, exp: Value) -> Steps[Value]:
    return operators.binary(py, "**", base, exp)


@native("builtins", "print repr format")
@native("str", "format")
def _show(py: Python, *values: Value, **options: Value) -> Value:
    library_calls.access_arguments(py)
    return py.unknown()


@native("str", "join")
def _join(py: Python, separator: str, iterable: Value) -> Steps[Value]:
    yield from iteration.gathered(py, "list", iterable)
    return py.unknown()


@native("builtins", "str")
def _string(py: Python, value: Value) -> Value:
    text = operators.text_of(value)
    return _show(py, value) if text is None else text


@native("builtins", "isinstance")
def _is_instance(py: Python, value: Value, classes: Value) -> Value:
    if isinstance(value, Affine):
        return py.symbols.derived(("isinstance", value, containers.key_of(classes)), 0, 1)
    answers = [_is_of(value, each) for each in exact_items(classes) or [classes]]
    return True if True in answers else py.either() if None in answers else False


def _is_of(value: Value, cls: Value) -> bool | None:
    if isinstance(cls, Class):
        if isinstance(value, arrays.Array) and subclasses.NDARRAY in cls.foreign_bases():
            return None  # its copies are of the class too
        return isinstance(value, Instance) and any(cls.is_same(each) for each in value.cls.ancestry())
    if not isinstance(cls, External) or isinstance(value, External | Pointer):
        return None
    name = cls.name.removeprefix("builtins.").removeprefix("numpy.").removeprefix("array.")
    is_plain = name in ("int", "float", "str", "list", "tuple", "dict", "set", "bytes", "bytearray", "ndarray")
    if isinstance(value, Series):
        return False if is_plain and (value.numbers is not None or name in ("int", "float")) else None
    if isinstance(value, Instance):
        return False if is_plain and not value.is_open and not [*value.cls.foreign_bases()] else None
    if scalar := dtypes.scalar_type(value):
        return scalar == dtypes.FLOAT if cls.name == "builtins.float" and scalar.name else None
    if name == type_name(value):
        return True
    return False if is_plain or value is NONE else None


@native("builtins", "type")
def _type(py: Python, value: Value) -> Value:
    return value.cls if isinstance(value, Instance) else py.unknown()


@native("builtins", "getattr")
def _get_attribute(py: Python, owner: Value, name: Value, default: Value | None = None) -> Steps[Value]:
    py.rank.insist_on(name)
    if not isinstance(name, str) or not name:
        py.origins[value := py.unknown([owner])] = owner, ""
        return value
    if default is not None and hooks.may_refuse(owner, name):
        found = yield from hooks.unless_missing(py, attributes.get(py, owner, name))
        return default if found is hooks.MISSING else found
    if default is not None and (yield from _has_attribute(py, owner, name)) == 0:
        return default
    return (yield from attributes.get(py, owner, name))


@native("builtins", "hasattr")
def _has_attribute(py: Python, owner: Value, name: Value) -> Steps[Value]:
    if not isinstance(name, str) or not isinstance(owner, Object | Affine):
        return py.either()
    if hooks.may_refuse(owner, name):
        found = yield from hooks.unless_missing(py, attributes.find(py, owner, name))
        return py.either() if found is None else found is not hooks.MISSING
    if not isinstance(owner, External) and (yield from attributes.find(py, owner, name)) is not None:
        return True
    is_closed = owner is NONE or (isinstance(owner, Instance) and not owner.is_open)
    return False if is_closed else py.symbols.named(("hasattr", owner, name), 0, 1)


@native("builtins", "setattr")
@native("builtins.object", "__setattr__")
def _set_attribute(py: Python, owner: Value, name: Value, value: Value) -> Steps[Value]:
    if isinstance(name, str):
        put = attributes.put if py.native_name == "builtins.setattr" else attributes.put_plainly
        return (yield from put(py, owner, name, value))
    return unseen.hand_over(py, [owner, value], "it is stored under a name that is not known")


@native("builtins", "super")
def _super(py: Python, cls: Value, receiver: Value) -> Value | None:
    return attributes.proxy_of_bases(py, cls.name, receiver) if isinstance(cls, Class) else None


def _register_descriptor(owner: str, kind: str) -> None:
    @native(owner, kind)
    def make(py: Python, fget: Value, fset: Value | None = None) -> Value:
        return Descriptor(kind, fget, fset)


for _name in ("property", "staticmethod", "classmethod"):
    _register_descriptor("builtins", _name)
_register_descriptor("functools", "cached_property")


@native("property", "setter")
def _setter(py: Python, descriptor: Descriptor, function: Value) -> Value:
    return replace(descriptor, setter=function)
